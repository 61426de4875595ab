//! The condition code, kept as a bit for each of its values, in the order of a mask: code 0 is the highest.

use crate::verify::semantics::{Flags, Lifter, Term};

/// From code 0 to code 3.
pub type Outcomes = [Term; 4];

pub fn packed(m: &Lifter, mut outcomes: Outcomes) -> Term {
    outcomes.reverse();
    m.concat(&outcomes)
}

pub fn set_code(m: &Lifter, outcomes: Outcomes) {
    m.set_named("cc", packed(m, outcomes));
}

pub fn compared(m: &Lifter, signed: bool, one: Term, other: Term) -> Outcomes {
    let [less, greater] = [[one, other], [other, one]].map(|[a, b]| m.less_as(signed, a, b));
    [m.equal(one, other), less, greater, m.truth(false)]
}

pub fn sign_of(m: &Lifter, value: Term) -> Outcomes {
    compared(m, true, value, m.constant(0, m.bits(value)))
}

/// The sign of the result, or else an overflow.
pub fn of_signed(m: &Lifter, value: Term, overflow: Term) -> Outcomes {
    let [zero, negative, positive, _] = sign_of(m, value).map(|it| m.and(it, m.not(overflow)));
    [zero, negative, positive, overflow]
}

/// After a subtraction, a carry is the lack of a borrow.
pub fn of_unsigned(m: &Lifter, flags: Flags, is_subtraction: bool) -> Outcomes {
    let carry = m.is(flags.carry, !is_subtraction);
    [0, 1, 2, 3].map(|code| m.and(m.is(flags.zero, code & 1 == 0), m.is(carry, code >= 2)))
}

pub fn of_logic(m: &Lifter, value: Term) -> Outcomes {
    let zero = m.is_zero(value);
    [zero, m.not(zero), m.truth(false), m.truth(false)]
}

/// Whether `mask` accepts the code. Just one bit of a code is set, so a mask and its opposite
/// share a test: of the fewer bits, or of those with code 3, which is often impossible.
pub fn accepts(m: &Lifter, code: Term, mask: i64) -> Term {
    let is_direct = ((mask & 15).count_ones(), !mask & 1) <= (2, 0);
    let places = (0..4).filter(|place| (mask >> place & 1 == 1) == is_direct);
    let any = places.fold(m.truth(false), |any, place| m.or(any, m.bit(code, place)));
    m.is(any, is_direct)
}

/// Of the possible codes in this operand and the accepted ones in the next. LLVM inverts a mask
/// only among the possible codes, so the earlier version promises that no other occurs.
pub fn condition(m: &Lifter, index: usize) -> Option<Term> {
    let [possible, mask] = [index, index + 1].map(|index| m.unsigned_field(index, 4, 1));
    let test = accepts(m, m.named("cc"), mask?);
    let (widest, truth) = m.positive(accepts(m, m.named("cc"), mask? | !possible?));
    Some(match m.is_earlier() {
        true => m.is(m.either(m.is(test, truth), widest), truth),
        false => test,
    })
}
