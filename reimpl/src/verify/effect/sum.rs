//! A constant plus multiples of locations: the form of every address.

use std::ops::{Add, Mul, Sub};

use super::Location;

/// x86 has the longest address: base, index, symbol and segment.
const MAX_TERMS: usize = 4;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sum {
    terms: [Option<(Location, i16)>; MAX_TERMS],
    pub offset: i64,
}

impl Sum {
    pub fn constant(offset: i64) -> Self {
        Self {
            offset,
            ..Self::default()
        }
    }

    pub fn of(location: impl Into<Location>) -> Self {
        let mut sum = Self::default();
        sum.terms[0] = Some((location.into(), 1));
        sum
    }

    /// Each location with its factor. The base of an address comes first.
    pub fn terms(&self) -> impl Iterator<Item = (Location, i64)> {
        let terms = self.terms.into_iter().map_while(|term| term);
        terms.map(|(location, factor)| (location, factor.into()))
    }

    /// The location that it copies, if it does no more than that.
    pub fn as_location(&self) -> Option<Location> {
        match (self.terms, self.offset) {
            ([Some((location, 1)), None, ..], 0) => Some(location),
            _ => None,
        }
    }
}

impl Add for Sum {
    type Output = Self;

    fn add(mut self, other: Self) -> Self {
        let used = self.terms().count();
        debug_assert!(used + other.terms().count() <= MAX_TERMS);
        self.terms[used..].copy_from_slice(&other.terms[..MAX_TERMS - used]);
        self + other.offset
    }
}

impl Add<i64> for Sum {
    type Output = Self;

    fn add(mut self, amount: i64) -> Self {
        self.offset = self.offset.wrapping_add(amount);
        self
    }
}

impl Sub for Sum {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self + other * -1
    }
}

/// A location's factor is an addressing mode's scale, which is small.
impl Mul<i64> for Sum {
    type Output = Self;

    fn mul(mut self, scale: i64) -> Self {
        for (_, factor) in self.terms.iter_mut().flatten() {
            *factor = factor.wrapping_mul(scale as i16);
        }
        self.offset = self.offset.wrapping_mul(scale);
        self
    }
}
