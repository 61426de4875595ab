//! When a `returned` argument lets ARM and AArch64 count r0 or x0 as preserved.

use super::arm;
use crate::analysis::Context;
use crate::analysis::frame_registers::arm::supports_fast_isel;
use crate::mir::ir::{CallConv, Param, Type};
use crate::target::Arch;

/// Named structures can nest to any size, or refer to themselves.
const MAX_VISITS: usize = 64;

/// The types of a value's scalars and vectors, in order.
fn leaves<'a>(context: &Context<'a>, ty: &'a Type) -> Vec<&'a Type> {
    let (mut leaves, mut pending) = (Vec::new(), vec![ty]);
    for _ in 0..MAX_VISITS {
        match pending.pop().map(|ty| context.ir.resolve(ty)) {
            Some(Type::Array { count, element }) => {
                pending.extend((0..*count).take(MAX_VISITS).map(|_| &**element));
            }
            Some(Type::Struct(fields)) => pending.extend(fields.iter().take(MAX_VISITS).rev()),
            leaf => leaves.extend(leaf),
        }
    }
    leaves
}

/// Whether a call passes the start of the value in the first general register, and leaves no bit of
/// that undefined. The value must come back in registers too.
pub(super) fn fills_first_register<'a>(context: &Context<'a>, value: &'a Param) -> bool {
    let is_arm = context.triple.arch == Arch::Arm;
    let (word, result_registers) = if is_arm { (32, 4) } else { (64, 8) };
    let is_extended = value.attributes.has("zeroext") || value.attributes.has("signext");
    let words = |ty: &Type| match ty {
        Type::Pointer => 1,
        Type::Int(bits) => bits.div_ceil(word),
        _ => 0,
    };
    let leaves = leaves(context, &value.ty);
    let is_filled = match leaves.first() {
        _ if matches!(value.ty, Type::Vector { .. }) => false,
        Some(Type::Pointer) => true,
        Some(Type::Int(bits)) => bits % word == 0 || is_extended && is_arm,
        Some(Type::Float(_)) => is_arm && !arm::has_floats(context),
        _ => false,
    };
    is_filled && leaves.into_iter().map(words).sum::<u32>() <= result_registers
}

/// Whether an ARM function's `returned` parameter arrives in r0.
pub fn keeps_r0(context: &Context) -> bool {
    let source = context.source;
    let Some(first) = source
        .params
        .first()
        .filter(|first| first.attributes.has("returned"))
    else {
        return false;
    };
    let passes_floats_apart = match context.convention() {
        _ if source.var_arg || !arm::has_floats(context) => false,
        CallConv::ARM_AAPCS_VFP | CallConv::SWIFT | CallConv::SWIFT_TAIL | CallConv::FAST => true,
        CallConv::ARM_AAPCS | CallConv::ARM_APCS | CallConv::PRESERVE_MOST => false,
        _ => arm::has_hard_float_abi(context),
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
            !passes_floats_apart && (kind.bits() <= 32 || !arm::has_doubles(context))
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
