//! SystemZ's saves.

use super::frame::has_frame_pointer;
use crate::mir::ir::{FloatKind, Type};
use crate::model::csr::saves::{Cause, FRAME_RECORD, Saves};
use crate::model::hooks::Context;

/// r2 to r6 carry arguments.
const ARGUMENT_REGISTERS: u64 = 5;

pub(super) fn add_saves(context: &Context, saves: &mut Saves) {
    let function = context.function;
    if context.source.var_arg {
        for number in 2 + named_arguments(context).min(ARGUMENT_REGISTERS)..2 + ARGUMENT_REGISTERS {
            saves.mark(
                context.reg(&format!("r{number}d")),
                Cause::Rule("it may hold a variadic argument"),
            );
        }
    }
    // Selection notes the landing pads, and MIR's reader does not.
    if context.in_pipeline() && function.blocks.iter().any(|block| block.is_landing_pad()) {
        for name in ["r6d", "r7d"] {
            saves.mark(
                context.reg(name),
                Cause::Rule("a landing pad receives an exception in it"),
            );
        }
    }
    if has_frame_pointer(context) {
        saves.mark(context.reg("r11d"), FRAME_RECORD);
    }
    if function.frame.has_calls {
        saves.mark(
            context.reg("r14d"),
            Cause::Rule("a call overwrites the return address"),
        );
    }
    if saves
        .list
        .iter()
        .any(|&reg| saves.has(reg) && context.in_class(reg, "gr64bit"))
    {
        let cause = Cause::Rule("the load that restores the other registers also frees the frame");
        saves.mark(context.reg("r15d"), cause);
    }
}

/// How many general registers the named arguments take.
fn named_arguments(context: &Context) -> u64 {
    if !context.in_pipeline() {
        return 0;
    }
    let source = context.source;
    let result = general_registers(context, &source.result.ty, &mut 1024);
    let is_wide = matches!(
        source.result.ty,
        Type::Int(65..) | Type::Float(FloatKind::Fp128)
    );
    let params = source
        .params
        .iter()
        .map(|param| general_registers(context, &param.ty, &mut 1024));
    params.fold(u64::from(result > 4 || is_wide), u64::saturating_add)
}

/// `budget` bounds the walk, since named structures can nest to any size.
fn general_registers(context: &Context, ty: &Type, budget: &mut usize) -> u64 {
    let Some(rest) = budget.checked_sub(1) else {
        return 0;
    };
    *budget = rest;
    let is_soft =
        context.has_feature("soft-float") || context.attribute("use-soft-float") == Some("true");
    match context.ir.resolve(ty) {
        // The wide ones go by address.
        Type::Pointer | Type::Int(_) | Type::Float(FloatKind::Fp128) => 1,
        Type::Float(_) => is_soft.into(),
        Type::Vector { .. } if context.has_feature("vector") && !is_soft => 0,
        Type::Vector { count, element, .. } | Type::Array { count, element } => {
            general_registers(context, element, budget).saturating_mul(*count)
        }
        Type::Struct(fields) => fields
            .iter()
            .map(|field| general_registers(context, field, budget))
            .fold(0, u64::saturating_add),
        _ => 0,
    }
}
