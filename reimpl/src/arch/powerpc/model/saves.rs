//! PowerPC's saves. The link register has a place in the caller's frame and is on no list.

use super::frame::{base_pointer, frame_pointer};
use crate::arch::powerpc::quirks::Quirks;
use crate::model::View;
use crate::model::csr::saves::{Cause, Saves};
use crate::model::hooks::Context;
use crate::model::writes::Writes;
use crate::reg::PhysReg;

const OWN_SLOT: &str = "the prologue stores it in a slot that the ABI sets aside";

pub(super) fn add_saves(context: &Context, saves: &mut Saves) {
    // Of a pair, only the halves are saved.
    if Quirks::of(context.target).saves_vector_halves {
        (26..32).for_each(|number| saves.unmark(context.reg(&format!("vsrp{number}"))));
    }
    let sets_up_got = |instr| matches!(context.opcode_name(instr), "MoveGOTtoLR" | "UpdateGBR");
    let has_got_pointer = context.in_pipeline() && context.function.instrs().any(sets_up_got);
    let got_pointer = has_got_pointer.then(|| context.reg("r30"));
    for reg in [frame_pointer(context), base_pointer(context), got_pointer]
        .into_iter()
        .flatten()
    {
        saves.unmark(reg);
        saves.keep_elsewhere(reg, OWN_SLOT);
    }
}

pub(super) fn assign_slots(context: &Context, saves: &mut Saves) {
    let fields = ["cr2", "cr3", "cr4"].map(|name| context.reg(name));
    let saved: Vec<_> = fields
        .into_iter()
        .filter(|&field| saves.recorded().contains(field))
        .collect();
    for &field in saved.iter().rev().skip(1) {
        saves.keep_elsewhere(field, "it shares a slot with a later condition field");
    }
    if context.has_feature("spe") && Quirks::of(context.target).narrows_spe_saves {
        narrow_spe_saves(context, saves);
    }
    if parks_saves(context) {
        park_in_vector_registers(context, saves);
    }
}

fn narrow_spe_saves(context: &Context, saves: &mut Saves) {
    for reg in saves.recorded().clone().iter() {
        if let [lower, upper] = *context.tables.sub_regs(reg)
            && context.in_class(reg, "sperc")
            && !saves.writes.modifies(upper)
        {
            saves.keep_elsewhere(reg, "only its lower half is written");
            saves.record(lower, Cause::Modified);
        }
    }
}

/// Whether the prologue may keep general registers in vector registers, and not in the frame.
fn parks_saves(context: &Context) -> bool {
    context.target.options.is_on("ppc-enable-pe-vector-spills")
        && !context.function.frame.has_calls
        && context.has_feature("power9-vector")
}

/// Two fit in each volatile one that the function does not use.
fn park_in_vector_registers(context: &Context, saves: &mut Saves) {
    let is_listed = |reg| saves.list.contains(&reg);
    let free = context
        .members(&["vsrc"])
        .iter()
        .filter(|&reg| !is_listed(reg) && !saves.writes.touches(reg))
        .count();
    let general: Vec<_> = saves
        .recorded()
        .iter()
        .filter(|&reg| context.in_class(reg, "g8rc"))
        .collect();
    for reg in general.into_iter().take(2 * free) {
        saves.keep_elsewhere(reg, "the prologue moves it to a vector register");
    }
}

pub(super) fn unrecorded(view: View, writes: &Writes) -> Vec<PhysReg> {
    let mut saved = unrecorded_condition_fields(view, writes);
    let context = view.context();
    if parks_saves(&context) {
        let saves = Saves::decide_under_ipra(&context);
        saved.extend(saves.marked().filter(|&reg| context.in_class(reg, "g8rc")));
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
