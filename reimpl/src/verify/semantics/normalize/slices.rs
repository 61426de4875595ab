//! Terms that only move bits: slices, concatenations, extensions and shifts by a constant.

use crate::verify::semantics::number::Number;
use crate::verify::semantics::term::{List, Op, Term, Terms, deeper};

impl Terms {
    /// The term that a slice is taken from and its lowest bit, or the term itself and 0.
    pub fn unsliced(&self, term: Term) -> (Term, u32) {
        match self.op(term) {
            Op::Slice(low) => (self.argument(term), low),
            _ => (term, 0),
        }
    }

    /// Bits past the end of `term` are undefined.
    pub fn slice(&self, term: Term, low: u32, bits: u32) -> Term {
        let all = self.bits(term);
        if (low, bits) == (0, all) {
            return term;
        }
        if low >= all || bits == 0 {
            return self.undefined(bits);
        }
        if low + bits > all {
            let present = self.slice(term, low, all - low);
            return self.concat(&[present, self.undefined(low + bits - all)]);
        }
        match self.op(term) {
            op @ (Op::Undefined | Op::Forgotten) => self.leaf(op, bits),
            Op::Constant(value) => self.constant(value >> low.min(63), bits),
            Op::Slice(inner) => self.slice(self.argument(term), inner + low, bits),
            Op::Repeat => self.repeat(self.argument(term), bits),
            Op::Residue => self.residue(self.slice(self.argument(term), low, bits)),
            Op::Not => self.not(self.slice(self.argument(term), low, bits)),
            Op::Concat => {
                let mut pieces = List::new();
                for (start, part) in self.parts(term).take_while(|it| it.0 < low + bits) {
                    let (from, end) = (start.max(low), (start + self.bits(part)).min(low + bits));
                    if from < end {
                        pieces.push(self.slice(part, from - start, end - from));
                    }
                }
                self.concat(&pieces)
            }
            _ => match self.narrow(term, (low + bits).next_power_of_two().max(8)) {
                Some(narrow) => self.slice(narrow, low, bits),
                None => self.intern(Op::Slice(low), &[term], bits),
            },
        }
    }

    /// The same operation on fewer bits, where its low bits depend only on those of its arguments.
    /// Only a few widths are used, or each slice would copy all of a long computation.
    fn narrow(&self, term: Term, bits: u32) -> Option<Term> {
        let op = self.op(term);
        let whole = match op {
            _ if bits >= self.bits(term) || bits > 64 => return None,
            Op::Sum(_) | Op::Scale(_) | Op::Multiply | Op::And | Op::Or | Op::Xor => None,
            Op::Choose => Some(0),
            Op::ShiftLeft => Some(1),
            _ => return None,
        };
        if let Some(&known) = self.narrowed.borrow().get(&(term, bits)) {
            return Some(known);
        }
        let mut arguments = self.arguments(term);
        for (_, argument) in (arguments.iter_mut().enumerate()).filter(|it| Some(it.0) != whole) {
            *argument = deeper(|| self.resize(*argument, bits));
        }
        let narrow = self.build(op, &arguments, bits);
        self.narrowed.borrow_mut().insert((term, bits), narrow);
        Some(narrow)
    }

    /// Cut to its low bits, or padded with undefined ones.
    pub fn resize(&self, term: Term, bits: u32) -> Term {
        self.slice(term, 0, bits)
    }

    pub fn bit(&self, term: Term, place: u32) -> Term {
        self.slice(term, place, 1)
    }

    /// The highest bit.
    pub fn sign(&self, term: Term) -> Term {
        self.bit(term, self.bits(term).saturating_sub(1))
    }

    /// A narrower width cuts it.
    pub fn zero_extend(&self, term: Term, bits: u32) -> Term {
        match bits.checked_sub(self.bits(term)) {
            Some(more @ 1..) => self.concat(&[term, self.constant(0, more)]),
            _ => self.resize(term, bits),
        }
    }

    pub fn sign_extend(&self, term: Term, bits: u32) -> Term {
        match bits.checked_sub(self.bits(term)) {
            Some(more @ 1..) => self.concat(&[term, self.repeat(self.sign(term), more)]),
            _ => self.resize(term, bits),
        }
    }

    pub fn extend(&self, signed: bool, term: Term, bits: u32) -> Term {
        match signed {
            true => self.sign_extend(term, bits),
            false => self.zero_extend(term, bits),
        }
    }

    pub fn repeat(&self, bit: Term, bits: u32) -> Term {
        match self.op(bit) {
            _ if bits == 1 => bit,
            Op::Constant(value) => self.constant(value, bits),
            op @ (Op::Undefined | Op::Forgotten) => self.leaf(op, bits),
            _ => self.intern(Op::Repeat, &[bit], bits),
        }
    }

    /// Each argument of a concatenation with its lowest bit, or the term itself.
    pub fn parts(&self, term: Term) -> impl Iterator<Item = (u32, Term)> {
        let is_joined = self.op(term) == Op::Concat;
        let (mut place, mut next) = (0, 0);
        std::iter::from_fn(move || {
            let part = match is_joined {
                true => self.nth_argument(term, place)?,
                false => (place == 0).then_some(term)?,
            };
            let low = next;
            (place, next) = (place + 1, low + self.bits(part));
            Some((low, part))
        })
    }

    pub fn concat(&self, parts: &[Term]) -> Term {
        if let &[only] = parts {
            return only;
        }
        let (mut joined, mut bits) = (List::new(), 0);
        for (_, mut part) in parts.iter().flat_map(|&part| self.parts(part)) {
            if self.bits(part) == 0 {
                continue;
            }
            bits += self.bits(part);
            if self.as_constant(part).is_some() {
                self.push_constant(&mut joined, part);
                continue;
            }
            while let Some(merged) = joined.last().and_then(|&last| self.merged(last, part)) {
                joined.pop();
                part = merged;
            }
            joined.push(part);
        }
        match joined[..] {
            [] => self.undefined(0),
            [only] => only,
            _ => self.intern(Op::Concat, &joined, bits),
        }
    }

    /// Joins a constant with those that `joined` ends in.
    fn push_constant(&self, joined: &mut List, constant: Term) {
        let number = |term| Some(Number::new(self.as_constant(term)?.into(), self.bits(term)));
        let mut run = None;
        while let Some(low) = joined.last().and_then(|&last| number(last)) {
            joined.pop();
            run = run
                .or_else(|| number(constant))
                .map(|high| low.below(&high));
        }
        match run {
            Some(run) => joined.extend(self.parts(self.number(&run)).map(|part| part.1)),
            None => joined.push(constant),
        }
    }

    /// Two neighbours as one term, if they are of one piece.
    fn merged(&self, low: Term, high: Term) -> Option<Term> {
        let bits = self.bits(low) + self.bits(high);
        let repeated = |term| match self.op(term) {
            Op::Repeat => self.argument(term),
            _ => term,
        };
        match (self.op(low), self.op(high)) {
            (op @ Op::Undefined, Op::Undefined) | (op @ Op::Forgotten, Op::Forgotten) => {
                Some(self.leaf(op, bits))
            }
            (Op::Constant(_) | Op::Undefined | Op::Forgotten, _) => None,
            (Op::Not, Op::Not) | (Op::Residue, Op::Residue) => {
                let inner = self.merged(self.argument(low), self.argument(high))?;
                Some(self.build(self.op(low), &[inner], bits))
            }
            _ if repeated(low) == repeated(high) && self.bits(repeated(low)) == 1 => {
                Some(self.repeat(repeated(low), bits))
            }
            (_, Op::Slice(start)) => {
                let (whole, from) = (self.argument(high), start.checked_sub(self.bits(low))?);
                (self.slice(whole, from, self.bits(low)) == low)
                    .then(|| self.slice(whole, from, bits))
                    .filter(|&merged| self.op(merged) != Op::Concat)
            }
            _ => None,
        }
    }

    /// `term` with `value` in place of its bits from `low` up.
    pub fn insert(&self, term: Term, low: u32, value: Term) -> Term {
        let (bits, end) = (self.bits(term), low + self.bits(value));
        if (low, end) == (0, bits) {
            return value;
        }
        if low == 0 && end < bits {
            return self.concat(&[value, self.slice(term, end, bits - end)]);
        }
        let above = self.slice(term, end, bits.saturating_sub(end));
        self.resize(self.concat(&[self.slice(term, 0, low), value, above]), bits)
    }

    pub fn shift_left(&self, term: Term, count: u32) -> Term {
        let bits = self.bits(term);
        let count = count.min(bits);
        self.concat(&[self.constant(0, count), self.slice(term, 0, bits - count)])
    }

    pub fn shift_right(&self, signed: bool, term: Term, count: u32) -> Term {
        let bits = self.bits(term);
        let count = count.min(bits.saturating_sub(signed.into()));
        self.extend(signed, self.slice(term, count, bits - count), bits)
    }

    /// `op` is [`Op::ShiftLeft`] or [`Op::ShiftRight`].
    pub fn shift(&self, op: Op, term: Term, count: Term) -> Term {
        let bits = self.bits(term);
        let constant = self.as_constant(count).map(|value| {
            let count = Number::new(value.into(), self.bits(count));
            count.unsigned().min(bits.into()) as u32
        });
        match (op, constant) {
            (Op::ShiftRight { signed }, Some(count)) => self.shift_right(signed, term, count),
            (_, Some(count)) => self.shift_left(term, count),
            _ if self.as_constant(term) == Some(0) => term,
            _ => self.intern(op, &[term, count], bits),
        }
    }

    pub fn rotate_left(&self, term: Term, count: u32) -> Term {
        let bits = self.bits(term);
        let kept = bits - count % bits.max(1);
        self.concat(&[
            self.slice(term, kept, bits - kept),
            self.slice(term, 0, kept),
        ])
    }

    /// Its groups of `size` bits in the opposite order.
    pub fn reverse(&self, term: Term, size: u32) -> Term {
        let groups = (0..self.bits(term) / size).rev();
        self.concat(&List::from_iter(
            groups.map(|place| self.slice(term, place * size, size)),
        ))
    }

    /// The bits of `ones` where `mask` is set, and those of `zeros` elsewhere. At most 64 bits.
    pub fn select(&self, mask: u64, ones: Term, zeros: Term) -> Term {
        let (bits, mut low, mut parts) = (self.bits(ones).min(64), 0, List::new());
        while low < bits {
            let (run, from) = match mask >> low {
                rest if rest & 1 == 1 => (rest.trailing_ones(), ones),
                rest => (rest.trailing_zeros(), zeros),
            };
            parts.push(self.slice(from, low, run.min(bits - low)));
            low += run;
        }
        self.concat(&parts)
    }

    pub fn residue(&self, term: Term) -> Term {
        let bits = self.bits(term);
        match (self.op(term), self.op(self.unsliced(term).0)) {
            (Op::Constant(0) | Op::Residue | Op::Forgotten, _) => term,
            (Op::Concat, _) => {
                let parts = self.parts(term).map(|(_, part)| self.residue(part));
                self.concat(&parts.collect::<List>())
            }
            // Only these can still turn out to be zero.
            (_, Op::Entry(_) | Op::Variable { .. }) => self.intern(Op::Residue, &[term], bits),
            _ => self.undefined(bits),
        }
    }
}
