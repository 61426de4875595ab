//! The registers in which an x86 function's arguments arrive.
//!
//! MIR lists only the arguments that are used, but an unused one leaves the callee-saved list too.
//! Only whole registers matter for that, so values are told apart by their register file alone.

use super::convention::is_win64;
use super::parts::{Part, parts, values};
use crate::arch::x86::quirks::Quirks;
use crate::mir::ir::{CallConv, FloatKind, Param, Type};
use crate::model::hooks::Context;
use crate::reg::PhysReg;

const SYSTEM_V: &str = "di si dx cx r8 r9";

/// The general registers that carry arguments, in order, and how many vector registers do.
fn sequence(context: &Context) -> (&'static str, usize) {
    let is_version_4 = context.ir.module_flags.has("RegCallv4") && context.triple.is_windows();
    let vectors_32 = if context.triple.is_darwin() { 4 } else { 3 };
    match (context.convention(), context.triple.is_64_bit()) {
        (CallConv::X86_REGCALL, true) if is_version_4 => {
            ("ax cx dx di si r8 r9 r11 r12 r14 r15", 16)
        }
        (CallConv::X86_REGCALL, true) if context.triple.is_windows() => {
            ("ax cx dx di si r8 r9 r10 r11 r12 r14 r15", 16)
        }
        (CallConv::X86_REGCALL, true) => ("ax cx dx di si r8 r9 r12 r13 r14 r15", 16),
        (CallConv::X86_REGCALL, false) if is_version_4 => ("cx dx di si", 8),
        (CallConv::X86_REGCALL, false) => ("ax cx dx di si", 8),
        (CallConv::X86_INTR | CallConv::GHC | CallConv::HIPE, _) => ("", 0),
        (CallConv::PRESERVE_NONE, true) => ("r12 r13 r14 r15 di si dx cx r8 r9 r11 ax", 8),
        (CallConv::INTEL_OCL_BI, true) if is_win64(context) => ("cx dx r8 r9 di si", 4),
        (CallConv::X86_VECTORCALL, true) => ("cx dx r8 r9", 6),
        (_, true) if uses_win64_slots(context) => ("cx dx r8 r9", 4),
        (_, true) => (SYSTEM_V, 8),
        (CallConv::X86_VECTORCALL, false) => ("cx dx", 6),
        (CallConv::FAST | CallConv::TAIL | CallConv::X86_FASTCALL, false) => ("cx dx", vectors_32),
        (CallConv::X86_THISCALL, false) => ("cx", vectors_32),
        (_, false) => ("ax dx cx", vectors_32),
    }
}

/// Win64 gives each argument the next slot, whichever its file.
fn uses_win64_slots(context: &Context) -> bool {
    match context.convention() {
        CallConv::WIN64 | CallConv::X86_VECTORCALL => context.triple.is_64_bit(),
        CallConv::X86_64_SYSV
        | CallConv::X86_REGCALL
        | CallConv::PRESERVE_NONE
        | CallConv::INTEL_OCL_BI => false,
        _ => is_win64(context),
    }
}

/// Whether the result is too large for registers, so that its address is a hidden first argument.
pub(super) fn returns_in_memory(context: &Context) -> bool {
    let parts = parts(context, &context.source.result.ty);
    let count = |kind| parts.iter().filter(|&&part| part == kind).count();
    let (names, vectors) = sequence(context);
    let (general, floats, vectors) = match context.convention() {
        CallConv::X86_REGCALL => (names.split(' ').count(), vectors, vectors),
        CallConv::SWIFT | CallConv::SWIFT_TAIL if context.triple.is_64_bit() => (4, 4, 4),
        CallConv::X86_VECTORCALL => (3, 4, 4),
        CallConv::FAST | CallConv::TAIL if !context.triple.is_64_bit() => (3, 3, 4),
        _ => (3, 2, 4),
    };
    count(Part::General) + 2 * count(Part::GeneralPair) > general
        || count(Part::Float) > floats
        || count(Part::Float)
            + count(Part::Vector { is_wide: false })
            + count(Part::Vector { is_wide: true })
            > vectors
        || count(Part::X87) > 2
}

/// One register of each family that carries an argument.
pub(super) fn registers(context: &Context) -> Vec<PhysReg> {
    let (names, vectors) = sequence(context);
    let mut general = names.split_whitespace().map(|name| context.reg(name));
    let mut vector = (0..vectors).map(|number| context.reg(&format!("xmm{number}")));
    let (in_slots, quirks) = (uses_win64_slots(context), Quirks::of(context.target));
    let hidden = returns_in_memory(context).then(|| Param {
        ty: Type::Pointer,
        ..Param::default()
    });
    let mut regs = Vec::new();
    for param in hidden.iter().chain(&context.source.params) {
        if let Some(name) = dedicated_register(context, param) {
            regs.push(context.reg(name));
            continue;
        }
        let has_only_r9 = |left: usize| names == SYSTEM_V && left == 1;
        if quirks.i128_stays_whole
            && param.ty == Type::Int(128)
            && has_only_r9(general.clone().count())
        {
            continue;
        }
        let pieces = values(context, &param.ty).into_iter().flat_map(|value| {
            (0..value.count)
                .map(move |index| (value.part, index == 0 && value.is_split_in_quadwords))
        });
        for (part, starts_split) in pieces {
            if quirks.wide_integers_waste_r9 && starts_split && has_only_r9(general.clone().count())
            {
                general.next();
            }
            let part = match part {
                // These go by address.
                Part::Vector { .. } if context.convention() == CallConv::X86_VECTORCALL => part,
                Part::Vector { .. } | Part::X87 if in_slots => Part::General,
                _ => part,
            };
            let is_general = match part {
                _ if !may_use_register(context, param, part, vectors - vector.len()) => continue,
                Part::GeneralPair if general.clone().count() < 2 => continue,
                Part::GeneralPair => {
                    regs.extend(general.next());
                    true
                }
                _ => part == Part::General,
            };
            let of_general = (is_general || in_slots).then(|| general.next()).flatten();
            let of_vector = (!is_general || in_slots).then(|| vector.next()).flatten();
            regs.extend(if is_general { of_general } else { of_vector });
        }
    }
    regs
}

fn dedicated_register(context: &Context, param: &Param) -> Option<&'static str> {
    let has = |name| param.attributes.has(name);
    let is_swift = matches!(context.convention(), CallConv::SWIFT | CallConv::SWIFT_TAIL);
    Some(match context.triple.is_64_bit() {
        _ if context.convention() == CallConv::X86_REGCALL => return None,
        false if has("nest") => "cx",
        true if has("nest") => "r10",
        true if has("swifterror") => "r12",
        true if has("swiftself") => "r13",
        true if has("swiftasync") => "r14",
        true if has("sret") && is_swift => "ax",
        _ => return None,
    })
}

/// If one is left.
fn may_use_register(context: &Context, param: &Param, part: Part, vectors_used: usize) -> bool {
    let (convention, is_variadic) = (context.convention(), context.source.var_arg);
    let is_in_reg = param.attributes.has("inreg") && !is_variadic;
    let is_fast = matches!(convention, CallConv::FAST | CallConv::TAIL);
    match part {
        _ if param.attributes.has("byval") => uses_win64_slots(context),
        Part::X87 => false,
        Part::Float if !context.has_feature("sse") => false,
        Part::Vector { is_wide: true } if is_variadic => false,
        _ if context.triple.is_64_bit() || convention == CallConv::X86_REGCALL => true,
        Part::Float if convention == CallConv::X86_VECTORCALL => true,
        Part::Float => (is_in_reg || is_fast && !is_variadic) && vectors_used < 3,
        Part::Vector { .. } => !is_variadic,
        _ => is_in_reg || is_fast || convention == CallConv::X86_THISCALL,
    }
}

fn is_scalar(ty: &Type) -> bool {
    matches!(
        ty,
        Type::Pointer | Type::Int(32 | 64) | Type::Float(FloatKind::Float | FloatKind::Double)
    )
}

/// Whether FastISel lowers the arguments.
pub(super) fn are_simple(context: &Context) -> bool {
    let params = &context.source.params;
    let special = [
        "byval",
        "inreg",
        "sret",
        "swiftself",
        "swiftasync",
        "swifterror",
        "nest",
    ];
    let is_plain = |param: &Param| {
        is_scalar(&param.ty) && !special.iter().any(|name| param.attributes.has(name))
    };
    let floats = params
        .iter()
        .filter(|param| matches!(param.ty, Type::Float(_)))
        .count();
    context.convention() == CallConv::C
        && context.triple.is_64_bit()
        && !is_win64(context)
        && !context.source.var_arg
        && !returns_in_memory(context)
        && params.iter().all(is_plain)
        && floats <= 8
        && params.len() - floats <= 6
}
