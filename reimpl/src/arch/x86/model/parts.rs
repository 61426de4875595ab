//! How x86 cuts an argument or a result into the pieces that registers can hold.

use std::iter::repeat_n;

use crate::mir::ir::{CallConv, FloatKind, Type};
use crate::model::hooks::Context;

/// More than any convention has registers for, so the rest change nothing.
const MAX_REPEATS: u64 = 17;
/// Named structures can nest to any size, or refer to themselves.
const MAX_VISITS: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Part {
    General,
    /// A mask of 64 bits in 32-bit code, which takes two general registers or none.
    GeneralPair,
    Float,
    /// A wide one takes a ymm or zmm register.
    Vector {
        is_wide: bool,
    },
    X87,
}

/// One scalar or vector of an argument or a result.
pub(super) struct Value {
    pub part: Part,
    pub count: usize,
    /// It takes several general registers, and uses all 64 bits of each.
    pub is_split_in_quadwords: bool,
}

pub(super) fn parts(context: &Context, ty: &Type) -> Vec<Part> {
    let values = values(context, ty).into_iter();
    values
        .flat_map(|value| repeat_n(value.part, value.count))
        .collect()
}

pub(super) fn values(context: &Context, ty: &Type) -> Vec<Value> {
    let (mut values, mut pending) = (Vec::new(), vec![ty]);
    for _ in 0..MAX_VISITS {
        let Some(ty) = pending.pop() else { break };
        match context.ir.resolve(ty) {
            Type::Array { count, element } => pending.extend(repeat_n(&**element, repeats(*count))),
            Type::Struct(fields) => pending.extend(fields.iter().take(MAX_VISITS).rev()),
            ty => values.extend(value(context, ty)),
        }
    }
    values
}

fn repeats(count: u64) -> usize {
    count.min(MAX_REPEATS) as usize
}

fn value(context: &Context, ty: &Type) -> Option<Value> {
    let (element, elements) = match ty {
        Type::Vector { count, element, .. } => match vector(context, *count, element) {
            Some((part, count)) => {
                return Some(Value {
                    part,
                    count: repeats(count),
                    is_split_in_quadwords: false,
                });
            }
            None => (&**element, *count),
        },
        _ => (ty, 1),
    };
    let word = if context.triple.is_64_bit() { 64 } else { 32 };
    let general = |bits: u64| (Part::General, bits.next_power_of_two().div_ceil(word));
    let (part, count) = match element {
        Type::Pointer => (Part::General, 1),
        Type::Int(bits) => general((*bits).into()),
        Type::Float(FloatKind::X86Fp80) => (Part::X87, 1),
        Type::Float(FloatKind::Fp128) if word == 32 => general(128),
        Type::Float(_) => (Part::Float, 1),
        _ => return None,
    };
    let count = repeats(count.saturating_mul(elements));
    let is_wide = match element {
        Type::Pointer => !context.triple.is_x32(),
        _ => matches!(element, Type::Int(33..)),
    };
    Some(Value {
        part,
        count,
        is_split_in_quadwords: word == 64 && is_wide && count > 1,
    })
}

/// The kind and number of pieces, or `None` where the elements go one by one.
fn vector(context: &Context, count: u64, element: &Type) -> Option<(Part, u64)> {
    let width = widest_vector(context).filter(|_| count > 1)?;
    let element_bits: u64 = match *element {
        Type::Int(1) => return mask(context, count, width),
        Type::Int(bits @ ..=64) => bits.max(8).next_power_of_two().into(),
        Type::Float(kind) if kind.bits() <= 64 => kind.bits().into(),
        Type::Pointer if context.triple.is_64_bit() && !context.triple.is_x32() => 64,
        Type::Pointer => 32,
        _ => return None,
    };
    let (part, registers) = pieces(count.saturating_mul(element_bits), width);
    (registers == 1 || count.is_power_of_two()).then_some((part, registers))
}

fn pieces(bits: u64, width: u64) -> (Part, u64) {
    let is_wide = bits.min(width) > 128;
    (Part::Vector { is_wide }, bits.div_ceil(width))
}

fn mask(context: &Context, count: u64, width: u64) -> Option<(Part, u64)> {
    let longest = match () {
        _ if context.has_feature("avx512bw") => 64,
        _ if context.has_feature("avx512f") => 16,
        _ => 0,
    };
    let is_regcall = context.convention() == CallConv::X86_REGCALL;
    match count {
        _ if !count.is_power_of_two() => None,
        64 if is_regcall && longest == 64 && !context.triple.is_64_bit() => {
            Some((Part::GeneralPair, 1))
        }
        8.. if is_regcall && count <= longest => Some((Part::General, 1)),
        // Each bit becomes a byte.
        _ if count <= longest.max(width.min(256) / 8) => Some(pieces(8 * count, width)),
        _ => None,
    }
}

/// In bits.
fn widest_vector(context: &Context) -> Option<u64> {
    let number = |name| context.attribute(name)?.parse::<u64>().ok();
    let prefers_narrow = number("prefer-vector-width")
        .map_or(context.has_feature("prefer-256-bit"), |bits| bits < 512);
    let avoids_512 = prefers_narrow
        && context.has_feature("avx512vl")
        && number("min-legal-vector-width").is_some_and(|bits| bits <= 256);
    let widths = [("avx512f", 512), ("avx", 256), ("sse", 128)].into_iter();
    let mut widths = widths.skip(avoids_512.into());
    widths.find_map(|(feature, width)| context.has_feature(feature).then_some(width))
}
