//! Which bits of a value lie in which bytes of memory.

use std::ops::Range;

use super::{Access, Extent, List, Op, Scope, Term};

impl Scope<'_> {
    pub fn is_little_endian(&self) -> bool {
        self.signature.target.triple.is_little_endian()
    }

    /// What a load of the bytes `wanted` gets of a `value` that lies in `held`. Any other byte is garbage.
    pub fn bytes_of(&self, value: Term, held: Range<i64>, wanted: Range<i64>, bits: u32) -> Term {
        let terms = self.terms;
        let low = 8 * match self.is_little_endian() {
            true => wanted.start - held.start,
            false => held.end - wanted.end,
        };
        let padded = terms.concat(&[terms.undefined((-low).max(0) as u32), value]);
        terms.slice(padded, low.max(0) as u32, bits)
    }

    /// A store as two of half its size, each with its address and its value.
    pub fn halves(&self, access: &Access, [address, value]: [Term; 2]) -> [(Access, [Term; 2]); 2] {
        let (terms, count, bits) = (self.terms, access.extent.count() / 2, access.bits / 2);
        [0, i64::from(count)].map(|start| {
            let (mut half, address) = (*access, terms.offset(address, start));
            (half.extent, half.bits) = (Extent::Bytes { address, count }, bits);
            half.alignment = if start == 0 { access.alignment } else { 1 };
            let [all, own] = [0..2 * i64::from(count), start..start + i64::from(count)];
            (half, [address, self.bytes_of(value, all, own, bits)])
        })
    }

    /// What these bytes from `base` hold in a `memory`.
    pub fn content(&self, memory: Term, base: Term, bytes: Range<i64>, bits: u32) -> Term {
        let (terms, count) = (self.terms, bytes.end - bytes.start);
        let arguments = [memory, terms.offset(base, bytes.start)];
        terms.build(Op::Load(count as u32), &arguments, bits)
    }

    /// The same for memory that never changes. It is named word by word, so that loads of any size agree.
    pub fn constant_content(&self, base: Term, bytes: Range<i64>, bits: u32) -> Term {
        let memory = self.terms.constant(0, 64);
        if i64::from(bits) != 8 * (bytes.end - bytes.start) {
            return self.content(memory, base, bytes, bits);
        }
        let first = bytes.start & !7;
        let word = |start: i64| self.content(memory, base, start..start.wrapping_add(8), 64);
        let mut words: List = (first..bytes.end).step_by(8).map(word).collect();
        if !self.is_little_endian() {
            words.reverse();
        }
        let end = first.saturating_add(8 * words.len() as i64);
        self.bytes_of(self.terms.concat(&words), first..end, bytes, bits)
    }
}
