//! The bytes that an access touches, wherever they lie.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::verify::semantics::{Access, Term, Terms};

/// Regions are filed under each line of this many bytes that they touch.
const LINE: i64 = 64;

/// Bytes from one base. An opaque operation stands for all that it touches, and has none.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Region {
    pub base: Term,
    pub start: i64,
    pub count: u32,
    /// What its address is known, or needed, to be a multiple of.
    pub alignment: u32,
    pub is_constant: bool,
    is_masked: bool,
    is_non_temporal: bool,
}

impl Region {
    pub fn new(terms: &Terms, access: &Access, key: Term) -> Self {
        let (base, start) = terms.unoffset(key);
        Self {
            base,
            start,
            count: access.extent.count(),
            alignment: access.alignment,
            is_constant: false,
            is_masked: access.is_masked,
            is_non_temporal: access.is_non_temporal,
        }
    }

    pub fn bytes(&self) -> Range<i64> {
        self.start..self.start.saturating_add(self.count.into())
    }

    pub fn lines(&self) -> impl Iterator<Item = (Term, i64)> {
        let [first, last] = [self.start, self.bytes().end].map(|it| it.div_euclid(LINE));
        (first..=last).map(|line| (self.base, line))
    }

    pub fn first_line(&self) -> (Term, i64) {
        (self.base, self.start.div_euclid(LINE))
    }

    pub fn has(&self, other: &Self) -> bool {
        self.base == other.base
            && self.start <= other.start
            && other.bytes().end <= self.bytes().end
    }

    /// Whether an access to `other` cannot fault where one to this does not, and is ordered alike.
    pub fn covers(&self, other: &Self) -> bool {
        let offset = other.start.wrapping_sub(self.start);
        self.has(other)
            && other.alignment <= self.alignment.min(1 << offset.trailing_zeros().min(16))
            && (other.is_masked || !self.is_masked)
            && other.is_non_temporal == self.is_non_temporal
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        let has = |one: &Self, start| one.start == start || one.bytes().contains(&start);
        self.base == other.base && (has(self, other.start) || has(other, self.start))
    }
}

/// Memory that may be read anywhere in the function.
#[derive(Clone, Default)]
pub struct Readable(FxHashMap<(Term, i64), SmallVec<[Region; 1]>>);

impl Readable {
    /// Returns whether any was new.
    pub fn extend(&mut self, regions: impl IntoIterator<Item = Region>) -> bool {
        let mut has_grown = false;
        for region in regions {
            for line in region.lines() {
                let known = self.0.entry(line).or_default();
                if !known.contains(&region) {
                    known.push(region);
                    has_grown = true;
                }
            }
        }
        has_grown
    }

    pub fn has(&self, wanted: &Region) -> bool {
        let mut known = self.0.get(&wanted.first_line()).into_iter().flatten();
        known.any(|it| it.covers(wanted) && (it.is_constant || !wanted.is_constant))
    }
}

/// For two runs of bytes, each as a base, an offset and a count, which is 0 if that is not known.
pub fn are_disjoint(runs: [((Term, i64), u32); 2]) -> bool {
    let [
        ((base, start), count),
        ((other_base, other_start), other_count),
    ] = runs;
    let distance = other_start.wrapping_sub(start);
    base == other_base
        && count.min(other_count) > 0
        && (distance >= count.into() || distance <= -i64::from(other_count))
}
