//! LoongArch's frame pointer, base pointer and reserved registers.

use crate::arch::loongarch::quirks::Quirks;
use crate::mir::ir::{Param, Type};
use crate::model::hooks::Context;
use crate::model::hooks::frame_registers::{frame_pointer_policy, is_aligned_too_late, realigns};
use crate::reg::RegSet;

pub(super) const FRAME_POINTER: &str = "r22";
pub(super) const BASE_POINTER: &str = "r31";
const STACK_ALIGNMENT: u64 = 16;
const FLOAT_ARGUMENT_REGISTERS: usize = 8;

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
    realigns(context, STACK_ALIGNMENT)
        && (!is_aligned_too_late(context, STACK_ALIGNMENT) || has_wide_stack_argument(context))
}

/// The alignment of such an argument, its own or a callee's, is known before allocation.
fn has_wide_stack_argument(context: &Context) -> bool {
    let overflows = |params: &[Param]| {
        let types = params.iter().map(|param| &param.ty);
        let floating = types.filter(|ty| matches!(ty, Type::Float(_) | Type::Vector { .. }));
        floating.skip(FLOAT_ARGUMENT_REGISTERS).any(is_wide_vector)
    };
    let source = context.source;
    Quirks::of(context.target).vectors_go_on_stack
        && (overflows(&source.params) || source.calls.iter().any(|call| overflows(&call.args)))
}

fn is_wide_vector(ty: &Type) -> bool {
    let Type::Vector { count, element, .. } = ty else {
        return false;
    };
    let bits = match **element {
        Type::Int(bits) => u64::from(bits),
        Type::Float(kind) => kind.bits().into(),
        _ => 64,
    };
    count.saturating_mul(bits) > 8 * STACK_ALIGNMENT
}

pub(super) fn reserved(context: &Context) -> RegSet {
    let frame = [
        has_frame_pointer(context).then_some(FRAME_POINTER),
        has_base_pointer(context).then_some(BASE_POINTER),
    ];
    let names = frame.into_iter().flatten().chain(["r0", "r2", "r3", "r21"]);
    names.map(|name| context.reg(name)).collect()
}
