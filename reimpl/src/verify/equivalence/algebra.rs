//! Builds terms in a simplified form.
//!
//! The two versions are cut into segments at the same places, but one may compute in a segment what
//! the other brings into it. So a simplification must not hide structure that the other version
//! still shows: sums are not flattened, and adding a register that holds 0 stays an addition.

use super::term::{Kind, List, Term, Terms};

impl Terms {
    pub fn undefined(&self, bits: u32) -> Term {
        self.leaf(Kind::Undefined, bits)
    }

    pub fn constant(&self, value: i64, bits: u32) -> Term {
        self.leaf(Kind::Constant(sign_extended(value, bits)), bits)
    }

    pub fn as_constant(&self, term: Term) -> Option<i64> {
        match self.kind(term) {
            Kind::Constant(value) => Some(value),
            _ => None,
        }
    }

    /// The outcome of a test that is a constant, or that compares two.
    pub fn as_truth(&self, test: Term) -> Option<bool> {
        match (self.kind(test), &self.arguments(test)[..]) {
            (Kind::Constant(bit), _) => Some(bit != 0),
            (Kind::Equal, &[one, other]) => {
                Some(self.as_constant(one)? == self.as_constant(other)?)
            }
            _ => None,
        }
    }

    /// A term of any kind, simplified.
    pub fn build(&self, kind: Kind, arguments: &[Term], bits: u32) -> Term {
        let constant = |index: usize| self.as_constant(arguments[index]);
        let folded = match kind {
            Kind::Slice(low) => return self.slice(arguments[0], low, bits),
            Kind::Concat => return self.concat(arguments),
            Kind::Offset(amount) => return self.offset(arguments[0], amount),
            Kind::Add => return self.add(arguments[0], arguments[1]),
            Kind::Residue => return self.residue(arguments[0]),
            Kind::Unpack if self.kind(arguments[0]) == Kind::Pack => {
                return self.resize(self.argument(arguments[0]), bits);
            }
            Kind::Unpack | Kind::Pack if self.kind(arguments[0]) == Kind::Undefined => {
                return self.undefined(bits);
            }
            Kind::Scale(factor) => constant(0).map(|value| value.wrapping_mul(factor)),
            Kind::SignExtend if bits <= self.bits(arguments[0]) => {
                return self.resize(arguments[0], bits);
            }
            Kind::SignExtend => constant(0),
            Kind::Masked => (|| Some(constant(0)? & constant(1)? | constant(2)?))(),
            _ => None,
        };
        match folded {
            Some(value) => self.constant(value, bits),
            None => self.intern(kind, arguments, bits),
        }
    }

    /// The term that a slice is taken from and its lowest bit, or the term itself and 0.
    pub fn unsliced(&self, term: Term) -> (Term, u32) {
        match self.kind(term) {
            Kind::Slice(low) => (self.argument(term), low),
            _ => (term, 0),
        }
    }

    /// Bits past the end of `term` are undefined.
    pub fn slice(&self, term: Term, low: u32, bits: u32) -> Term {
        let node = self.node(term);
        if (low, bits) == (0, node.bits) {
            return term;
        }
        if low >= node.bits || bits == 0 {
            return self.undefined(bits);
        }
        if low + bits > node.bits {
            let present = self.slice(term, low, node.bits - low);
            return self.concat(&[present, self.undefined(low + bits - node.bits)]);
        }
        match node.kind {
            Kind::Undefined => self.undefined(bits),
            Kind::Constant(value) => self.constant(value >> low.min(63), bits),
            Kind::Slice(inner) => self.slice(self.argument(term), inner + low, bits),
            Kind::Offset(amount) if low == 0 => {
                self.offset(self.slice(self.argument(term), 0, bits), amount)
            }
            Kind::SignExtend if low + bits <= self.bits(self.argument(term)) => {
                self.slice(self.argument(term), low, bits)
            }
            Kind::Residue => self.residue(self.slice(self.argument(term), low, bits)),
            Kind::Concat => {
                let pieces = self.parts(term).filter_map(|(start, part)| {
                    let end = (start + self.bits(part)).min(low + bits);
                    let from = start.max(low);
                    (from < end).then(|| self.slice(part, from - start, end - from))
                });
                self.concat(&pieces.collect::<List>())
            }
            _ => self.intern(Kind::Slice(low), &[term], bits),
        }
    }

    /// Cut to its low bits, or padded with undefined ones.
    pub fn resize(&self, term: Term, bits: u32) -> Term {
        self.slice(term, 0, bits)
    }

    pub fn zero_extend(&self, term: Term, bits: u32) -> Term {
        match bits.checked_sub(self.bits(term)) {
            Some(more) => self.concat(&[term, self.constant(0, more)]),
            None => self.resize(term, bits),
        }
    }

    pub fn sign_extend(&self, term: Term, bits: u32) -> Term {
        self.build(Kind::SignExtend, &[term], bits)
    }

    /// Each argument of a concatenation with its lowest bit, or the term itself.
    pub fn parts(&self, term: Term) -> impl Iterator<Item = (u32, Term)> {
        let parts = match self.kind(term) {
            Kind::Concat => self.arguments(term),
            _ => List::from_slice(&[term]),
        };
        parts.into_iter().scan(0, |next, part| {
            Some((std::mem::replace(next, *next + self.bits(part)), part))
        })
    }

    pub fn concat(&self, parts: &[Term]) -> Term {
        let (mut joined, mut bits) = (List::new(), 0);
        for (_, part) in parts.iter().flat_map(|&part| self.parts(part)) {
            let width = self.bits(part);
            bits += width;
            match joined.last().and_then(|&last| self.merged(last, part)) {
                _ if width == 0 => {}
                Some(merged) => *joined.last_mut().expect("it was merged with") = merged,
                None => joined.push(part),
            }
        }
        match joined[..] {
            [] => self.undefined(0),
            [only] => only,
            _ => self.intern(Kind::Concat, &joined, bits),
        }
    }

    /// Two neighbours as one term, if they are of one piece.
    fn merged(&self, low: Term, high: Term) -> Option<Term> {
        let (first, second) = (self.node(low), self.node(high));
        let bits = first.bits + second.bits;
        match (first.kind, second.kind) {
            (Kind::Undefined, Kind::Undefined) => Some(self.undefined(bits)),
            (Kind::Constant(a), Kind::Constant(b)) if b == a >> 63 => Some(self.constant(a, bits)),
            (Kind::Constant(a), Kind::Constant(b)) if bits <= 64 && first.bits < 64 => {
                Some(self.constant(a & !(-1 << first.bits) | b << first.bits, bits))
            }
            (_, Kind::Slice(start)) => {
                let whole = self.argument(high);
                let from = start.checked_sub(first.bits)?;
                let is_neighbour = match first.kind {
                    Kind::Slice(low_start) => low_start == from && self.argument(low) == whole,
                    Kind::Offset(_) => self.slice(whole, from, first.bits) == low,
                    _ => false,
                };
                is_neighbour.then(|| self.slice(whole, from, bits))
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
        let above = self.slice(term, end, bits.saturating_sub(end));
        self.resize(self.concat(&[self.slice(term, 0, low), value, above]), bits)
    }

    pub fn shift_left(&self, term: Term, count: u32) -> Term {
        let bits = self.bits(term);
        let count = count.min(bits);
        self.concat(&[self.constant(0, count), self.slice(term, 0, bits - count)])
    }

    pub fn rotate_left(&self, term: Term, count: u32) -> Term {
        let bits = self.bits(term);
        let kept = bits - count % bits.max(1);
        self.concat(&[
            self.slice(term, kept, bits - kept),
            self.slice(term, 0, kept),
        ])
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

    pub fn offset(&self, term: Term, amount: i64) -> Term {
        let node = self.node(term);
        let amount = sign_extended(amount, node.bits);
        match node.kind {
            _ if amount == 0 => term,
            Kind::Undefined => term,
            Kind::Constant(value) => self.constant(value.wrapping_add(amount), node.bits),
            Kind::Address(area, at) => {
                let moved = sign_extended(at.wrapping_add(amount), node.bits);
                self.leaf(Kind::Address(area, moved), node.bits)
            }
            Kind::Offset(inner) => self.offset(self.argument(term), inner.wrapping_add(amount)),
            Kind::Slice(0) if matches!(self.kind(self.argument(term)), Kind::Address(..)) => {
                self.resize(self.offset(self.argument(term), amount), node.bits)
            }
            _ => self.intern(Kind::Offset(amount), &[term], node.bits),
        }
    }

    /// A term without the immediate that is added to it, and that immediate.
    pub fn unoffset(&self, term: Term) -> (Term, i64) {
        let amount = match self.kind(term) {
            Kind::Offset(amount) | Kind::Address(_, amount) => amount,
            _ => 0,
        };
        (self.offset(term, amount.wrapping_neg()), amount)
    }

    /// In the width of the first.
    pub fn add(&self, one: Term, other: Term) -> Term {
        let bits = self.bits(one);
        let other = self.resize(other, bits);
        match (self.kind(one), self.kind(other)) {
            (Kind::Constant(_) | Kind::Address(..), Kind::Constant(by)) => self.offset(one, by),
            (Kind::Constant(by), Kind::Address(..)) => self.offset(other, by),
            _ => self.intern(Kind::Add, &[one, other], bits),
        }
    }

    pub fn scale(&self, term: Term, factor: i64) -> Term {
        match factor > 0 && factor.count_ones() == 1 {
            true => self.shift_left(term, factor.trailing_zeros()),
            false => self.build(Kind::Scale(factor), &[term], self.bits(term)),
        }
    }

    pub fn residue(&self, term: Term) -> Term {
        let node = self.node(term);
        match node.kind {
            Kind::Constant(0) | Kind::Residue => term,
            Kind::Concat => {
                let parts = self.parts(term).map(|(_, part)| self.residue(part));
                self.concat(&parts.collect::<List>())
            }
            _ if node.is_pending => self.intern(Kind::Residue, &[term], node.bits),
            _ => self.undefined(node.bits),
        }
    }

    /// Rebuilds `term` from its leaves up. `replace` sees each part with its new arguments, unless
    /// the part is the same in every state.
    pub fn rewrite(
        &self,
        term: Term,
        replace: &mut impl FnMut(Kind, &[Term], u32) -> Option<Term>,
    ) -> Term {
        let node = self.node(term);
        if !node.is_open && !node.is_local {
            return term;
        }
        let mut arguments = self.arguments(term);
        for argument in &mut arguments {
            *argument = self.rewrite(*argument, replace);
        }
        replace(node.kind, &arguments, node.bits)
            .unwrap_or_else(|| self.build(node.kind, &arguments, node.bits))
    }
}

fn sign_extended(value: i64, bits: u32) -> i64 {
    match bits {
        0 => 0,
        1..64 => value << (64 - bits) >> (64 - bits),
        _ => value,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::reg::PhysReg;
    use crate::verify::budget::Budget;

    fn symbol(terms: &Terms, number: u16, bits: u32) -> Term {
        terms.leaf(Kind::Initial(PhysReg(number)), bits)
    }

    #[test]
    fn a_value_that_is_split_and_joined_is_itself() {
        let terms = Terms::new(Budget::of(&Default::default()));
        let sum = terms.offset(symbol(&terms, 1, 64), 5);
        let halves = [terms.slice(sum, 0, 32), terms.slice(sum, 32, 32)];
        assert_eq!(terms.concat(&halves), sum);
        assert_ne!(terms.concat(&[halves[1], halves[0]]), sum);
        assert_eq!(terms.rotate_left(terms.rotate_left(sum, 12), 52), sum);
    }

    #[test]
    fn only_neighbouring_bits_are_joined() {
        let terms = Terms::new(Budget::of(&Default::default()));
        let (one, other) = (symbol(&terms, 1, 64), symbol(&terms, 2, 64));
        let [low, high] = [0, 32].map(|low| terms.slice(one, low, 32));
        assert_eq!(terms.concat(&[low, high]), one);
        for stranger in [terms.slice(one, 8, 32), terms.slice(other, 0, 32)] {
            assert_eq!(terms.kind(terms.concat(&[stranger, high])), Kind::Concat);
        }
        assert_eq!(terms.concat(&[terms.undefined(8); 2]), terms.undefined(16));
    }

    #[test]
    fn constants_keep_their_bits() {
        let terms = Terms::new(Budget::of(&Default::default()));
        let low = terms.zero_extend(terms.constant(-1, 32), 64);
        assert_eq!(terms.as_constant(low), Some(0xffff_ffff));
        let inserted = terms.insert(low, 16, terms.constant(0x1234, 16));
        assert_eq!(terms.as_constant(inserted), Some(0x1234_ffff));
        let mixed = terms.select(0xff0, terms.constant(-1, 32), terms.constant(1, 32));
        assert_eq!(terms.as_constant(mixed), Some(0xff1));
        let wide = terms.zero_extend(terms.constant(-1, 128), 256);
        assert_eq!(terms.as_constant(terms.slice(wide, 128, 128)), Some(0));
    }

    #[test]
    fn a_copy_keeps_only_zeros_above_it() {
        let terms = Terms::new(Budget::of(&Default::default()));
        let (zero, other) = (terms.constant(0, 32), symbol(&terms, 1, 32));
        assert_eq!(terms.residue(zero), zero);
        assert_eq!(terms.residue(other), terms.undefined(32));
    }
}
