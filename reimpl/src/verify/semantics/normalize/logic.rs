//! Bitwise operations, comparisons and choices.

use smallvec::SmallVec;

use super::sign_extended;
use super::sums::Linear;
use crate::verify::semantics::term::{List, Op, Term, Terms};

/// A mask with more runs of equal bits stays a mask.
const MOST_RUNS: u32 = 4;

impl Terms {
    pub fn not(&self, term: Term) -> Term {
        match self.op(term) {
            Op::Constant(value) => self.constant(!value, self.bits(term)),
            Op::Not => self.argument(term),
            Op::Undefined | Op::Forgotten => term,
            Op::Concat => self.concat(&List::from_iter(self.parts(term).map(|it| self.not(it.1)))),
            _ => self.intern(Op::Not, &[term], self.bits(term)),
        }
    }

    /// `test` if `truth`, and its opposite otherwise.
    pub fn is(&self, test: Term, truth: bool) -> Term {
        if truth { test } else { self.not(test) }
    }

    /// A term without the `Not` around it, and whether there was none.
    pub fn positive(&self, term: Term) -> (Term, bool) {
        match self.op(term) {
            Op::Not => (self.argument(term), false),
            _ => (term, true),
        }
    }

    pub fn and(&self, one: Term, other: Term) -> Term {
        self.bitwise(Op::And, one, other)
    }

    pub fn or(&self, one: Term, other: Term) -> Term {
        self.bitwise(Op::Or, one, other)
    }

    pub fn xor(&self, one: Term, other: Term) -> Term {
        self.bitwise(Op::Xor, one, other)
    }

    pub(super) fn bitwise(&self, op: Op, one: Term, other: Term) -> Term {
        let bits = self.bits(one);
        let other = self.resize(other, bits);
        if let Some(simple) =
            (self.trivial(op, one, other)).or_else(|| self.in_pieces(op, one, other))
        {
            return simple;
        }
        match op {
            // Only one of the two is kept for tests, so that a test and its opposite differ by a `Not`.
            Op::Or if bits == 1 => return self.not(self.and(self.not(one), self.not(other))),
            Op::And if bits == 1 => {
                let mut orders = [[one, other], [other, one]].into_iter();
                if let Some(strict) = orders.find_map(|[a, b]| self.strictly_greater(a, b)) {
                    return strict;
                }
            }
            Op::Xor => {
                let [(one, a), (other, b)] = [one, other].map(|term| self.positive(term));
                if !a || !b {
                    return self.is(self.xor(one, other), a == b);
                }
                let (old, young) = (one.min(other), one.max(other));
                if self.op(young) == Op::Xor && !self.traits(old).is_wild {
                    let inner = self.arguments(young);
                    if let Some(place) = inner.iter().position(|&it| it == old) {
                        return inner[1 - place];
                    }
                }
            }
            _ => {}
        }
        self.folded(op, &[one.min(other), one.max(other)], bits)
    }

    /// Where the result is one of the two, its opposite or a constant.
    fn trivial(&self, op: Op, one: Term, other: Term) -> Option<Term> {
        for (fixed, rest) in [(one, other), (other, one)] {
            match (op, self.op(fixed)) {
                (Op::And, Op::Constant(0)) | (Op::Or, Op::Constant(-1)) => return Some(fixed),
                (Op::Xor, Op::Undefined) => return Some(fixed),
                (Op::Xor, Op::Constant(-1)) => return Some(self.not(rest)),
                (_, Op::Constant(0 | -1)) => return Some(rest),
                _ => {}
            }
        }
        match op {
            _ if one != other => None,
            Op::Xor => (!self.traits(one).is_wild).then(|| self.constant(0, self.bits(one))),
            _ => Some(one),
        }
    }

    /// Cuts both where a part of either ends, if that leaves at most one piece with work to do.
    fn in_pieces(&self, op: Op, one: Term, other: Term) -> Option<Term> {
        let bits = self.bits(one);
        let mut ends = SmallVec::<[u32; 8]>::new();
        let is_cut = |term| matches!(self.op(term), Op::Concat | Op::Constant(_));
        for term in [one, other].into_iter().filter(|&term| is_cut(term)) {
            for (low, part) in self.parts(term) {
                let Some(value) = self.as_constant(part) else {
                    ends.push(low + self.bits(part));
                    continue;
                };
                let edges = (value ^ value >> 1) as u64;
                if edges.count_ones() < MOST_RUNS && op != Op::Xor {
                    let places = (0..63).filter(|place| edges >> place & 1 == 1);
                    ends.extend(places.map(|place| low + place + 1));
                }
                ends.push(low + self.bits(part));
            }
        }
        ends.sort_unstable();
        ends.dedup();
        ends.get(1)?;
        let is_plain = |term, low: u32, end: u32| {
            is_cut(term)
                && matches!(
                    self.op(self.slice(term, low, end - low)),
                    Op::Constant(0 | -1)
                )
        };
        let ranges = || std::iter::once(&0).chain(&ends).zip(&ends);
        let mut busy =
            ranges().filter(|&(&low, &end)| !is_plain(one, low, end) && !is_plain(other, low, end));
        // The one such piece must be all that a narrower operation would have, as under an extension.
        match (busy.next(), busy.next()) {
            (None, _) => {}
            (Some((0, &end)), None) if end < bits => {}
            _ => return None,
        }
        let pieces = ranges().map(|(&low, &end)| {
            let [one, other] = [one, other].map(|term| self.slice(term, low, end - low));
            self.bitwise(op, one, other)
        });
        Some(self.concat(&pieces.collect::<List>()))
    }

    /// "Not less and not equal" is "less" the other way round.
    fn strictly_greater(&self, no_less: Term, unequal: Term) -> Option<Term> {
        let [(less, false), (equal, false)] = [no_less, unequal].map(|it| self.positive(it)) else {
            return None;
        };
        let (Op::Less { signed }, &[a, b]) = (self.op(less), &self.arguments(less)[..]) else {
            return None;
        };
        (!self.traits(less).is_wild && self.equal(a, b) == equal)
            .then(|| self.less_as(signed, b, a))
    }

    pub fn is_zero(&self, term: Term) -> Term {
        self.equal(term, self.constant(0, self.bits(term)))
    }

    pub fn equal(&self, one: Term, other: Term) -> Term {
        let bits = self.bits(one);
        let other = self.resize(other, bits);
        let ordered = |a: Term, b: Term| self.intern(Op::Equal, &[a.min(b), a.max(b)], 1);
        match bits {
            1 => return self.not(self.xor(one, other)),
            65.. => return self.folded(Op::Equal, &[one.min(other), one.max(other)], 1),
            _ => {}
        }
        let mut difference = Linear::default();
        self.gather(&mut difference, one, 1, usize::MAX);
        self.gather(&mut difference, other, -1, usize::MAX);
        difference
            .parts
            .retain(|part| sign_extended(part.1, bits) != 0);
        let mut wanted = std::mem::take(&mut difference.constant).wrapping_neg();
        if (difference.parts.first()).is_some_and(|part| sign_extended(part.1, bits) < 0) {
            (difference.parts.iter_mut()).for_each(|part| part.1 = part.1.wrapping_neg());
            wanted = wanted.wrapping_neg();
        }
        match (&difference.parts[..], sign_extended(wanted, bits)) {
            ([], wanted) => self.truth(wanted == 0),
            (&[(a, 1), (b, -1)], 0) => ordered(a, b),
            (_, wanted) => self.equal_to(self.total(&difference, bits), wanted),
        }
    }

    /// The constant comes second.
    fn equal_to(&self, term: Term, value: i64) -> Term {
        let bits = self.bits(term);
        let constant = self.constant(value, bits);
        match (self.op(term), &self.arguments(term)[..]) {
            (Op::Undefined, _) => return self.undefined(1),
            (op, &[a]) if op.is_clamp() && value == 0 => return self.is_zero(a),
            (Op::Xor, &[a, b]) if value == 0 => return self.equal(a, b),
            (Op::Concat, _) => {
                let (mut open, mut wanted) = (List::new(), List::new());
                for (low, part) in self.parts(term) {
                    let expected = self.slice(constant, low, self.bits(part));
                    // Copies of a sign add nothing, if the constant has them too.
                    let is_implied = self.op(part) == Op::Repeat
                        && low > 0
                        && self.bit(term, low - 1) == self.argument(part)
                        && self.repeat(self.bit(constant, low - 1), self.bits(part)) == expected;
                    match self.as_constant(part) {
                        Some(_) if part != expected => return self.truth(false),
                        None if !is_implied => {
                            open.push(part);
                            wanted.push(expected);
                        }
                        _ => {}
                    }
                }
                if open.len() < self.arguments(term).len() {
                    return self.equal(self.concat(&open), self.concat(&wanted));
                }
            }
            _ => {}
        }
        self.folded(Op::Equal, &[term, constant], 1)
    }

    /// The test whether two terms differ, with both left as they are.
    pub fn differ(&self, pair: [Term; 2]) -> Term {
        self.intern(Op::Not, &[self.intern(Op::Equal, &pair, 1)], 1)
    }

    /// Terms that are constants wherever `test` holds, each with its constant.
    pub fn consequences(&self, test: Term) -> Vec<[Term; 2]> {
        let (positive, truth) = self.positive(test);
        let mut all = vec![[positive, self.truth(truth)]];
        match (self.op(test), &self.arguments(test)[..]) {
            (Op::Equal, &[term, constant]) if self.as_constant(constant).is_some() => {
                let parts = self.parts(term);
                all.extend(
                    parts.map(|(low, part)| [part, self.slice(constant, low, self.bits(part))]),
                );
                if matches!(self.op(term), Op::Sum(_)) {
                    all.push([term, constant].map(|it| self.negate(it)));
                }
            }
            (Op::Equal, &[a, b]) if self.bits(a) <= 64 => {
                // A difference's low bits have a normal form of their own.
                let widths = [8, 16, 32, 64].into_iter().filter(|&it| it < self.bits(a));
                for bits in widths.chain([self.bits(a)]) {
                    let both = [self.subtract(a, b), self.subtract(b, a)];
                    all.extend(both.map(|it| [self.resize(it, bits), self.constant(0, bits)]));
                }
            }
            (Op::And, &[a, b]) => {
                all.extend([a, b].into_iter().flat_map(|it| self.consequences(it)))
            }
            _ => {}
        }
        all
    }

    /// Puts these constants in place of their terms, also where a constant is added to one.
    pub fn settler(&self, constants: &[[Term; 2]]) -> impl FnMut(Term) -> Term {
        let youngest_part = |term| match self.op(term) {
            Op::Sum(_) => self.arguments(term).into_iter().max(),
            _ => Some(self.unsliced(term).0),
        };
        let oldest = constants.iter().filter_map(|it| youngest_part(it[0])).min();
        let replace = move |term, arguments: &[Term]| {
            [term, self.rebuild(term, arguments)]
                .into_iter()
                .find_map(|term| {
                    let (base, offset) = self.unoffset(term);
                    let (whole, low) = self.unsliced(base);
                    let within = |&[known, value]: &[Term; 2]| {
                        let (other, start) = self.unsliced(known);
                        let low = low.checked_sub(start).filter(|_| other == whole)?;
                        (low + self.bits(base) <= self.bits(known))
                            .then(|| self.slice(value, low, self.bits(base)))
                    };
                    Some(self.offset(constants.iter().find_map(within)?, offset))
                })
        };
        let mut rewriter =
            self.rewriter(move |term, _| oldest.is_some_and(|it| term >= it), replace);
        move |term| rewriter.rewrite(term)
    }

    /// Puts the second term of a pair in place of the first. A write of a register's low part is joined with
    /// the rest of the register, and only some of its low bytes may be live.
    pub fn as_promised(&self, term: Term, promises: &[[Term; 2]]) -> Term {
        let mut parts = self.parts(term);
        let lost = parts.find(|it| it.0 >= 8 && self.op(it.1) == Op::Forgotten);
        let live = lost.map_or(self.bits(term), |it| it.0);
        let kept = |&[other, promised]: &[Term; 2]| {
            let bits = self.bits(other).min(live);
            let is_low = || {
                self.op(term) == Op::Concat
                    && (lost.is_some() || bits == self.bits(other))
                    && self.resize(term, bits) == self.resize(other, bits)
            };
            (other == term || is_low()).then(|| self.insert(term, 0, self.resize(promised, bits)))
        };
        promises.iter().find_map(kept).unwrap_or(term)
    }

    /// A value that is one of these two, and so is known only where they agree.
    pub fn either_of(&self, pair: &[Term]) -> Term {
        let garbage = self.undefined(self.bits(pair[0]));
        self.choose(self.equal(pair[0], pair[1]), pair[0], garbage)
    }

    /// With signs.
    pub fn less(&self, one: Term, other: Term) -> Term {
        self.less_as(true, one, other)
    }

    /// Without signs.
    pub fn below(&self, one: Term, other: Term) -> Term {
        self.less_as(false, one, other)
    }

    pub fn less_as(&self, signed: bool, one: Term, other: Term) -> Term {
        let bits = self.bits(one);
        let other = self.resize(other, bits);
        let largest = if signed {
            i64::MAX >> 64u32.saturating_sub(bits).min(63)
        } else {
            -1
        };
        match (self.as_constant(one), self.as_constant(other)) {
            _ if one == other && !self.traits(one).is_wild => self.truth(false),
            (None, None) if self.is_undefined(one) && self.is_undefined(other) => self.undefined(1),
            (None, Some(0)) if signed => self.sign(one),
            (None, Some(0)) => self.truth(false),
            (None, Some(1)) if !signed => self.is_zero(one),
            // A constant comes second.
            (Some(value), None) if bits <= 64 => match value == largest {
                true => self.truth(false),
                false => self.not(self.less_as(signed, other, self.offset(one, 1))),
            },
            _ => self.folded(Op::Less { signed }, &[one, other], 1),
        }
    }

    /// As wide as `otherwise`.
    pub fn choose(&self, test: Term, when_true: Term, otherwise: Term) -> Term {
        let bits = self.bits(otherwise);
        let when_true = self.resize(when_true, bits);
        match self.op(test) {
            _ if when_true == otherwise => otherwise,
            Op::Constant(0) => otherwise,
            Op::Constant(_) => when_true,
            Op::Not => self.choose(self.argument(test), otherwise, when_true),
            _ => {
                // What both have at the top, such as the zeros of an extension, stays outside.
                let [a, b] = [when_true, otherwise].map(|term| self.parts(term).last());
                let shared = a.zip(b).and_then(|(a, b)| {
                    let low = a.0.max(b.0);
                    let [a, b] = [a, b].map(|it| self.slice(it.1, low - it.0, bits - low));
                    (a == b && low >= 8 && low.is_power_of_two()).then_some((low, a))
                });
                match shared {
                    Some((low, top)) => {
                        let [a, b] = [when_true, otherwise].map(|term| self.resize(term, low));
                        self.concat(&[self.choose(test, a, b), top])
                    }
                    None => self.intern(Op::Choose, &[test, when_true, otherwise], bits),
                }
            }
        }
    }
}
