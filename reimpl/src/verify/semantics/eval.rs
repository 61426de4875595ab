//! The value of a term. This is what each operation means: the simplifications, the solver and the
//! lifted instructions are all tested against it.

use std::cell::RefCell;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::number::Number;
use super::term::{Area, Op, Term, Terms, deeper};

/// `None` for an input, and for an operation that is known by name only.
/// Arithmetic is at most 128 bits wide. The other operations take any width.
pub fn apply(op: Op, arguments: &[Number], bits: u32) -> Option<Number> {
    let number = |value: i128| Number::new(value, bits);
    let truth = |is_true: bool| number(is_true.into());
    let count = || arguments[1].unsigned().min(bits.into()) as u32;
    Some(match (op, arguments) {
        (Op::Constant(value) | Op::Immediate(value), _) => number(value.into()),
        (Op::Slice(low), [a]) => a.slice(low, bits),
        (Op::Concat, _) => (arguments.iter()).fold(Number::default(), |low, high| low.below(high)),
        (Op::Repeat, [a]) => number(a.signed()),
        (Op::Sum(constant), _) => {
            let values = arguments.iter().map(Number::signed);
            number(values.fold(constant.into(), i128::wrapping_add))
        }
        (Op::Scale(factor), [a]) => number(a.signed().wrapping_mul(factor.into())),
        (Op::Multiply, [a, b]) => number(a.signed().wrapping_mul(b.signed())),
        (Op::Divide { signed }, [a, b]) => number(match (signed, b.is_zero()) {
            (true, true) if a.signed() < 0 => 1,
            (_, true) => -1,
            (true, false) => a.signed().wrapping_div(b.signed()),
            (false, false) => (a.unsigned() / b.unsigned()) as i128,
        }),
        (Op::Not, [a]) => a.not(),
        (Op::And, [a, b]) => a.zip(b, |a, b| a & b),
        (Op::Or, [a, b]) => a.zip(b, |a, b| a | b),
        (Op::Xor, [a, b]) => a.zip(b, |a, b| a ^ b),
        (Op::ShiftLeft, [a, _]) => Number::new(0, count()).below(a).slice(0, bits),
        (Op::ShiftRight { signed }, [a, _]) => {
            let fill = -i128::from(signed && a.bit(bits - 1));
            a.below(&number(fill)).slice(count(), bits)
        }
        (Op::CountOnes, [a]) => number(a.count_ones().into()),
        (Op::Equal, [a, b]) => truth(a == b),
        (Op::Less { signed: true }, [a, b]) => truth(a.signed() < b.signed()),
        (Op::Less { signed: false }, [a, b]) => truth(a.unsigned() < b.unsigned()),
        (Op::Choose, [test, a, b]) => if test.bit(0) { a } else { b }.clone(),
        (Op::Either | Op::Residue, [a, ..]) => a.clone(),
        _ => return None,
    })
}

/// Values for terms. An input that is not `given` gets a hash of its name, its arguments and the seed.
pub struct Valuation<'t> {
    terms: &'t Terms,
    seed: u64,
    /// An input is 0, 1 or 2, so that tests for equality hold more often.
    is_small: bool,
    given: FxHashMap<Term, Number>,
    values: RefCell<FxHashMap<Term, Number>>,
    undefined: RefCell<FxHashMap<Term, Number>>,
}

impl<'t> Valuation<'t> {
    pub fn new(terms: &'t Terms, seed: u64) -> Self {
        Self {
            terms,
            seed,
            is_small: false,
            given: FxHashMap::default(),
            values: RefCell::default(),
            undefined: RefCell::default(),
        }
    }

    pub fn with_small_inputs(terms: &'t Terms, seed: u64) -> Self {
        Self {
            is_small: true,
            ..Self::new(terms, seed)
        }
    }

    /// Replaces the values of these inputs.
    pub fn give(&mut self, inputs: impl IntoIterator<Item = (Term, Number)>) {
        self.given.extend(inputs);
        self.values.get_mut().clear();
        self.undefined.get_mut().clear();
    }

    /// Keeps an input at the value that it has now.
    pub fn pin(&mut self, input: Term) {
        self.given.insert(input, self.value(input));
    }

    pub fn given(&self, input: Term) -> Option<&Number> {
        self.given.get(&input)
    }

    pub fn value(&self, term: Term) -> Number {
        if let Some(known) = self
            .values
            .borrow()
            .get(&term)
            .or_else(|| self.given.get(&term))
        {
            return known.clone();
        }
        let terms = self.terms;
        terms.budget().spend(1);
        let (op, bits) = (terms.op(term), terms.bits(term));
        let arguments = terms.arguments(term).into_iter();
        let mut arguments: SmallVec<[Number; 3]> =
            deeper(|| arguments.map(|it| self.value(it)).collect());
        let value = apply(op, &arguments, bits)
            .or_else(|| usual_address(op, bits))
            .unwrap_or_else(|| {
                if let Op::Opaque { commuting, .. } = op {
                    super::normalize::sort_commuting(&mut arguments, commuting, |it| it.word_at(0));
                }
                let hash = FxBuildHasher.hash_one((self.seed, op, arguments));
                match self.is_small {
                    true => Number::new((scrambled(hash) % 3).into(), bits),
                    false => {
                        Number::from_words(bits, |place| scrambled(hash.wrapping_add(place.into())))
                    }
                }
            });
        self.values.borrow_mut().insert(term, value.clone());
        value
    }

    /// A mask that has at least the bits of `term` that rest on an undefined value.
    pub fn undefined(&self, term: Term) -> Number {
        let terms = self.terms;
        let (op, bits) = (terms.op(term), terms.bits(term));
        if !terms.traits(term).is_wild {
            return Number::new(0, bits);
        }
        if let Some(known) = self.undefined.borrow().get(&term) {
            return known.clone();
        }
        let arguments = terms.arguments(term);
        let masks: SmallVec<[Number; 3]> =
            deeper(|| arguments.iter().map(|&it| self.undefined(it)).collect());
        let all = Number::new(-1, bits);
        let mask = match (op, &masks[..]) {
            (Op::Variable { .. }, _) => Number::new(0, bits),
            (_, []) => all,
            (Op::Residue, [a]) if !a.is_zero() || !self.value(arguments[0]).is_zero() => all,
            (Op::Slice(_) | Op::Concat | Op::Repeat, _) => apply(op, &masks, bits).unwrap_or(all),
            (Op::Not, [a]) => a.clone(),
            (Op::And | Op::Or | Op::Xor, [a, b]) => a.zip(b, |a, b| a | b),
            (Op::Choose, [test, a, b]) if test.is_zero() => if self.value(arguments[0]).bit(0) {
                a
            } else {
                b
            }
            .clone(),
            // A carry only goes upwards.
            (Op::Sum(_) | Op::Scale(_) | Op::Multiply, _) => {
                let first = (0..bits).find(|&bit| masks.iter().any(|it| it.bit(bit)));
                Number::from_bits((0..bits).map(|bit| first.is_some_and(|first| first <= bit)))
            }
            _ if masks.iter().all(Number::is_zero) => Number::new(0, bits),
            _ => all,
        };
        self.undefined.borrow_mut().insert(term, mask.clone());
        mask
    }
}

/// Far enough apart that no two objects overlap, and well aligned.
fn usual_address(op: Op, bits: u32) -> Option<Number> {
    let (start, place) = match op {
        Op::Symbol(name) => (0x1000, name.index()),
        Op::Address(Area::Object(id)) => (0x4000, id),
        Op::Address(Area::Outgoing(line)) => (0x5000, line % 0x1000),
        Op::Address(Area::Body(reg)) => (0x6000, reg.0.into()),
        Op::Address(Area::Funclet(block)) => (0x6800, block % 0x80 * 0x10),
        Op::Address(Area::Realigned(site)) => (0x7000, site % 0x80 * 0x10),
        Op::Address(Area::Incoming) => (0x7fff, 0),
        _ => return None,
    };
    Some(Number::new((start + i128::from(place)) << 16, bits))
}

/// The finalizer of SplitMix64, since a fast hash leaves patterns in its low bits.
pub fn scrambled(value: u64) -> u64 {
    let value = value.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let value = (value ^ value >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let value = (value ^ value >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    value ^ value >> 31
}
