//! Physical registers, their units, sets of them, and masks. A unit is LLVM's smallest part of a
//! register: two registers overlap if they share one.

mod set;

use serde::Deserialize;

pub use set::RegSet;

/// A physical register, by LLVM's number, which differs between majors.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Deserialize)]
pub struct PhysReg(pub u16);

impl PhysReg {
    /// `$noreg`.
    pub const NONE: Self = Self(0);

    pub fn index(self) -> usize {
        self.0.into()
    }
}

/// One of LLVM's register units. Two registers overlap when they share one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Deserialize)]
pub struct RegUnit(pub u16);

impl RegUnit {
    pub fn index(self) -> usize {
        self.0.into()
    }
}

/// What a call preserves. A bit speaks of its own register alone, not of that register's aliases.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
pub struct RegMask(RegSet);

impl RegMask {
    pub fn preserving(regs: RegSet) -> Self {
        Self(regs)
    }

    pub fn preserved(&self) -> &RegSet {
        &self.0
    }

    pub fn preserves(&self, reg: PhysReg) -> bool {
        self.0.contains(reg)
    }

    pub fn clobbers(&self, reg: PhysReg) -> bool {
        !self.preserves(reg)
    }
}
