//! What the integer instructions of ARM and AArch64 share: four flags, and the conditions on them.
//!
//! The flags are the top of a word, as a copy to a general register shows them.

use crate::verify::semantics::{Flags, Lifter, Term, Terms};

pub const ALWAYS: i64 = 14;
const LOWEST: u32 = 28;

#[derive(Clone, Copy)]
pub struct Nzcv {
    pub negative: Term,
    pub zero: Term,
    pub carry: Term,
    pub overflow: Term,
}

impl Nzcv {
    pub fn of_word(t: &Terms, word: Term) -> Self {
        let [overflow, carry, zero, negative] = [0, 1, 2, 3].map(|it| t.bit(word, LOWEST + it));
        Self {
            negative,
            zero,
            carry,
            overflow,
        }
    }

    /// From the four bits of an immediate.
    pub fn of_code(t: &Terms, code: i64) -> Self {
        Self::of_word(t, t.constant(code << LOWEST, 32))
    }

    pub fn of_sum(flags: Flags) -> Self {
        Self {
            negative: flags.negative,
            zero: flags.zero,
            carry: flags.carry,
            overflow: flags.overflow,
        }
    }

    /// These flags if `test` holds.
    pub fn or_else(self, t: &Terms, test: Term, other: Self) -> Self {
        Self {
            negative: t.choose(test, self.negative, other.negative),
            zero: t.choose(test, self.zero, other.zero),
            carry: t.choose(test, self.carry, other.carry),
            overflow: t.choose(test, self.overflow, other.overflow),
        }
    }

    pub fn word(self, t: &Terms) -> Term {
        let below = t.constant(0, LOWEST);
        t.concat(&[below, self.overflow, self.carry, self.zero, self.negative])
    }

    /// Conditions come in pairs of opposites, apart from the last two, which always hold.
    pub fn condition(self, t: &Terms, code: i64) -> Term {
        let no_less = || t.not(t.xor(self.negative, self.overflow));
        let test = match code >> 1 {
            0 => self.zero,
            1 => self.carry,
            2 => self.negative,
            3 => self.overflow,
            4 => t.and(self.carry, t.not(self.zero)),
            5 => no_less(),
            6 => t.and(no_less(), t.not(self.zero)),
            _ => return t.truth(true),
        };
        t.is(test, code & 1 == 0)
    }
}

/// What `csel`, `csinc`, `csinv` and `csneg` make of their second operand.
pub fn alternative(t: &Terms, mnemonic: &str, value: Term) -> Option<Term> {
    Some(match mnemonic {
        "CSEL" => value,
        "CSINC" => t.offset(value, 1),
        "CSINV" => t.not(value),
        "CSNEG" => t.negate(value),
        _ => return None,
    })
}

/// `carry` is the borrow, of a subtraction. The flag is set if nothing was borrowed.
pub fn sum_with_flags(
    m: &Lifter,
    subtracts: bool,
    a: Term,
    b: Term,
    carry: Option<Term>,
) -> (Term, Nzcv) {
    let flags = match subtracts {
        true => m.subtraction(a, b, carry),
        false => m.addition(a, b, carry),
    };
    let carry = m.is(flags.carry, !subtracts);
    (flags.value, Nzcv::of_sum(Flags { carry, ..flags }))
}

/// The capitals of a name, and the form of its operands.
pub fn split(name: &str) -> (&str, &str) {
    let form = name.bytes().position(|letter| letter.is_ascii_lowercase());
    name.split_at(form.unwrap_or(name.len()))
}
