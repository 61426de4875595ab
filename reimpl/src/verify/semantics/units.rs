//! Register units that cover whole registers.
//!
//! LLVM gives xmm6 and ymm6 the same units, so its units cannot say that a call keeps one and
//! clobbers the other. Here, a register that only widens another gets one more unit, its remainder.
//!
//! Units are what masks and sets of registers are made of. Where their bits are follows from the
//! lanes in `registers`, so that a step's writes decide which units an instruction changes.

use super::registers::{Lane, Lanes};
use crate::reg::{PhysReg, RegMask};
use crate::target::Tables;

/// One of LLVM's units, under the same number, or a remainder.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Unit(pub u16);

impl Unit {
    pub fn index(self) -> usize {
        self.0.into()
    }
}

#[derive(Debug)]
pub struct Units {
    /// For each register, its own units and then those that only a def of it reaches.
    reach: Vec<Vec<Unit>>,
    own_count: Vec<usize>,
    owners: Vec<PhysReg>,
}

impl Units {
    pub fn new(tables: &Tables) -> Self {
        let regs = || (0..tables.reg_count()).map(|number| PhysReg(number as u16));
        let depth = |reg: &PhysReg| tables.sub_regs(*reg).len();
        let mut smallest_first: Vec<PhysReg> = regs().skip(1).collect();
        smallest_first.sort_by_key(depth);

        let mut owners = vec![PhysReg::NONE; tables.unit_count()];
        for &reg in smallest_first.iter().rev() {
            for unit in tables.units(reg) {
                owners[usize::from(unit.0)] = reg;
            }
        }
        let mut remainders = vec![None; tables.reg_count()];
        for reg in regs().skip(1).filter(|&reg| only_widens(reg, tables)) {
            remainders[usize::from(reg.0)] = Some(Unit(owners.len() as u16));
            owners.push(reg);
        }
        let remainder = |reg: &PhysReg| remainders[usize::from(reg.0)];

        let (mut reach, mut own_count) = (vec![Vec::new()], vec![0]);
        for reg in regs().skip(1) {
            // LLVM lists the sub-registers of similar registers in the same order, which the
            // numbers of their units do not follow.
            let parts = || tables.sub_regs(reg).iter().chain([&reg]);
            let leaves = parts().filter(|part| depth(part) == 0 || **part == reg);
            let mut units: Vec<Unit> = Vec::new();
            for unit in leaves.flat_map(|leaf| tables.units(*leaf)) {
                if !units.contains(&Unit(unit.0)) {
                    units.push(Unit(unit.0));
                }
            }
            units.extend(parts().filter_map(remainder));
            own_count.push(units.len());

            let is_covered = |wider: &&PhysReg| {
                let mut needed = tables.units(**wider).iter();
                needed.all(|unit| tables.units(reg).contains(unit))
            };
            let mut wider: Vec<&PhysReg> = tables.aliases(reg).iter().filter(is_covered).collect();
            wider.retain(|other| !tables.sub_regs(reg).contains(other));
            wider.sort_by_key(|other| depth(other));
            units.extend(wider.into_iter().filter_map(remainder));
            // A write to the low part does not keep the remainders that LLVM names itself.
            for &wider in tables.super_regs(reg) {
                let above = tables.units(wider).iter().map(|unit| Unit(unit.0));
                let above: Vec<Unit> = above.filter(|unit| !units.contains(unit)).collect();
                if above
                    .iter()
                    .all(|unit| is_named_remainder(owners[unit.index()], tables))
                {
                    units.extend(above);
                }
            }
            reach.push(units);
        }
        Self {
            reach,
            own_count,
            owners,
        }
    }

    pub fn count(&self) -> usize {
        self.owners.len()
    }

    /// A register's units. Registers of one class list theirs in corresponding order.
    pub fn of(&self, reg: PhysReg) -> &[Unit] {
        &self.written_by(reg)[..self.own_count[usize::from(reg.0)]]
    }

    /// The units that a def of `reg` ends the life of: its own, then the remainders that LLVM
    /// cannot tell from it, such as the top of rax for eax.
    pub fn written_by(&self, reg: PhysReg) -> &[Unit] {
        &self.reach[usize::from(reg.0)]
    }

    /// The smallest register that holds a unit.
    pub fn owner(&self, unit: Unit) -> PhysReg {
        self.owners[unit.index()]
    }

    /// By whole register, its units with their bits: those of the owner that no part of it has.
    pub(super) fn lanes(&self, lanes: &Lanes, tables: &Tables) -> Vec<Vec<(Unit, Lane)>> {
        let single = |reg: &PhysReg| match *lanes.of(*reg) {
            [lane] => Some((*reg, lane)),
            _ => None,
        };
        let mut found = vec![Vec::new(); tables.reg_count()];
        for (unit, owner) in (0..).map(Unit).zip(&self.owners) {
            // A name for spare bits has no lane.
            let around = || {
                tables
                    .super_regs(*owner)
                    .iter()
                    .filter_map(single)
                    .min_by_key(|it| it.1.bits)
            };
            let Some((reg, mut lane)) = single(owner).or_else(around) else {
                continue;
            };
            let parts = tables.sub_regs(reg).iter().filter_map(single);
            let widest = parts.map(|it| it.1).max_by_key(|part| part.bits);
            if let Some(part) = widest.filter(|part| part.bits < lane.bits) {
                lane.low += if part.low == lane.low { part.bits } else { 0 };
                lane.bits -= part.bits;
            }
            found[lane.whole.index()].push((unit, lane));
        }
        // Two registers may share a unit although neither is part of the other, as PowerPC's ctr and ctr8 do.
        for (reg, lane) in tables.regs().filter_map(|reg| single(&reg)) {
            if reg == lane.whole && found[reg.index()].is_empty() {
                found[reg.index()].extend(self.of(reg).iter().map(|&unit| (unit, lane)));
            }
        }
        found
    }

    pub fn clobbered_by(&self, mask: &RegMask) -> impl Iterator<Item = Unit> {
        let units = (0..self.count()).map(|number| Unit(number as u16));
        units.filter(|unit| !mask.preserves(self.owner(*unit)))
    }
}

/// Whether one sub-register has all of a register's units and all of its other sub-registers.
fn only_widens(reg: PhysReg, tables: &Tables) -> bool {
    let parts = tables.sub_regs(reg);
    parts.iter().any(|&part| {
        tables.sub_regs(part).len() + 1 == parts.len()
            && tables.units(part).len() == tables.units(reg).len()
    })
}

/// The upper parts of AArch64's registers and of PowerPC's vectors, in the LLVMs that have names for them.
fn is_named_remainder(reg: PhysReg, tables: &Tables) -> bool {
    let name = tables.reg_name(reg);
    name.ends_with("_hi") || name.starts_with("fh") || name.starts_with("vfh")
}
