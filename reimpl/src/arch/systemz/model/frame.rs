//! SystemZ's frame pointer and reserved registers.

use crate::arch::systemz::quirks::Quirks;
use crate::model::hooks::Context;
use crate::model::hooks::frame_registers::frame_pointer_policy;
use crate::reg::RegSet;

pub fn has_frame_pointer(context: &Context) -> bool {
    frame_pointer_policy(context).is_kept
        || context.function.frame.has_variable_sized_objects()
        || Quirks::of(context.target).stack_save_needs_frame_pointer
            && context.in_pipeline()
            && (context.calls("llvm.stacksave") || context.calls("llvm.stackrestore"))
}

pub(super) fn reserved(context: &Context) -> RegSet {
    let frame_pointer = has_frame_pointer(context).then_some("r11d");
    let names = frame_pointer.into_iter().chain(["r15d", "a0", "a1"]);
    names.map(|name| context.reg(name)).collect()
}
