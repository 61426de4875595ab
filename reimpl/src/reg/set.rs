//! A set of physical registers.

use std::fmt;
use std::hash::{Hash, Hasher};

use fixedbitset::FixedBitSet;
use serde::Deserialize;

use super::PhysReg;

/// Grows as needed, and iterates in register-number order.
#[derive(Clone, Default, Deserialize)]
#[serde(from = "Vec<PhysReg>")]
pub struct RegSet(FixedBitSet);

impl RegSet {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn contains(&self, reg: PhysReg) -> bool {
        self.0.contains(reg.index())
    }

    pub fn insert(&mut self, reg: PhysReg) {
        self.0.grow_and_insert(reg.index());
    }

    pub fn remove(&mut self, reg: PhysReg) {
        if self.contains(reg) {
            self.0.remove(reg.index());
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = PhysReg> + '_ {
        self.0.ones().map(|index| PhysReg(index as u16))
    }

    pub fn len(&self) -> usize {
        self.0.count_ones(..)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_clear()
    }

    pub fn is_subset(&self, other: &Self) -> bool {
        self.0.is_subset(&other.0)
    }

    pub fn union_with(&mut self, other: &Self) {
        self.0.union_with(&other.0);
    }

    pub fn intersect_with(&mut self, other: &Self) {
        self.0.intersect_with(&other.0);
    }

    pub fn subtract(&mut self, other: &Self) {
        self.0.difference_with(&other.0);
    }

    pub fn difference(&self, other: &Self) -> Self {
        let mut rest = self.clone();
        rest.subtract(other);
        rest
    }
}

// The bit sets' own comparison would tell equal sets of different capacity apart.
impl PartialEq for RegSet {
    fn eq(&self, other: &Self) -> bool {
        self.is_subset(other) && other.is_subset(self)
    }
}

impl Eq for RegSet {}

impl Hash for RegSet {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let blocks = self.0.as_slice();
        let used = blocks.iter().rposition(|&block| block != 0);
        blocks[..used.map_or(0, |last| last + 1)].hash(state);
    }
}

impl fmt::Debug for RegSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.0.ones()).finish()
    }
}

impl Extend<PhysReg> for RegSet {
    fn extend<I: IntoIterator<Item = PhysReg>>(&mut self, regs: I) {
        regs.into_iter().for_each(|reg| self.insert(reg));
    }
}

impl FromIterator<PhysReg> for RegSet {
    fn from_iter<I: IntoIterator<Item = PhysReg>>(regs: I) -> Self {
        let mut set = Self::new();
        set.extend(regs);
        set
    }
}

impl From<Vec<PhysReg>> for RegSet {
    fn from(regs: Vec<PhysReg>) -> Self {
        regs.into_iter().collect()
    }
}
