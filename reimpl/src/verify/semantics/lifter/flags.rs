//! The flags of additions and subtractions, spelled so that the usual conditions simplify.

use super::Lifter;
use crate::verify::semantics::term::Term;

/// A result, and one bit for each flag.
#[derive(Clone, Copy)]
pub struct Flags {
    pub value: Term,
    pub negative: Term,
    pub zero: Term,
    /// Of a subtraction, the borrow.
    pub carry: Term,
    pub overflow: Term,
}

impl Lifter<'_> {
    /// Of a result that neither carries nor overflows.
    pub fn flags_of(&self, value: Term) -> Flags {
        Flags {
            value,
            negative: self.sign(value),
            zero: self.is_zero(value),
            carry: self.truth(false),
            overflow: self.truth(false),
        }
    }

    /// `carry` is one bit that is added too.
    pub fn addition(&self, one: Term, other: Term, carry: Option<Term>) -> Flags {
        let bits = self.bits(one);
        let other = self.resize(other, bits);
        let negated = self.as_constant(other).map(|_| self.negate(other));
        if let Some(negated) = negated.filter(|&it| carry.is_none() && it != other) {
            let flags = self.subtraction(one, negated, None);
            return Flags {
                carry: self.not(flags.carry),
                ..flags
            };
        }
        let carried = carry.map(|carry| self.zero_extend(carry, bits));
        let sum = |sum, part| self.add(sum, part);
        let flags = self.flags_of(carried.into_iter().fold(self.add(one, other), sum));
        let [a, b] = [one, other].map(|term| self.sign(term));
        let differ = self.xor(a, b);
        Flags {
            carry: self.or(self.and(a, b), self.and(differ, self.not(flags.negative))),
            overflow: self.and(self.xor(a, flags.negative), self.xor(b, flags.negative)),
            ..flags
        }
    }

    /// `borrow` is one bit that is subtracted too.
    pub fn subtraction(&self, one: Term, other: Term, borrow: Option<Term>) -> Flags {
        let borrowed = borrow.map(|borrow| self.zero_extend(borrow, self.bits(one)));
        let difference = |so_far, part| self.subtract(so_far, part);
        let flags = self.flags_of(
            borrowed
                .into_iter()
                .fold(self.subtract(one, other), difference),
        );
        let is_less = |signed| {
            let less = self.less_as(signed, one, other);
            borrow.map_or(less, |borrow| {
                self.or(less, self.and(borrow, self.equal(one, other)))
            })
        };
        Flags {
            carry: is_less(false),
            overflow: self.xor(flags.negative, is_less(true)),
            ..flags
        }
    }
}
