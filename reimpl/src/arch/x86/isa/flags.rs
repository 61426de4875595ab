//! The status flags, each at its place in `eflags`. LLVM never reads the adjust flag, which is left out.

use crate::verify::semantics::{Flags, Lifter, Term};

pub const CARRY: u32 = 0;
const PARITY: u32 = 2;
const ZERO: u32 = 6;
const SIGN: u32 = 7;
pub const OVERFLOW: u32 = 11;

/// A flag is `None` if the manual leaves it undefined. So is one that the instruction keeps, since
/// LLVM counts that as lost too.
#[derive(Clone, Copy, Default)]
pub struct Status {
    pub carry: Option<Term>,
    pub parity: Option<Term>,
    pub zero: Option<Term>,
    pub sign: Option<Term>,
    pub overflow: Option<Term>,
}

impl Status {
    pub fn of(m: &Lifter, flags: Flags) -> Self {
        let ones = m.count_ones(m.resize(flags.value, 8));
        Self {
            carry: Some(flags.carry),
            parity: Some(m.not(m.bit(ones, 0))),
            zero: Some(flags.zero),
            sign: Some(flags.negative),
            overflow: Some(flags.overflow),
        }
    }

    /// After a bitwise operation with this result.
    pub fn of_logic(m: &Lifter, value: Term) -> Self {
        Self::of(m, m.flags_of(value))
    }

    /// As the value of `eflags`.
    pub fn packed(self, m: &Lifter) -> Term {
        let bit = |flag: Option<Term>| flag.unwrap_or_else(|| m.undefined(1));
        let gap = |below: u32, above: u32| m.constant(0, above - below - 1);
        m.concat(&[
            bit(self.carry),
            gap(CARRY, PARITY),
            bit(self.parity),
            gap(PARITY, ZERO),
            bit(self.zero),
            bit(self.sign),
            gap(SIGN, OVERFLOW),
            bit(self.overflow),
            gap(OVERFLOW, 32),
        ])
    }

    /// APX's `_NF` forms leave the flags alone.
    pub fn write(self, m: &Lifter) {
        if !m.name.contains("_NF") {
            m.set_named("eflags", self.packed(m));
        }
    }
}

pub fn flag(m: &Lifter, place: u32) -> Term {
    m.bit(m.named("eflags"), place)
}

/// Whether the condition in an operand holds. Conditions come in pairs of opposites.
pub fn condition(m: &Lifter, index: usize) -> Option<Term> {
    let (code, flags) = (m.unsigned_field(index, 4, 1)?, m.named("eflags"));
    let flag = |place| m.bit(flags, place);
    let less = || m.xor(flag(SIGN), flag(OVERFLOW));
    let test = match code >> 1 {
        0 => flag(OVERFLOW),
        1 => flag(CARRY),
        2 => flag(ZERO),
        3 => m.or(flag(CARRY), flag(ZERO)),
        4 => flag(SIGN),
        5 => flag(PARITY),
        6 => less(),
        7 => m.or(less(), flag(ZERO)),
        _ => return None,
    };
    Some(m.is(test, code & 1 == 0))
}
