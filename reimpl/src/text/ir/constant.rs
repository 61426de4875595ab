//! Reads a constant with its type.

use rustc_apfloat::Float;
use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single, X87DoubleExtended};

use super::tokens::{Tokens, name};
use crate::mir::ir::{Constant, FloatKind, Type, Value};
use crate::text::cursor::unescape_bytes;
use crate::text::lexer::Token;

/// A splat of more is not spelt out.
const MOST_LANES: u64 = 256;

pub(super) fn constant(mut tokens: Tokens) -> Constant {
    let ty = tokens.ty();
    value(tokens, &ty).unwrap_or(Constant::Unread(ty))
}

fn value(mut tokens: Tokens, ty: &Type) -> Option<Constant> {
    let members = |list: Tokens, is_packed| Constant::Members {
        members: list.parts().map(constant).collect(),
        is_packed,
    };
    Some(match (tokens.0, ty) {
        ([Token::Word("zeroinitializer" | "null"), ..], _) => Constant::Zero(ty.clone()),
        ([Token::Word("undef" | "poison"), ..], _) => Constant::Undefined(ty.clone()),
        ([Token::Word("c"), Token::Text(text), ..], _) => {
            Constant::Text(unescape_bytes(text).into())
        }
        ([Token::Global(written), ..], Type::Pointer) => Constant::Address(name(written), 0),
        ([Token::Word(opcode @ ("bitcast" | "getelementptr")), ..], Type::Pointer) => {
            tokens.until(|rest| rest[0] == Token::Open(b'('));
            match *opcode {
                "bitcast" => Some(constant(tokens.step()))
                    .filter(|it| matches!(it, Constant::Address(..)))?,
                _ => displaced(tokens.step())?,
            }
        }
        (
            [Token::Word("splat"), ..],
            &Type::Vector {
                count: count @ ..=MOST_LANES,
                ..
            },
        ) => {
            tokens.step();
            let members = vec![constant(tokens.step()); count as usize].into();
            Constant::Members {
                members,
                is_packed: true,
            }
        }
        (_, Type::Vector { count, .. }) if !count.is_power_of_two() => return None,
        ([Token::Open(b'<'), Token::Open(b'{'), ..], _) => members(tokens.step().step(), true),
        ([Token::Open(bracket), ..], _) => members(tokens.step(), *bracket != b'{'),
        (
            [
                Token::Word(digits),
                Token::Mark(b'+'),
                Token::Word(exponent),
                ..,
            ],
            _,
        ) => number(&format!("{digits}+{exponent}"), ty)?,
        ([Token::Mark(b'+'), ..], _) => {
            tokens.step();
            value(tokens, ty)?
        }
        (
            [
                Token::Word(nan),
                Token::Open(b'('),
                Token::Word(payload),
                ..,
            ],
            _,
        ) => number(&format!("{nan} {payload}"), ty)?,
        ([Token::Word(word), ..], _) => number(word, ty)?,
        _ => return None,
    })
}

/// A `getelementptr` whose offset does not depend on the target: each index is 0, or counts bytes.
fn displaced(operands: Tokens) -> Option<Constant> {
    let mut operands = operands.parts();
    let element = operands.next()?.ty();
    let Constant::Address(name, start) = constant(operands.next()?) else {
        return None;
    };
    let indices = Vec::from_iter(operands.map(Tokens::typed_value));
    let offset = match (&element, &indices[..]) {
        _ if indices.iter().all(|it| *it == Value::Int(0)) => 0,
        (Type::Int(8), &[Value::Int(bytes)]) => bytes,
        (Type::Array { element, .. }, &[Value::Int(0), Value::Int(bytes)])
            if **element == Type::Int(8) =>
        {
            bytes
        }
        _ => return None,
    };
    Some(Constant::Address(name, start.wrapping_add(offset)))
}

fn number(text: &str, ty: &Type) -> Option<Constant> {
    let (bits, kind) = match *ty {
        Type::Int(bits @ (8 | 16 | 32 | 64 | 128)) => {
            let value = text.parse::<i128>().ok()? as u128;
            return Some(Constant::Number { bits, value });
        }
        Type::Float(kind) if kind != FloatKind::PpcFp128 => (kind.bits(), kind),
        _ => return None,
    };
    let hex = |digits| u128::from_str_radix(digits, 16).ok();
    let value = match (kind, text.split_at_checked(3).unwrap_or((text, ""))) {
        (_, ("0xH" | "0xR" | "0xK" | "f0x", digits)) => hex(digits)?,
        // Its low word is written first.
        (_, ("0xL", digits)) => hex(digits)?.rotate_left(64),
        (FloatKind::Double, _) if text.starts_with("0x") => hex(&text[2..])?,
        (FloatKind::Float, _) if text.starts_with("0x") => narrowed(hex(&text[2..])? as u64).into(),
        (FloatKind::Half, _) => written::<Half>(text)?,
        (FloatKind::BFloat, _) => written::<BFloat>(text)?,
        (FloatKind::Float, _) => written::<Single>(text)?,
        (FloatKind::Double, _) => written::<Double>(text)?,
        (FloatKind::X86Fp80, _) => written::<X87DoubleExtended>(text)?,
        _ => written::<Quad>(text)?,
    };
    Some(Constant::Number { bits, value })
}

/// A decimal, an infinity, or a NaN with any payload after a blank.
fn written<F: Float>(text: &str) -> Option<u128> {
    let magnitude = text.strip_prefix('-').unwrap_or(text);
    let payload = |digits| u128::from_str_radix(digits, 16).ok();
    let value = match magnitude.split_once(" 0x").unwrap_or((magnitude, "0")) {
        ("inf", _) => F::INFINITY,
        ("qnan" | "nan", digits) => F::qnan(Some(payload(digits)?)),
        ("snan", digits) => F::snan(Some(payload(digits)?)),
        (decimal, _) if decimal.contains('.') => decimal.parse().ok()?,
        _ => return None,
    };
    Some(if text.starts_with('-') { -value } else { value }.to_bits())
}

/// IR writes a float as the double with its value. A cast would not keep the bits of a NaN.
fn narrowed(double: u64) -> u32 {
    match f64::from_bits(double) {
        value if value.is_nan() => {
            (double >> 32) as u32 & 0xff80_0000 | (double >> 29) as u32 & 0x7f_ffff
        }
        value => (value as f32).to_bits(),
    }
}

#[cfg(test)]
mod tests {
    use crate::mir::ir::Constant;
    use crate::text::parse_constant;

    #[test]
    fn floats_are_read_as_llc_23_writes_them() {
        for (text, bits, value) in [
            ("half 9.997550e-02", 16, 0x2e66),
            ("half -0.000000e+00", 16, 0x8000),
            ("half +snan(0x1)", 16, 0x7c01),
            ("half -nan(0x1)", 16, 0xfe01),
            ("bfloat 1.000980e-01", 16, 0x3dcd),
            ("float +nan(0x3FFFFF)", 32, 0x7fff_ffff),
            ("float -qnan", 32, 0xffc0_0000),
            ("double -inf", 64, 0xfff0 << 48),
            ("x86_fp80 1.000000e-01", 80, 0x3ffb_cccc_cccc_cccc_cccd),
            ("x86_fp80 +inf", 80, 0x7fff_8000 << 48),
            ("fp128 1.000000e+00", 128, 0x3fff << 112),
        ] {
            assert_eq!(
                parse_constant(text),
                Some(Constant::Number { bits, value }),
                "{text}"
            );
        }
    }
}
