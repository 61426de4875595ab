//! When a `returned` argument lets the collector count r0 as preserved.

use super::frame::supports_fast_isel;
use super::saves;
use crate::mir::ir::{CallConv, Param, Type};
use crate::model::csr::returned::leaves;
use crate::model::hooks::Context;

/// Whether an ARM function's `returned` parameter arrives in r0.
pub(super) fn keeps_r0(context: &Context) -> bool {
    let source = context.source;
    let Some(first) = source
        .params
        .first()
        .filter(|first| first.attributes.has("returned"))
    else {
        return false;
    };
    let passes_floats_apart = match context.convention() {
        _ if source.var_arg || !saves::has_floats(context) => false,
        CallConv::ARM_AAPCS_VFP | CallConv::SWIFT | CallConv::SWIFT_TAIL | CallConv::FAST => true,
        CallConv::ARM_AAPCS | CallConv::ARM_APCS | CallConv::PRESERVE_MOST => false,
        _ => saves::has_hard_float_abi(context),
    };
    let leaves = leaves(context, &first.ty);
    let words = |ty: &Type| match ty {
        Type::Int(bits) => bits.div_ceil(32),
        _ => 1,
    };
    let arrives_in_r0 = match leaves.first() {
        _ if first.attributes.has("swiftself") => false,
        Some(Type::Pointer | Type::Int(_)) => true,
        // A double in two general registers is put together apart from the other arguments.
        Some(Type::Float(kind)) => {
            !passes_floats_apart && (kind.bits() <= 32 || !saves::has_doubles(context))
        }
        Some(Type::Vector { .. }) => !context.has_feature("neon") && !context.has_feature("mve"),
        _ => false,
    };
    // A larger result takes r0 for its address.
    arrives_in_r0
        && leaves.into_iter().map(words).sum::<u32>() <= 4
        && !context.used_global_isel()
        && !fast_isel_lowers_arguments(context)
}

/// ARM's FastISel takes up to four plain words, and overlooks `returned`.
fn fast_isel_lowers_arguments(context: &Context) -> bool {
    let conventions = [
        CallConv::C,
        CallConv::FAST,
        CallConv::ARM_APCS,
        CallConv::ARM_AAPCS,
        CallConv::ARM_AAPCS_VFP,
        CallConv::SWIFT,
        CallConv::SWIFT_TAIL,
    ];
    let special = ["inreg", "sret", "swiftself", "swifterror", "byval"];
    let is_plain = |param: &Param| {
        matches!(param.ty, Type::Pointer | Type::Int(8 | 16 | 32))
            && !special.iter().any(|name| param.attributes.has(name))
    };
    let source = context.source;
    context.tries_fast_isel()
        && supports_fast_isel(context)
        && conventions.contains(&source.convention)
        && !source.var_arg
        && source.params.len() <= 4
        && source.params.iter().all(is_plain)
}
