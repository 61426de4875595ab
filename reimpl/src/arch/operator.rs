//! The operations on two integers that RISC-V and LoongArch spell in different ways.

use crate::verify::semantics::{Op, Term, Terms};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    Add,
    Subtract,
    And,
    Or,
    Xor,
    AndNot,
    OrNot,
    Nor,
    Xnor,
    /// 1 or 0.
    Less {
        signed: bool,
    },
    Least {
        signed: bool,
    },
    Greatest {
        signed: bool,
    },
    ShiftLeft,
    ShiftRight {
        signed: bool,
    },
    RotateLeft,
    RotateRight,
    Multiply,
    MultiplyHigh {
        signed: [bool; 2],
    },
    Divide {
        signed: bool,
    },
    Remainder {
        signed: bool,
    },
    /// Zero if the second is zero, or if it is not. Otherwise the first.
    ClearIf {
        zero: bool,
    },
    SetBit,
    ClearBit,
    InvertBit,
    ExtractBit,
}

impl Operator {
    /// Both are of one width. A count or a bit's number is taken modulo that.
    pub fn apply(self, t: &Terms, a: Term, b: Term) -> Term {
        let bits = t.bits(a);
        let count = |of| t.resize(of, bits.max(1).ilog2());
        let left = |value, by| t.shift(Op::ShiftLeft, value, count(by));
        let right = |signed, by| t.shift(Op::ShiftRight { signed }, a, count(by));
        let rotate_left = |by| match t.as_constant(by) {
            Some(by) => t.rotate_left(a, by as u32),
            None => t.or(left(a, by), right(false, t.negate(by))),
        };
        let bit = || left(t.constant(1, bits), b);
        match self {
            Self::Add => t.add(a, b),
            Self::Subtract => t.subtract(a, b),
            Self::And => t.and(a, b),
            Self::Or => t.or(a, b),
            Self::Xor => t.xor(a, b),
            Self::AndNot => t.and(a, t.not(b)),
            Self::OrNot => t.or(a, t.not(b)),
            Self::Nor => t.not(t.or(a, b)),
            Self::Xnor => t.not(t.xor(a, b)),
            Self::Less { signed } => t.zero_extend(t.less_as(signed, a, b), bits),
            // The operands are put in order, so that a swap leaves the term as it is.
            Self::Least { signed } | Self::Greatest { signed } => {
                let (a, b) = (a.min(b), a.max(b));
                let is_least = matches!(self, Self::Least { .. });
                t.choose(t.is(t.less_as(signed, a, b), is_least), a, b)
            }
            Self::ShiftLeft => left(a, b),
            Self::ShiftRight { signed } => right(signed, b),
            Self::RotateLeft => rotate_left(b),
            Self::RotateRight => rotate_left(t.negate(b)),
            Self::Multiply => t.multiply(a, b),
            Self::MultiplyHigh { signed } => t.multiply_high(signed, a, b),
            Self::Divide { signed } => t.divide(signed, a, b),
            Self::Remainder { signed } => t.remainder(signed, a, b),
            Self::ClearIf { zero } => t.choose(t.is(t.is_zero(b), zero), t.constant(0, bits), a),
            Self::SetBit => t.or(a, bit()),
            Self::ClearBit => t.and(a, t.not(bit())),
            Self::InvertBit => t.xor(a, bit()),
            Self::ExtractBit => t.zero_extend(t.bit(right(false, b), 0), bits),
        }
    }
}

/// Applies `change` to each group of `size` bits.
pub fn in_groups(t: &Terms, value: Term, size: u32, change: impl Fn(Term) -> Term) -> Term {
    let groups = (0..t.bits(value) / size).map(|place| t.slice(value, place * size, size));
    t.concat(&Vec::from_iter(groups.map(change)))
}
