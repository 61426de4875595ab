//! The three instruction sets' names, and the operands that pass through the shifter.

use super::addresses::part_of_address;
use super::control::flags;
use crate::arch::nzcv::split;
use crate::arch::operator::Operator;
use crate::verify::semantics::{Lifter, Op, Term};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Set {
    Arm,
    Thumb1,
    Thumb2,
}

/// The instruction set, the capitals and the form of the operands in a name such as `t2ADDri`.
pub fn parts(name: &str) -> (Set, &str, &str) {
    let (set, rest) = match name.as_bytes() {
        [b't', b'2', ..] => (Set::Thumb2, &name[2..]),
        [b't', ..] => (Set::Thumb1, &name[1..]),
        _ => (Set::Arm, name),
    };
    let (stem, form) = split(rest);
    (set, stem, form)
}

#[derive(Clone, Copy)]
pub enum Shift {
    Left,
    Right {
        signed: bool,
    },
    Rotate,
    /// By one, through the carry.
    Extend,
}

impl Shift {
    /// By LLVM's number for it.
    pub fn numbered(number: i64) -> Option<Self> {
        Some(match number {
            1 => Self::Right { signed: true },
            2 => Self::Left,
            3 => Self::Right { signed: false },
            4 => Self::Rotate,
            5 => Self::Extend,
            _ => return None,
        })
    }
}

/// An operand on its way through the shifter, which also gives a carry.
#[derive(Clone, Copy)]
pub struct Shifted {
    source: Term,
    /// With a count of eight bits.
    shift: Option<(Shift, Term)>,
}

impl Shifted {
    pub fn plain(source: Term) -> Self {
        Self {
            source,
            shift: None,
        }
    }

    /// A shift to the right by 32 is encoded as one by 0.
    pub fn by_constant(m: &Lifter, source: Term, shift: Shift, count: i64) -> Option<Self> {
        let count = match (shift, count) {
            (Shift::Right { .. }, 0 | 32) => 32,
            (Shift::Rotate, 0) => return None,
            (_, 0..32) => count,
            _ => return None,
        };
        Some(Self::by(source, shift, m.constant(count, 8)))
    }

    pub fn by(source: Term, shift: Shift, count: Term) -> Self {
        Self {
            source,
            shift: Some((shift, count)),
        }
    }

    /// A register, and then a code with the count above three bits for the kind of shift.
    pub fn coded(m: &Lifter, index: usize) -> Option<Self> {
        let code = m.field(index + 1, 1..=0x103, 1)?;
        Self::by_constant(m, m.low(index, 32), Shift::numbered(code & 7)?, code >> 3)
    }

    /// A register, one with the count, and the kind of shift.
    pub fn by_register(m: &Lifter, index: usize) -> Option<Self> {
        let shift = Shift::numbered(m.field(index + 2, 1..=4, 1)?)?;
        Some(Self::by(m.low(index, 32), shift, m.low(index + 1, 8)))
    }

    /// A byte that is rotated, or in Thumb-2 repeated.
    pub fn immediate(m: &Lifter, set: Set, index: usize) -> Option<Self> {
        let value = m.imm(index)? as u32;
        let [low, second, ..] = value.to_le_bytes().map(u32::from);
        let is_repeated =
            [low * 0x0001_0001, second * 0x0100_0100, low * 0x0101_0101].contains(&value);
        let is_plain = value < 256 || set == Set::Thumb2 && is_repeated;
        let rotation = match set {
            Set::Arm => (2..32).step_by(2).find(|&by| value.rotate_left(by) < 256),
            _ => (8..32).find(|&by| value.rotate_left(by) >> 7 == 1),
        };
        let constant = |value: u32| m.constant(value.into(), 32);
        Some(match rotation {
            _ if is_plain => Self::plain(constant(value)),
            Some(by) => Self::by(
                constant(value.rotate_left(by)),
                Shift::Rotate,
                m.constant(by.into(), 8),
            ),
            None => {
                // No range describes the values that have an encoding, but this is outside them all.
                m.unsigned_field(index, 8, 1);
                Self::plain(constant(value))
            }
        })
    }

    pub fn value(self, m: &Lifter) -> Term {
        let source = self.source;
        match self.shift {
            None => source,
            Some((Shift::Left, count)) => m.shift(Op::ShiftLeft, source, count),
            Some((Shift::Right { signed }, count)) => {
                m.shift(Op::ShiftRight { signed }, source, count)
            }
            Some((Shift::Rotate, count)) => {
                Operator::RotateRight.apply(m, source, m.zero_extend(count, 32))
            }
            Some((Shift::Extend, _)) => m.concat(&[m.slice(source, 1, 31), flags(m).carry]),
        }
    }

    /// The last bit that was shifted out, or else the old carry.
    pub fn carry(self, m: &Lifter) -> Term {
        let (source, old) = (self.source, flags(m).carry);
        match self.shift {
            None => old,
            Some((Shift::Left, count)) => {
                m.sign(m.shift(Op::ShiftLeft, m.concat(&[source, old]), count))
            }
            Some((Shift::Right { signed }, count)) => m.bit(
                m.shift(Op::ShiftRight { signed }, m.concat(&[old, source]), count),
                0,
            ),
            Some((Shift::Rotate, count)) => m.choose(m.is_zero(count), old, m.sign(self.value(m))),
            Some((Shift::Extend, _)) => m.bit(source, 0),
        }
    }
}

/// The half of a word that `movw` or `movt` takes from an immediate or an address.
pub fn half(m: &Lifter, index: usize) -> Term {
    m.unsigned_field(index, 16, 1);
    part(m, index, 16)
}

/// An immediate, or the part of an address that an operand's flags pick.
pub fn part(m: &Lifter, index: usize, bits: u32) -> Term {
    match part_of_address(m, index) {
        Some((address, low, own)) => m.zero_extend(m.slice(address, low, own), bits),
        None => m.low(index, bits),
    }
}
