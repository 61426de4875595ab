//! Builds terms in a simplified form, so that most equal values are the same term.
//!
//! No rule makes a term more defined than it is. In particular a wild term never cancels against
//! itself, since each of its uses may see other bits.

mod logic;
mod slices;
mod sums;
#[cfg(test)]
pub(super) mod tests;

use smallvec::SmallVec;

use super::eval;
use super::number::Number;
use super::term::{List, Op, Term, Terms, Traits, deeper};

impl Terms {
    pub fn undefined(&self, bits: u32) -> Term {
        self.leaf(Op::Undefined, bits)
    }

    /// With its sign extended to any width.
    pub fn constant(&self, value: i64, bits: u32) -> Term {
        match value {
            ..-1 | 1.. if bits > 64 => self.number(&Number::new(value.into(), bits)),
            _ => self.leaf(Op::Constant(sign_extended(value, bits)), bits),
        }
    }

    pub fn truth(&self, is_true: bool) -> Term {
        self.constant(is_true.into(), 1)
    }

    /// Past 64 bits, it is cut into words up to where all the rest is clear or set.
    pub fn number(&self, number: &Number) -> Term {
        let (mut parts, mut low) = (List::new(), 0);
        while low < number.bits() {
            let rest = number.slice(low, number.bits() - low);
            let is_uniform = rest.is_zero() || rest.not().is_zero();
            let bits = if is_uniform {
                rest.bits()
            } else {
                rest.bits().min(64)
            };
            parts.push(self.constant(rest.word_at(0) as i64, bits));
            low += bits;
        }
        match parts[..] {
            [only] => only,
            _ => self.intern(Op::Concat, &parts, number.bits()),
        }
    }

    pub fn as_constant(&self, term: Term) -> Option<i64> {
        match self.op(term) {
            Op::Constant(value) => Some(value),
            _ => None,
        }
    }

    pub fn as_truth(&self, test: Term) -> Option<bool> {
        self.as_constant(test).map(|bit| bit != 0)
    }

    pub fn is_undefined(&self, term: Term) -> bool {
        self.op(term) == Op::Undefined
    }

    /// A term of any kind, simplified.
    pub fn build(&self, op: Op, arguments: &[Term], bits: u32) -> Term {
        match (op, arguments) {
            (Op::Slice(low), &[a]) => self.slice(a, low, bits),
            (Op::Concat, _) => self.concat(arguments),
            (Op::Repeat, &[a]) => self.repeat(a, bits),
            (Op::Sum(constant), _) => self.sum(arguments, constant, bits),
            (Op::Scale(factor), &[a]) => self.scale(a, factor),
            (Op::Multiply, &[a, b]) => self.multiply(a, b),
            (Op::Not, &[a]) => self.not(a),
            (Op::And | Op::Or | Op::Xor, &[a, b]) => self.bitwise(op, a, b),
            (Op::ShiftLeft | Op::ShiftRight { .. }, &[a, count]) => self.shift(op, a, count),
            (Op::Equal, &[a, b]) => self.equal(a, b),
            (Op::Less { signed }, &[a, b]) => self.less_as(signed, a, b),
            (Op::Choose, &[test, a, b]) => self.choose(test, a, b),
            (Op::Residue, &[a]) => self.residue(a),
            (Op::Unpack, &[a]) if self.op(a) == Op::Pack => self.resize(self.argument(a), bits),
            (Op::Unpack | Op::Pack, &[a]) if self.is_undefined(a) => self.undefined(bits),
            (Op::Either, &[a, b]) if a == b => a,
            (_, &[a]) if op.is_clamp() && (self.op(a) == op || self.as_constant(a) == Some(0)) => a,
            (_, &[a, length, width]) if op.keeps_active() && self.ends_by(a, length, width) => a,
            (Op::Opaque { commuting: 1.., .. }, _) => {
                let mut arguments = List::from_slice(arguments);
                if let Op::Opaque { commuting, .. } = op {
                    sort_commuting(&mut arguments, commuting, |&it| it);
                }
                self.intern(op, &arguments, bits)
            }
            _ => self.folded(op, arguments, bits),
        }
    }

    /// Whether the tail of a vector starts after this many elements of this width, or earlier.
    fn ends_by(&self, vector: Term, length: Term, width: Term) -> bool {
        self.op(vector).keeps_active()
            && matches!(self.arguments(vector)[..], [_, own_length, own_width]
                if own_length == length && self.as_truth(self.below(width, own_width)) == Some(false))
    }

    /// The term as given, or its value if its arguments are constants.
    fn folded(&self, op: Op, arguments: &[Term], bits: u32) -> Term {
        let number = |&it: &Term| Some(Number::new(self.as_constant(it)?.into(), self.bits(it)));
        if arguments.is_empty() || arguments.iter().any(|&it| self.as_constant(it).is_none()) {
            return self.intern(op, arguments, bits);
        }
        let numbers: Option<SmallVec<[Number; 2]>> = arguments.iter().map(number).collect();
        match numbers.and_then(|numbers| eval::apply(op, &numbers, bits)) {
            Some(value) => self.number(&value),
            None => self.intern(op, arguments, bits),
        }
    }

    /// Starts to rebuild terms from their leaves up. `replace` sees each part for which `enters`
    /// holds, with its new arguments, and `None` leaves it to be built as usual.
    pub fn rewriter<E, R>(&self, enters: E, replace: R) -> Rewriter<'_, E, R>
    where
        E: Fn(Term, Traits) -> bool,
        R: FnMut(Term, &[Term]) -> Option<Term>,
    {
        let number = &mut self.rewritten.borrow_mut().0;
        *number += 1;
        Rewriter {
            terms: self,
            number: *number,
            enters,
            replace,
        }
    }

    /// What `term` does, applied to other arguments.
    pub fn rebuild(&self, term: Term, arguments: &[Term]) -> Term {
        match arguments.is_empty() || arguments.iter().eq(&self.arguments(term)) {
            true => term,
            false => self.build(self.op(term), arguments, self.bits(term)),
        }
    }
}

/// It rebuilds each part once, however many of its terms share that.
pub struct Rewriter<'t, E, R> {
    terms: &'t Terms,
    number: u32,
    enters: E,
    replace: R,
}

impl<E: Fn(Term, Traits) -> bool, R: FnMut(Term, &[Term]) -> Option<Term>> Rewriter<'_, E, R> {
    pub fn rewrite(&mut self, term: Term) -> Term {
        let terms = self.terms;
        if !(self.enters)(term, terms.traits(term)) {
            return term;
        }
        match terms.rewritten.borrow().1.get(term.index()) {
            Some(&(number, result)) if number == self.number => return result,
            _ => terms.budget().spend(1),
        }
        let mut arguments = terms.arguments(term);
        if !arguments.is_empty() {
            deeper(|| arguments.iter_mut().for_each(|it| *it = self.rewrite(*it)));
        }
        let replaced = (self.replace)(term, &arguments);
        let result = replaced.unwrap_or_else(|| terms.rebuild(term, &arguments));
        let results = &mut terms.rewritten.borrow_mut().1;
        if results.len() <= term.index() {
            results.resize(2 * term.index() + 1, (0, term));
        }
        results[term.index()] = (self.number, result);
        result
    }
}

/// Orders the items whose places are in the bit set `commuting`.
pub(super) fn sort_commuting<T, K: Ord>(items: &mut [T], commuting: u8, key: impl Fn(&T) -> K) {
    let count = items.len().min(8);
    let places = || (0..count).filter(move |place| commuting >> place & 1 == 1);
    for one in places() {
        for other in places().filter(|&other| other > one) {
            if key(&items[other]) < key(&items[one]) {
                items.swap(one, other);
            }
        }
    }
}

pub fn sign_extended(value: i64, bits: u32) -> i64 {
    match bits {
        0 => 0,
        1..64 => value << (64 - bits) >> (64 - bits),
        _ => value,
    }
}
