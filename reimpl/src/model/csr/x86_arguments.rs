//! The registers in which an x86 function's arguments arrive.
//!
//! MIR lists only the arguments that are used, but an unused one leaves the callee-saved list too.
//! Only whole registers matter for that, so values are told apart by their register file alone.

use crate::analysis::Context;
use crate::analysis::convention::x86::is_win64;
use crate::mir::ir::{CallConv, FloatKind, Param, Type};
use crate::reg::PhysReg;

/// How many registers of each file a value needs.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Demand {
    general: u64,
    vector: u64,
}

impl Demand {
    fn times(self, count: u64) -> Self {
        Self {
            general: self.general.saturating_mul(count),
            vector: self.vector.saturating_mul(count),
        }
    }

    fn plus(self, other: Self) -> Self {
        Self {
            general: self.general.saturating_add(other.general),
            vector: self.vector.saturating_add(other.vector),
        }
    }

    fn of(context: &Context, ty: &Type, budget: &mut usize) -> Self {
        let word = if context.triple.is_64_bit() { 64 } else { 32 };
        let general = |bits: u64| Self {
            general: bits.div_ceil(word),
            vector: 0,
        };
        let vector = |count| Self {
            general: 0,
            vector: count,
        };
        // Named structures can nest to any size, or refer to themselves.
        let Some(rest) = budget.checked_sub(1) else {
            return Self::default();
        };
        *budget = rest;
        match context.ir.resolve(ty) {
            Type::Pointer => general(1),
            Type::Int(bits) => general(u64::from(*bits).next_power_of_two()),
            Type::Float(FloatKind::X86Fp80) => Self::default(),
            Type::Float(_) if context.has_feature("sse") => vector(1),
            Type::Float(kind) => general(kind.bits().into()),
            Type::Vector { count, element, .. } => {
                let bits = match **element {
                    Type::Int(1)
                        if context.convention() == CallConv::X86_REGCALL
                            && context.has_feature("avx512f")
                            && *count >= 8 =>
                    {
                        return general(*count);
                    }
                    Type::Int(bits) => bits.max(8).into(),
                    Type::Float(kind) => kind.bits().into(),
                    _ => word,
                };
                let widths = [("avx512f", 512), ("avx", 256), ("sse", 128)];
                match widths
                    .iter()
                    .find(|(feature, _)| context.has_feature(feature))
                {
                    Some((_, width)) if *count > 1 => {
                        vector(count.saturating_mul(bits).div_ceil(*width))
                    }
                    _ => Self::of(context, element, budget).times(*count),
                }
            }
            Type::Array { count, element } => Self::of(context, element, budget).times(*count),
            Type::Struct(fields) => fields.iter().fold(Self::default(), |sum, field| {
                sum.plus(Self::of(context, field, budget))
            }),
            _ => Self::default(),
        }
    }

    fn of_value(context: &Context, value: &Param) -> Self {
        Self::of(context, &value.ty, &mut 1024)
    }
}

/// The general registers that carry arguments, in order, and how many vector registers do.
fn sequence(context: &Context) -> (&'static str, u64) {
    let is_version_4 = context.ir.module_flags.has("RegCallv4") && context.triple.is_windows();
    match (context.convention(), context.triple.is_64_bit()) {
        (CallConv::X86_REGCALL, true) if is_version_4 => {
            ("ax cx dx di si r8 r9 r11 r12 r14 r15", 16)
        }
        (CallConv::X86_REGCALL, true) if is_win64(context) => {
            ("ax cx dx di si r8 r9 r10 r11 r12 r14 r15", 16)
        }
        (CallConv::X86_REGCALL, true) => ("ax cx dx di si r8 r9 r12 r13 r14 r15", 16),
        (CallConv::X86_REGCALL, false) if is_version_4 => ("cx dx di si", 8),
        (CallConv::X86_REGCALL, false) => ("ax cx dx di si", 8),
        (CallConv::X86_INTR | CallConv::GHC | CallConv::HIPE | CallConv::PRESERVE_NONE, _) => {
            ("", 0)
        }
        (_, true) if uses_win64_slots(context) => ("cx dx r8 r9", 4),
        (_, true) => ("di si dx cx r8 r9", 8),
        (
            CallConv::FAST | CallConv::TAIL | CallConv::X86_FASTCALL | CallConv::X86_VECTORCALL,
            false,
        ) => ("cx dx", 3),
        (CallConv::X86_THISCALL, false) => ("cx", 3),
        (_, false) => ("ax dx cx", if context.triple.is_darwin() { 4 } else { 3 }),
    }
}

/// Win64 gives each argument the next of four slots, whichever its file.
fn uses_win64_slots(context: &Context) -> bool {
    match context.convention() {
        CallConv::WIN64 => true,
        CallConv::X86_64_SYSV | CallConv::X86_REGCALL => false,
        _ => is_win64(context),
    }
}

/// Whether the result is too large for registers, so that its address is a hidden first argument.
pub(super) fn returns_in_memory(context: &Context) -> bool {
    let demand = Demand::of_value(context, &context.source.result);
    let (names, vectors) = sequence(context);
    match context.convention() {
        CallConv::X86_REGCALL => {
            demand.general > names.split(' ').count() as u64 || demand.vector > vectors
        }
        _ => demand.general > 3 || demand.vector > 4,
    }
}

/// One register of each family that carries an argument.
pub(super) fn registers(context: &Context) -> Vec<PhysReg> {
    let (names, vectors) = sequence(context);
    let mut general = names.split_whitespace().map(|name| context.reg(name));
    let mut vector = (0..vectors).map(|number| context.reg(&format!("xmm{number}")));
    let convention = context.convention();
    let (is_regcall, in_slots) = (
        convention == CallConv::X86_REGCALL,
        uses_win64_slots(context),
    );
    let hidden = returns_in_memory(context).then(|| Param {
        ty: Type::Pointer,
        ..Param::default()
    });
    let mut regs = Vec::new();
    for param in hidden.iter().chain(&context.source.params) {
        let has = |name| param.attributes.has(name);
        let fixed = [
            ("nest", "r10"),
            ("swiftself", "r13"),
            ("swifterror", "r12"),
            ("swiftasync", "r14"),
        ];
        if let Some((_, name)) = fixed
            .iter()
            .find(|(attribute, _)| has(attribute) && !is_regcall)
        {
            regs.extend(
                context
                    .triple
                    .is_64_bit()
                    .then(|| context.reg(name))
                    .or(has("nest").then(|| context.reg("cx"))),
            );
            continue;
        }
        let mut demand = Demand::of_value(context, param);
        let is_vector = matches!(param.ty, Type::Vector { .. });
        if in_slots && is_vector {
            demand = Demand {
                general: demand.vector,
                vector: 0,
            };
        } else if has("byval") && !in_slots {
            continue;
        } else if !context.triple.is_64_bit() && !is_regcall && !is_vector && !has("inreg") {
            let is_default = matches!(
                convention,
                CallConv::FAST | CallConv::TAIL | CallConv::X86_THISCALL
            );
            if !is_default || context.source.var_arg {
                continue;
            }
        }
        for _ in 0..demand.general.min(16) {
            regs.extend(general.next());
            _ = in_slots && vector.next().is_some();
        }
        for _ in 0..demand.vector.min(16) {
            regs.extend(vector.next());
            _ = in_slots && general.next().is_some();
        }
    }
    regs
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

/// Whether FastISel lowers the returns.
pub(super) fn result_is_simple(context: &Context) -> bool {
    let result = &context.source.result;
    let demand = Demand::of_value(context, result);
    let is_extended = result.attributes.has("zeroext") || result.attributes.has("signext");
    let fits = match result.ty {
        Type::Void => true,
        Type::Int(1) => is_extended,
        Type::Float(_) => context.triple.is_64_bit() && demand.vector == 1,
        Type::Struct(_) | Type::Array { .. } | Type::Named(_) => false,
        _ => demand.general + demand.vector == 1,
    };
    let conventions = [
        CallConv::C,
        CallConv::FAST,
        CallConv::X86_64_SYSV,
        CallConv::WIN64,
    ];
    fits && conventions.contains(&context.convention())
        && !context.source.var_arg
        && !context.has_swift_error()
}
