//! Seeded numbers, rich in the values at which arithmetic changes its behaviour.

use std::hash::{DefaultHasher, Hash, Hasher};

use regdiff_reimpl::verify::meanings::{Number, scrambled};

pub struct Random(u64);

impl Random {
    pub fn of(key: impl Hash) -> Self {
        let mut hasher = DefaultHasher::new();
        key.hash(&mut hasher);
        Self(hasher.finish())
    }

    pub fn next(&mut self) -> u64 {
        self.0 = scrambled(self.0);
        self.0
    }

    pub fn below(&mut self, limit: u64) -> u64 {
        self.next() % limit
    }

    pub fn one_in(&mut self, count: u64) -> bool {
        self.below(count) == 0
    }

    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len() as u64) as usize]
    }

    /// Any bits, but often with an edge of one of the usual widths in the lowest.
    pub fn word(&mut self) -> u64 {
        let all = u64::MAX >> (64 - self.pick(&[8, 16, 32, 32, 64, 64]));
        let low = match self.below(10) {
            0 => 0,
            1 => all,
            2 => all / 2,
            3 => all / 2 + 1,
            4 => self.below(66),
            5 => self.below(5).wrapping_neg(),
            6 => 1 << self.below(64),
            _ => return self.next(),
        };
        let any = self.next();
        self.pick(&[0, u64::MAX, any]) & !all | low & all
    }

    pub fn number(&mut self, bits: u32) -> Number {
        Number::from_words(bits, |_| self.word())
    }
}
