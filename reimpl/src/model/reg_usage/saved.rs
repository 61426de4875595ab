//! The registers that the collector counts as handed back, as each version works them out.

use crate::analysis::convention::call_mask;
use crate::dialect::SavedFrom;
use crate::model::View;
use crate::model::csr::{
    Saves, keeps_r0, parks_saves, prologue_list, saves_without_objects, skips_saves,
};
use crate::model::writes::Writes;
use crate::reg::{PhysReg, RegSet};
use crate::target::{Arch, Tables};

/// The saves that are known before any def is spread to its aliases.
pub(super) fn with_parts(view: View, writes: &Writes) -> RegSet {
    let source = view.target.dialect.reg_usage.saved_from;
    let mut saved = match source {
        SavedFrom::Convention => return RegSet::new(),
        SavedFrom::Recomputed => Saves::decide_under_ipra(&view.context()).marked().collect(),
        SavedFrom::FrameObjects => recorded(view, writes),
    };
    let tables = &view.target.tables;
    if !saved.is_empty() {
        // A saved register that the convention does not list brings no parts.
        let mut listed = prologue_list(&view.context()).regs;
        listed.retain(|&reg| saved.contains(reg));
        saved.extend(listed.iter().flat_map(|&reg| tables.sub_regs(reg)).copied());
    }
    if source == SavedFrom::Recomputed {
        add_covered(&mut saved, tables);
    }
    saved
}

/// What the oldest collector adds back afterwards.
pub(super) fn by_convention(view: View) -> RegSet {
    if view.target.dialect.reg_usage.saved_from != SavedFrom::Convention
        || skips_saves(view.ir_function())
    {
        return RegSet::new();
    }
    let context = view.context();
    let mask = context.mask(&call_mask(&context, context.convention()));
    mask.map_or_else(RegSet::new, |mask| mask.preserved().clone())
}

pub(super) fn has_arm_adjustments(view: View) -> bool {
    view.target.triple.arch == Arch::Arm && view.target.dialect.reg_usage.arm_adjustments
}

/// One pass by register number, which misses a tuple that comes before the smaller tuples in it.
/// A register with no parts passes the test too, as all of ARM's general registers do.
fn add_covered(saved: &mut RegSet, tables: &Tables) {
    let classes = tables.classes().map(|(_, class)| class);
    let covered = classes.filter(|class| class.covered_by_sub_regs);
    let covered: RegSet = covered.flat_map(|class| class.members.iter()).collect();
    for reg in covered.iter() {
        if tables
            .sub_regs(reg)
            .iter()
            .all(|&part| saved.contains(part))
        {
            saved.insert(reg);
        }
    }
}

/// The frame objects, and in a pipeline what llc knows beyond them.
fn recorded(view: View, writes: &Writes) -> RegSet {
    let mut saved: RegSet = view.function.frame.saved_registers().collect();
    if !view.in_pipeline() {
        return saved;
    }
    if view.target.triple.arch == Arch::PowerPc {
        saved.extend(unrecorded_condition_fields(view, writes));
        let context = view.context();
        if parks_saves(&context) {
            let saves = Saves::decide_under_ipra(&context);
            saved.extend(saves.marked().filter(|&reg| context.in_class(reg, "g8rc")));
        }
    } else if view.target.triple.arch == Arch::RiscV {
        let context = view.context();
        if saves_without_objects(&context) {
            let saves = Saves::decide_under_ipra(&context);
            saved.extend(
                saves
                    .marked()
                    .filter(|&reg| saves.why_unrecorded(reg).is_some()),
            );
        }
    } else if has_arm_adjustments(view) && keeps_r0(&view.context()) {
        saved.extend(view.target.tables.reg("r0"));
    }
    saved
}

/// PowerPC saves cr2, cr3 and cr4 in one slot, whose frame object names only the last of them.
fn unrecorded_condition_fields(view: View, writes: &Writes) -> Vec<PhysReg> {
    let (function, tables) = (view.function, &view.target.tables);
    let fields = ["cr2", "cr3", "cr4"].map(|name| tables.reg(name));
    let is_recorded = |field: &_| {
        let mut recorded = function.frame.saved_registers();
        recorded.any(|reg| Some(reg) == *field)
    };
    let earlier = &fields[..fields.iter().rposition(is_recorded).unwrap_or(0)];
    let saves_all = function.properties.flag("callsUnwindInit");
    let earlier = earlier.iter().flatten().copied();
    earlier
        .filter(|&field| saves_all || writes.modifies(field))
        .collect()
}
