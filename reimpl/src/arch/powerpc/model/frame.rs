//! PowerPC's frame pointer, base pointer and reserved registers.

use super::convention::is_position_independent;
use crate::arch::powerpc::quirks::Quirks;
use crate::mir::ir::CallConv;
use crate::model::hooks::Context;
use crate::model::hooks::frame_registers::{frame_pointer_policy, realigns};
use crate::reg::{PhysReg, RegSet};

/// By its number, at the width of the target.
fn general(context: &Context, number: u8) -> PhysReg {
    let prefix = if context.triple.is_64_bit() { 'x' } else { 'r' };
    context.reg(&format!("{prefix}{number}"))
}

pub fn frame_pointer(context: &Context) -> Option<PhysReg> {
    let (function, frame) = (context.function, &context.function.frame);
    // A fastcc callee pops its arguments when tail calls are guaranteed.
    let callee_pops = context.in_pipeline()
        && context.target.options.is_on("tailcallopt")
        && context
            .source
            .calls
            .iter()
            .any(|call| call.convention == CallConv::FAST);
    let is_needed = frame_pointer_policy(context).is_kept
        || frame.has_variable_sized_objects()
        || frame.has_stack_map
        || frame.has_patch_point
        || callee_pops
        || Quirks::of(context.target).setjmp_needs_frame_pointer
            && function.properties.flag("exposesReturnsTwice");
    (is_needed && !context.has_attribute("naked")).then(|| general(context, 31))
}

pub fn base_pointer(context: &Context) -> Option<PhysReg> {
    let options = &context.target.options;
    let is_needed = options.switch("ppc-use-base-pointer") != Some(false)
        && (options.is_on("ppc-always-use-base-pointer") || realigns(context, 16));
    let r30_is_taken = !context.triple.is_64_bit() && is_position_independent(context);
    is_needed.then(|| general(context, if r30_is_taken { 29 } else { 30 }))
}

/// Of the general registers.
pub(super) fn reserved(context: &Context) -> RegSet {
    let has_got_pointer = !context.triple.is_64_bit() && is_position_independent(context);
    let numbers = [1, 2, 13].into_iter().chain(has_got_pointer.then_some(30));
    let fixed = numbers.map(|number| general(context, number));
    fixed
        .chain(frame_pointer(context))
        .chain(base_pointer(context))
        .collect()
}
