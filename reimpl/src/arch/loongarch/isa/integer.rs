//! LoongArch's integer instructions. A name is an operation, then `_` and the format of its operands.

use crate::arch::operator::{Operator, in_groups};
use crate::verify::semantics::{Lifter, Term};

/// What the second source of a binary operation is.
#[derive(Clone, Copy)]
enum Source {
    Register,
    /// Twelve bits.
    Immediate {
        signed: bool,
    },
    /// The number of a bit.
    Count,
}

pub fn lift(m: &Lifter) -> Option<()> {
    let (operation, format) = m.name.split_once('_').unwrap_or((m.name, ""));
    let bits = match format {
        "W" | "WU" => 32,
        _ => m.word(),
    };
    let value = match decode(operation, !format.ends_with('U')) {
        Some(decoded) => binary(m, bits, decoded),
        None => other(m, operation, format, bits)?,
    };
    m.set(0, m.sign_extend(value, m.word()));
    Some(())
}

fn decode(name: &str, signed: bool) -> Option<(Operator, Source)> {
    use {Operator::*, Source::*};
    Some(match name {
        "ADDI" => (Add, Immediate { signed: true }),
        "ADD" => (Add, Register),
        "SUB" => (Subtract, Register),
        "ANDI" => (And, Immediate { signed: false }),
        "AND" => (And, Register),
        "ORI" => (Or, Immediate { signed: false }),
        "OR" => (Or, Register),
        "XORI" => (Xor, Immediate { signed: false }),
        "XOR" => (Xor, Register),
        "ANDN" => (AndNot, Register),
        "ORN" => (OrNot, Register),
        "NOR" => (Nor, Register),
        "SLTI" | "SLTUI" => (
            Less {
                signed: name == "SLTI",
            },
            Immediate { signed: true },
        ),
        "SLT" | "SLTU" => (
            Less {
                signed: name == "SLT",
            },
            Register,
        ),
        "SLLI" => (ShiftLeft, Count),
        "SLL" => (ShiftLeft, Register),
        "SRLI" | "SRAI" => (
            ShiftRight {
                signed: name == "SRAI",
            },
            Count,
        ),
        "SRL" | "SRA" => (
            ShiftRight {
                signed: name == "SRA",
            },
            Register,
        ),
        "ROTRI" => (RotateRight, Count),
        "ROTR" => (RotateRight, Register),
        "MUL" => (Multiply, Register),
        "MULH" => (
            MultiplyHigh {
                signed: [signed; 2],
            },
            Register,
        ),
        "DIV" => (Divide { signed }, Register),
        "MOD" => (Remainder { signed }, Register),
        "MASKEQZ" | "MASKNEZ" => (
            ClearIf {
                zero: name == "MASKEQZ",
            },
            Register,
        ),
        _ => return None,
    })
}

fn binary(m: &Lifter, bits: u32, (operator, source): (Operator, Source)) -> Term {
    match source {
        Source::Register => None,
        Source::Immediate { signed: true } => m.signed_field(2, 12, 1),
        Source::Immediate { signed: false } => m.unsigned_field(2, 12, 1),
        Source::Count => m.unsigned_field(2, bits.ilog2(), 1),
    };
    let (a, b) = (m.low(1, bits), m.low(2, bits));
    let value = operator.apply(m, a, b);
    if !matches!(
        operator,
        Operator::Divide { .. } | Operator::Remainder { .. }
    ) {
        return value;
    }
    // The result can be anything if the divisor is 0, or if a word's sign is not extended.
    let whole = [1, 2].map(|index| m.low(index, m.word()));
    let is_extended = |low, whole| m.equal(m.sign_extend(low, m.word()), whole);
    let are_extended = m.and(is_extended(a, whole[0]), is_extended(b, whole[1]));
    let is_defined = m.and(m.not(m.is_zero(b)), are_extended);
    m.choose(is_defined, value, m.apply(m.name, &whole, bits))
}

/// A result that is narrower than a register has its sign extended.
fn other(m: &Lifter, operation: &str, format: &str, bits: u32) -> Option<Term> {
    let source = |index| m.low(index, bits);
    let signed = |index, field| {
        m.signed_field(index, field, 1);
        m.low(index, field)
    };
    // The lowest bit and the width of a field whose highest bit is in this operand.
    let span = |index| {
        let last = i64::from(bits) - 1;
        let high = m.field(index, 0..=last, 1)?.clamp(0, last);
        let low = m.field(index + 1, 0..=high, 1)?;
        if m.imm(index) != Some(high) || !(0..=high).contains(&low) {
            m.cannot_follow("names bits that its register lacks");
        }
        let low = low.clamp(0, high);
        Some((low as u32, (high - low + 1) as u32))
    };
    let reversed =
        |bits, group, size| in_groups(m, m.low(1, bits), group, |it| m.reverse(it, size));
    Some(match (operation, format) {
        ("LU12I", _) => m.concat(&[m.constant(0, 12), signed(1, 20)]),
        ("LU32I", _) => m.concat(&[m.low(1, 32), signed(2, 20)]),
        ("LU52I", _) => m.concat(&[m.low(1, 52), signed(2, 12)]),
        ("ADDU16I", _) => m.offset(source(1), m.signed_field(2, 16, 1)? << 16),
        ("ALSL", _) => {
            let sum = m.add(
                m.shift_left(source(1), m.field(3, 1..=4, 1)? as u32),
                source(2),
            );
            m.extend(format != "WU", sum, m.word())
        }
        ("BSTRPICK", _) => {
            let (low, width) = span(2)?;
            m.zero_extend(m.slice(source(1), low, width), bits)
        }
        ("BSTRINS", _) => {
            let (low, width) = span(3)?;
            m.insert(source(1), low, m.low(2, width))
        }
        ("BYTEPICK", _) => {
            let count = m.unsigned_field(3, bits.ilog2() - 3, 1)? as u32 % (bits / 8);
            m.slice(m.concat(&[source(1), source(2)]), bits - 8 * count, bits)
        }
        ("MULW", "D_W" | "D_WU") => {
            let [a, b] = [1, 2].map(|index| m.extend(format == "D_W", m.low(index, 32), 64));
            m.multiply(a, b)
        }
        ("EXT", "W_B") => m.low(1, 8),
        ("EXT", "W_H") => m.low(1, 16),
        ("CLZ", _) => m.leading_zeros(source(1)),
        ("CLO", _) => m.leading_zeros(m.not(source(1))),
        ("CTZ", _) => m.trailing_zeros(source(1)),
        ("CTO", _) => m.trailing_zeros(m.not(source(1))),
        ("REVB", "2H") => reversed(32, 16, 8),
        ("REVB", "4H") => reversed(64, 16, 8),
        ("REVB", "2W") => reversed(64, 32, 8),
        ("REVB", "D") => reversed(64, 64, 8),
        ("REVH", "2W") => reversed(64, 32, 16),
        ("REVH", "D") => reversed(64, 64, 16),
        ("BITREV", "4B") => reversed(32, 8, 1),
        ("BITREV", "8B") => reversed(64, 8, 1),
        ("BITREV", "W" | "D") => reversed(bits, bits, 1),
        _ => return None,
    })
}
