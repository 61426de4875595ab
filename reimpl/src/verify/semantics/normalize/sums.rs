//! Additions, subtractions and products with constants, as one flat sum.

use smallvec::SmallVec;

use super::sign_extended;
use crate::verify::semantics::term::{List, Op, Term, Terms};

/// A longer sum stays one part of the sums that use it, or a chain of additions would be quadratic.
const LONGEST_FLATTENED: usize = 6;

/// A constant plus multiples of terms that are no sums.
#[derive(Clone, Default)]
pub struct Linear {
    pub parts: SmallVec<[(Term, i64); 4]>,
    pub constant: i64,
}

impl Terms {
    /// Of at most 64 bits.
    pub fn linear(&self, term: Term) -> Linear {
        let mut linear = Linear::default();
        self.gather(&mut linear, term, 1, usize::MAX);
        linear
    }

    pub(super) fn gather(&self, linear: &mut Linear, term: Term, factor: i64, longest: usize) {
        let mut add =
            |value: i64| linear.constant = linear.constant.wrapping_add(value.wrapping_mul(factor));
        match self.op(term) {
            Op::Constant(value) => return add(value),
            Op::Sum(value) => {
                let parts = self.arguments(term);
                add(value);
                if parts.len() > longest {
                    let rest = self.intern(Op::Sum(0), &parts, self.bits(term));
                    return self.gather_part(linear, rest, factor);
                }
                return (parts.iter()).for_each(|&part| match self.op(part) {
                    Op::Sum(_) => self.gather_part(linear, part, factor),
                    _ => self.gather(linear, part, factor, longest),
                });
            }
            Op::Scale(by) => {
                return self.gather_part(linear, self.argument(term), factor.wrapping_mul(by));
            }
            Op::Concat => {
                if let Some((whole, count)) = self.unshifted(term) {
                    return self.gather(linear, whole, factor << count, LONGEST_FLATTENED);
                }
            }
            _ => {}
        }
        self.gather_part(linear, term, factor);
    }

    fn gather_part(&self, linear: &mut Linear, part: Term, factor: i64) {
        let place = linear.parts.partition_point(|other| other.0 < part);
        match linear.parts.get_mut(place) {
            Some(same) if same.0 == part && !self.traits(part).is_wild => {
                same.1 = same.1.wrapping_add(factor)
            }
            _ => linear.parts.insert(place, (part, factor)),
        }
    }

    /// The term and the count, if this is a shift to the left.
    fn unshifted(&self, term: Term) -> Option<(Term, u32)> {
        let &[zeros, rest] = &self.arguments(term)[..] else {
            return None;
        };
        let (whole, low) = self.unsliced(rest);
        (self.as_constant(zeros) == Some(0) && low == 0 && self.bits(whole) >= self.bits(term))
            .then(|| (self.resize(whole, self.bits(term)), self.bits(zeros)))
    }

    /// A shift has no term of its own, and loses bits. So only beside its source can it be told for one.
    fn join_shifts(&self, parts: &mut [(Term, i64)]) {
        let zeros = |term| {
            let lowest = self.parts(term).next().filter(|it| it.1 != term);
            lowest
                .filter(|it| self.as_constant(it.1) == Some(0))
                .map_or(0, |it| self.bits(it.1))
        };
        for place in 0..parts.len() {
            let (shifted, factor) = parts[place];
            let all @ 1.. = zeros(shifted) else { continue };
            let count = |source| all.checked_sub(zeros(source)).filter(|&it| it > 0);
            let is_source = |it: &&mut (Term, i64)| {
                it.1 != 0
                    && !self.traits(it.0).is_wild
                    && count(it.0).is_some_and(|by| self.shift_left(it.0, by) == shifted)
            };
            if let Some(source) = parts.iter_mut().find(is_source) {
                source.1 = source.1.wrapping_add(factor << (all - zeros(source.0)));
                parts[place].1 = 0;
            }
        }
    }

    pub fn total(&self, linear: &Linear, bits: u32) -> Term {
        let (mut parts, mut joined) = (List::new(), linear.parts.clone());
        if joined.len() > 1 {
            self.join_shifts(&mut joined);
        }
        for (part, factor) in joined {
            match sign_extended(factor, bits) {
                0 => {}
                odd if odd & 1 == 1 && self.is_undefined(part) => return part,
                _ if bits == 1 => parts.push(part),
                1 => parts.push(part),
                factor => parts.push(self.intern(Op::Scale(factor), &[part], bits)),
            }
        }
        match (&parts[..], sign_extended(linear.constant, bits)) {
            ([], constant) => self.constant(constant, bits),
            (&[only], 0) => match self.op(only) {
                Op::Scale(factor @ 2..) if factor.count_ones() == 1 => {
                    self.shift_left(self.argument(only), factor.trailing_zeros())
                }
                _ => only,
            },
            (&[only], constant) if self.op(only) == Op::Sum(0) => {
                self.intern(Op::Sum(constant), &self.arguments(only), bits)
            }
            (_, constant) => self.intern(Op::Sum(constant), &parts, bits),
        }
    }

    pub(super) fn sum(&self, parts: &[Term], constant: i64, bits: u32) -> Term {
        if bits > 64 {
            return self.folded(Op::Sum(constant), parts, bits);
        }
        if let &[only] = parts
            && self.is_plain_part(only)
        {
            return self.offset(only, constant);
        }
        let mut linear = Linear {
            constant,
            ..Linear::default()
        };
        for &part in parts {
            self.gather(&mut linear, part, 1, LONGEST_FLATTENED);
        }
        self.total(&linear, bits)
    }

    /// Whether a sum takes it as it is, which is known without gathering.
    fn is_plain_part(&self, term: Term) -> bool {
        self.bits(term) <= 64
            && matches!(
                self.op(term),
                Op::Entry(_) | Op::Address(_) | Op::Variable { .. } | Op::Initial(_) | Op::Load(_)
            )
    }

    pub fn offset(&self, term: Term, amount: i64) -> Term {
        match sign_extended(amount, self.bits(term)) {
            0 => term,
            amount if self.is_plain_part(term) => {
                self.intern(Op::Sum(amount), &[term], self.bits(term))
            }
            _ => self.sum(&[term], amount, self.bits(term)),
        }
    }

    /// A term without the constant that is added to it, and that constant.
    pub fn unoffset(&self, term: Term) -> (Term, i64) {
        match self.op(term) {
            Op::Sum(amount)
                if self.nth_argument(term, 1).is_none()
                    && self.is_plain_part(self.argument(term)) =>
            {
                (self.argument(term), amount)
            }
            Op::Sum(amount) | Op::Constant(amount) => {
                (self.offset(term, amount.wrapping_neg()), amount)
            }
            _ => (term, 0),
        }
    }

    /// In the width of the first, as all operations on two terms are.
    pub fn add(&self, one: Term, other: Term) -> Term {
        let bits = self.bits(one);
        let other = self.resize(other, bits);
        match (self.as_constant(one), self.as_constant(other)) {
            (Some(0), _) => other,
            (_, Some(0)) => one,
            _ if one == other && !self.traits(one).is_wild => self.shift_left(one, 1),
            _ => self.sum(&[one, other], 0, bits),
        }
    }

    pub fn subtract(&self, one: Term, other: Term) -> Term {
        self.add(one, self.negate(self.resize(other, self.bits(one))))
    }

    pub fn negate(&self, term: Term) -> Term {
        self.scale(term, -1)
    }

    pub fn scale(&self, term: Term, factor: i64) -> Term {
        let bits = self.bits(term);
        if factor > 0 && factor.count_ones() == 1 {
            return self.shift_left(term, factor.trailing_zeros());
        }
        if bits > 64 {
            return self.folded(Op::Scale(factor), &[term], bits);
        }
        let mut linear = Linear::default();
        self.gather(&mut linear, term, factor, LONGEST_FLATTENED);
        self.total(&linear, bits)
    }

    pub fn multiply(&self, one: Term, other: Term) -> Term {
        let bits = self.bits(one);
        let other = self.resize(other, bits);
        match (self.as_constant(one), self.as_constant(other)) {
            (Some(factor), _) => self.scale(other, factor),
            (_, Some(factor)) => self.scale(one, factor),
            _ => self.intern(Op::Multiply, &[one.min(other), one.max(other)], bits),
        }
    }

    /// The upper half of the product in twice the width.
    pub fn multiply_high(&self, signed: [bool; 2], one: Term, other: Term) -> Term {
        let bits = self.bits(one);
        let wide = |side: usize, term| self.extend(signed[side], self.resize(term, bits), 2 * bits);
        self.slice(self.multiply(wide(0, one), wide(1, other)), bits, bits)
    }

    pub fn divide(&self, signed: bool, one: Term, other: Term) -> Term {
        let bits = self.bits(one);
        self.build(
            Op::Divide { signed },
            &[one, self.resize(other, bits)],
            bits,
        )
    }

    /// It has the dividend's sign, and is the dividend if the divisor is 0.
    pub fn remainder(&self, signed: bool, one: Term, other: Term) -> Term {
        self.subtract(one, self.multiply(self.divide(signed, one, other), other))
    }

    pub fn count_ones(&self, term: Term) -> Term {
        self.build(Op::CountOnes, &[term], self.bits(term))
    }

    /// The width, for 0.
    pub fn trailing_zeros(&self, term: Term) -> Term {
        self.count_ones(self.and(self.not(term), self.offset(term, -1)))
    }

    pub fn leading_zeros(&self, term: Term) -> Term {
        let counts = (0..self.bits(term).next_power_of_two().ilog2()).map(|step| 1 << step);
        let smeared = counts.fold(term, |so_far, count| {
            self.or(so_far, self.shift_right(false, so_far, count))
        });
        self.count_ones(self.not(smeared))
    }
}
