//! LoongArch's frame pointer, base pointer and reserved registers.

use crate::model::hooks::Context;
use crate::model::hooks::frame_registers::{frame_pointer_policy, is_aligned_too_late, realigns};
use crate::reg::RegSet;

pub(super) const FRAME_POINTER: &str = "r22";
pub(super) const BASE_POINTER: &str = "r31";
const STACK_ALIGNMENT: u64 = 16;

pub(super) fn has_frame_pointer(context: &Context) -> bool {
    let frame = &context.function.frame;
    frame_pointer_policy(context).is_kept
        || frame.has_variable_sized_objects()
        || frame.frame_address_taken
        || is_realigned(context)
}

pub(super) fn has_base_pointer(context: &Context) -> bool {
    context.function.frame.has_variable_sized_objects() && is_realigned(context)
}

fn is_realigned(context: &Context) -> bool {
    realigns(context, STACK_ALIGNMENT) && !is_aligned_too_late(context, STACK_ALIGNMENT)
}

pub(super) fn reserved(context: &Context) -> RegSet {
    let frame = [
        has_frame_pointer(context).then_some(FRAME_POINTER),
        has_base_pointer(context).then_some(BASE_POINTER),
    ];
    let names = frame.into_iter().flatten().chain(["r0", "r2", "r3", "r21"]);
    names.map(|name| context.reg(name)).collect()
}
