//! Works out which registers the collector counts as saved and restored. Versions of LLVM differ in
//! this.

use crate::dialect::SavedFrom;
use crate::model::View;
use crate::model::csr::{Saves, prologue_list, skips_saves};
use crate::model::hooks::convention::call_mask;
use crate::model::writes::Writes;
use crate::reg::RegSet;
use crate::target::Tables;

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
    if view.in_pipeline() {
        saved.extend(view.hooks().unrecorded_saves(view, writes));
    }
    saved
}
