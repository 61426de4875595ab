//! RISC-V's frame pointer, base pointer and reserved registers.

use super::convention::{abi_letter, has_vectors};
use crate::model::hooks::Context;
use crate::model::hooks::frame_registers;
use crate::model::hooks::frame_registers::{
    frame_pointer_policy, max_call_frame_size, reserved_by_user,
};
use crate::reg::RegSet;

fn realigns(context: &Context) -> bool {
    let given = match (abi_letter(context), context.triple.is_64_bit()) {
        ("e", false) => 4,
        ("e", true) => 8,
        _ => 16,
    };
    frame_registers::realigns(context, given)
}

pub fn has_frame_pointer(context: &Context) -> bool {
    let frame = &context.function.frame;
    frame_pointer_policy(context).is_kept
        || realigns(context)
        || frame.has_variable_sized_objects()
        || frame.frame_address_taken
}

pub fn has_base_pointer(context: &Context) -> bool {
    // With vectors in the frame, room for stack arguments is made around each call.
    let calls_move_stack = || has_vectors(context) && max_call_frame_size(context) > 0;
    realigns(context) && (context.function.frame.has_variable_sized_objects() || calls_move_stack())
}

/// Of the general registers.
pub(super) fn reserved(context: &Context) -> RegSet {
    let frame = [
        ("x8", has_frame_pointer(context)),
        ("x9", has_base_pointer(context)),
    ];
    let frame = frame
        .into_iter()
        .filter(|(_, applies)| *applies)
        .map(|(name, _)| name);
    let mut reserved = reserved_by_user(context, "x");
    reserved.extend(
        frame
            .chain(["x0", "x2", "x3", "x4"])
            .map(|name| context.reg(name)),
    );
    reserved
}
