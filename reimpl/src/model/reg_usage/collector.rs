//! The registers that one function clobbers.

use crate::analysis::convention::call_mask;
use crate::dialect::SavedFrom;
use crate::mir::Operand;
use crate::model::View;
use crate::model::csr::{Saves, keeps_r0, skips_saves};
use crate::model::writes::{Write, Writes};
use crate::reg::{PhysReg, RegMask, RegSet};
use crate::target::{Arch, Tables};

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
            || quirks.block_address_is_use && has_block_address(view)
    }

    /// What the entry is, or would be if the function had one.
    pub fn of(view: View<'a>) -> Self {
        let tables = &*view.target.tables;
        let writes = Writes::of(view, |_, _| true);
        let mut saved = saved(view, &writes);
        let mut clobbered: RegSet = tables.regs().filter(|&reg| writes.is_masked(reg)).collect();
        for reg in writes.defined.difference(&saved).iter() {
            clobbered.extend(with_aliases(tables, reg));
        }
        saved.union_with(&kept_by_convention(view).unwrap_or_default());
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
        let spreads = |def| !self.saved.contains(def) && (def == reg || tables.overlaps(def, reg));
        let write = (self.writes.find_def(spreads)).or_else(|| self.writes.find_mask(reg));
        match (write, veneer_register(self.view)) {
            (Some(write), _) => Reason::Written(write),
            (None, veneer) => Reason::Veneer(veneer.unwrap_or(reg)),
        }
    }
}

/// An operand can take an address that the IR does not.
fn has_block_address(view: View) -> bool {
    let mut operands = view.function.instrs().flat_map(|instr| &instr.operands);
    view.ir_function().has_block_address
        || operands.any(
            |operand| matches!(operand, Operand::Other(text) if text.contains("blockaddress(")),
        )
}

fn with_aliases(tables: &Tables, reg: PhysReg) -> impl Iterator<Item = PhysReg> {
    tables.aliases(reg).iter().copied().chain([reg])
}

fn has_arm_adjustments(view: View) -> bool {
    view.target.triple.arch == Arch::Arm && view.target.dialect.reg_usage.arm_adjustments
}

fn veneer_register(view: View) -> Option<PhysReg> {
    has_arm_adjustments(view).then(|| view.target.tables.reg("r12"))?
}

fn saved(view: View, writes: &Writes) -> RegSet {
    match view.target.dialect.reg_usage.saved_from {
        SavedFrom::Convention => RegSet::new(),
        SavedFrom::Recomputed => recomputed_saves(view),
        SavedFrom::FrameObjects => recorded_saves(view, writes),
    }
}

/// What the oldest collector adds back after it has spread every def to its aliases.
fn kept_by_convention(view: View) -> Option<RegSet> {
    if view.target.dialect.reg_usage.saved_from != SavedFrom::Convention
        || skips_saves(view.ir_function())
    {
        return None;
    }
    let context = view.context();
    let mask = context.mask(&call_mask(&context, context.convention()))?;
    Some(mask.preserved().clone())
}

fn recomputed_saves(view: View) -> RegSet {
    let (context, tables) = (view.context(), &view.target.tables);
    let saves = Saves::decide(&context);
    let mut saved: RegSet = saves.marked().collect();
    for &reg in saves.list.iter().filter(|&&reg| saves.cause(reg).is_some()) {
        saved.extend(tables.sub_regs(reg).iter().copied());
    }
    let covered = tables
        .classes()
        .filter(|(_, class)| class.covered_by_sub_regs);
    for reg in covered.flat_map(|(_, class)| class.members.iter()) {
        if tables
            .sub_regs(reg)
            .iter()
            .all(|&part| saved.contains(part))
        {
            saved.insert(reg);
        }
    }
    saved
}

fn recorded_saves(view: View, writes: &Writes) -> RegSet {
    let tables = &view.target.tables;
    let mut saved: RegSet = view.function.frame.saved_registers().collect();
    if view.target.triple.arch == Arch::PowerPc && view.in_pipeline() {
        saved.extend(unrecorded_condition_fields(view, writes));
    }
    for reg in saved.clone().iter() {
        saved.extend(tables.sub_regs(reg).iter().copied());
    }
    if has_arm_adjustments(view) && view.in_pipeline() && keeps_r0(&view.context()) {
        saved.extend(tables.reg("r0"));
    }
    saved
}

/// PowerPC saves cr2, cr3 and cr4 in one slot, whose frame object names only the last of them.
fn unrecorded_condition_fields(view: View, writes: &Writes) -> Vec<PhysReg> {
    let (function, tables) = (view.function, &view.target.tables);
    let fields = ["cr2", "cr3", "cr4"].map(|name| tables.reg(name));
    let is_recorded = |field: &_| {
        function
            .frame
            .saved_registers()
            .any(|reg| Some(reg) == *field)
    };
    let earlier = &fields[..fields.iter().rposition(is_recorded).unwrap_or(0)];
    let saves_all = function.properties.flag("callsUnwindInit");
    let earlier = earlier.iter().flatten().copied();
    earlier
        .filter(|&field| saves_all || writes.modifies(field))
        .collect()
}
