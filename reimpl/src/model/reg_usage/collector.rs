//! Computes the registers that one function clobbers, as `RegUsageInfoCollector` does.

use super::saved;
use crate::dialect::SavedFrom;
use crate::model::View;
use crate::model::writes::{Write, Writes};
use crate::reg::{PhysReg, RegMask, RegSet};
use crate::target::Tables;

pub struct Usage<'a> {
    pub clobbered: RegSet,
    /// With the parts that each brings.
    saved: RegSet,
    writes: Writes<'a>,
    view: View<'a>,
}

/// Why the collector lists a register, or does not.
#[derive(Clone, Copy, Debug)]
pub enum Reason<'a> {
    Written(Write<'a>),
    /// The linker may put code between a call and its callee that overwrites this register.
    Veneer(PhysReg),
    Saved,
    Untouched,
}

impl<'a> Usage<'a> {
    /// `None` for a function that gets no entry.
    pub fn collect(view: View<'a>) -> Option<Self> {
        Self::has_entry(view).then(|| Self::of(view))
    }

    pub fn has_entry(view: View) -> bool {
        let quirks = &view.target.dialect.reg_usage;
        view.ir_function().is_used
            || !quirks.skips_unused_functions
            || quirks.block_address_is_use && view.ir_function().has_block_address
    }

    /// What the entry is, or would be if the function had one.
    pub fn of(view: View<'a>) -> Self {
        let tables = &*view.target.tables;
        let writes = Writes::of(view, |_, _| true);
        let mut saved = saved::with_parts(view, &writes);
        let mut clobbered: RegSet = tables.regs().filter(|&reg| writes.is_masked(reg)).collect();
        for reg in writes
            .defined
            .iter()
            .filter(|&reg| spreads(view, &writes, &saved, reg))
        {
            clobbered.extend(with_aliases(tables, reg));
        }
        saved.union_with(&saved::by_convention(view));
        clobbered.subtract(&saved);
        if let Some(reg) = veneer_register(view) {
            clobbered.extend(with_aliases(tables, reg));
        }
        Self {
            clobbered,
            saved,
            writes,
            view,
        }
    }

    /// The mask that callers get.
    pub fn mask(&self) -> RegMask {
        let target = self.view.target;
        let mut preserved: RegSet = target.tables.regs().collect();
        preserved.subtract(&self.clobbered);
        if target.dialect.reg_usage.mask_keeps_noreg {
            preserved.insert(PhysReg::NONE);
        }
        RegMask::preserving(preserved)
    }

    pub fn reason(&self, reg: PhysReg) -> Reason<'a> {
        let tables = &self.view.target.tables;
        if !self.clobbered.contains(reg) {
            return match self.saved.contains(reg) {
                true => Reason::Saved,
                false => Reason::Untouched,
            };
        }
        let reaches =
            |def| tables.overlaps(def, reg) && spreads(self.view, &self.writes, &self.saved, def);
        let write = (self.writes.find_def(reaches)).or_else(|| self.writes.find_mask(reg));
        match (write, veneer_register(self.view)) {
            (Some(write), _) => Reason::Written(write),
            (None, veneer) => Reason::Veneer(veneer.unwrap_or(reg)),
        }
    }
}

/// Whether a def of the register clobbers its aliases.
fn spreads(view: View, writes: &Writes, saved: &RegSet, reg: PhysReg) -> bool {
    match view.target.dialect.reg_usage.saved_from {
        SavedFrom::Convention => !writes.is_masked(reg),
        _ => !saved.contains(reg),
    }
}

fn with_aliases(tables: &Tables, reg: PhysReg) -> impl Iterator<Item = PhysReg> {
    tables.aliases(reg).iter().copied().chain([reg])
}

fn veneer_register(view: View) -> Option<PhysReg> {
    let name = view.hooks().veneer_register(view.target)?;
    view.target.tables.reg(name)
}
