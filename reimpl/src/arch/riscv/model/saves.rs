//! RISC-V's saves.

use super::convention::VECTOR_CLASSES;
use super::frame::{has_base_pointer, has_frame_pointer};
use crate::arch::riscv::quirks::Quirks;
use crate::model::csr::frame_size::fixed_objects;
use crate::model::csr::saves::{BASE_POINTER, Cause, FRAME_RECORD, Saves};
use crate::model::hooks::Context;
use crate::model::hooks::frame_registers::frame_pointer_policy;
use crate::reg::PhysReg;

pub(super) fn add_saves(context: &Context, saves: &mut Saves) {
    let quirks = Quirks::of(context.target);
    if quirks.saves_vector_groups_exactly {
        narrow_vector_groups(context, saves);
    }
    if has_frame_pointer(context) {
        saves.mark(context.reg("x1"), FRAME_RECORD);
        saves.mark(context.reg("x8"), FRAME_RECORD);
    }
    if has_base_pointer(context) {
        saves.mark(context.reg("x9"), BASE_POINTER);
    }
    if quirks.interrupts_save_all_floats
        && context.has_attribute("interrupt")
        && context.function.frame.has_calls
    {
        let standard = context.mask("csr_ilp32_lp64");
        let is_volatile = |reg| standard.is_some_and(|mask| mask.clobbers(reg));
        for reg in saves
            .list
            .clone()
            .into_iter()
            .filter(|&reg| is_volatile(reg) || reg == context.reg("x1"))
        {
            saves.mark(
                reg,
                Cause::Rule(
                    "an interrupt handler that makes a call saves all that a callee may use",
                ),
            );
        }
    }
    if quirks.push_pairs_last_registers && pushes(context) && saves.has(context.reg("x26")) {
        saves.mark(context.reg("x27"), Cause::PairedWith(context.reg("x26")));
    }
}

fn has_variadic_area(context: &Context) -> bool {
    let size = context
        .function
        .properties
        .number("machineFunctionInfo.varArgsSaveSize");
    size.is_some_and(|size| size != 0)
}

/// Whether the prologue is one `cm.push`, which cannot take x26 without x27.
fn pushes(context: &Context) -> bool {
    let can_push = context.has_feature("zcmp") && !frame_pointer_policy(context).is_kept
        || context.has_feature("xqccmp")
        || context.has_feature("experimental-xqccmp");
    can_push && !has_variadic_area(context)
}

/// A group of vector registers is saved whole only where all of it is written.
fn narrow_vector_groups(context: &Context, saves: &mut Saves) {
    let vectors = context.members(&VECTOR_CLASSES);
    // The list has each group after its parts.
    for reg in saves
        .list
        .clone()
        .into_iter()
        .filter(|&reg| vectors.contains(reg))
    {
        let parts = context.tables.sub_regs(reg);
        saves.unmark(reg);
        if saves.writes.defined.contains(reg) || saves.writes.is_masked(reg) {
            parts
                .iter()
                .chain([&reg])
                .for_each(|&part| saves.mark(part, Cause::Modified));
        } else if !parts.is_empty() && parts.iter().all(|&part| saves.has(part)) {
            saves.mark(reg, Cause::Modified);
        }
    }
}

/// Whether one `cm.push` or library call saves the general registers, which get no frame objects.
fn saves_without_objects(context: &Context) -> bool {
    let calls_library = context.has_feature("save-restore")
        && !context.function.frame.has_tail_call
        && !context.has_attribute("interrupt");
    Quirks::of(context.target).library_saves_lack_objects
        && (calls_library && !has_variadic_area(context) || pushes(context))
}

/// LLVM gives ra, s0 and so on the frame indices -1, -2 and so on. Those belong to the stack
/// arguments, if there are any, and these are then printed as the saves.
pub(super) fn assign_slots(context: &Context, saves: &mut Saves) {
    if !saves_without_objects(context) {
        return;
    }
    let last_fixed = fixed_objects(context).map(|object| object.id.id).max();
    let numbers = [1, 8, 9].into_iter().chain(18..=27);
    for number in numbers.skip(last_fixed.map_or(0, |id| id as usize + 1)) {
        let reg = context.reg(&format!("x{number}"));
        if saves.recorded().contains(reg) {
            saves.keep_elsewhere(
                reg,
                "one instruction or library call saves it with the others",
            );
        }
    }
}

pub(super) fn unrecorded(context: &Context) -> Vec<PhysReg> {
    if !saves_without_objects(context) {
        return Vec::new();
    }
    let saves = Saves::decide_under_ipra(context);
    let is_unrecorded = |&reg: &PhysReg| saves.why_unrecorded(reg).is_some();
    saves.marked().filter(is_unrecorded).collect()
}
