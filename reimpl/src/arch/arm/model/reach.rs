//! Whether every ARM instruction can reach the stack slot that it refers to.

use super::convention::Split;
use super::frame;
use super::saves::is_secure_entry;
use crate::arch::arm::quirks::Quirks;
use crate::mir::Instr;
use crate::model::csr::frame_size::{adjusts_stack, fixed_objects, frame_accesses};
use crate::model::hooks::Context;
use crate::target::Opcode;

/// The bits of an opcode's target flags that hold its addressing mode.
const ADDRESSING_MODE: u64 = 0x1f;
const FULL_REACH: u64 = 4095;

/// The numbers of the addressing modes change between versions, so each is known by an opcode that
/// has it. The others have the full reach.
const REACH_LIKE: [(&str, u64); 11] = [
    ("LDMIA", 0),
    ("VLD1d8", 0),
    ("MVE_VLDRBU8", 127),
    ("MVE_VLDRHU16", 254),
    ("LDRH", 255),
    ("t2LDRi8", 255),
    ("MVE_VLDRWU32", 508),
    ("VLDRH", 510),
    ("VLDRD", 1020),
    ("t2LDRDi8", 1020),
    ("t2LDREX", 1020),
];

/// The bytes in which the prologue puts argument registers next to the stack arguments.
pub(super) fn argument_save_area(context: &Context) -> u64 {
    let below = fixed_objects(context).map(|object| object.offset.min(0).unsigned_abs());
    below.max().filter(|_| context.in_pipeline()).unwrap_or(0)
}

/// `size` is that of the locals and of the saves chosen so far.
pub(super) fn is_out_of_reach(context: &Context, size: u64) -> bool {
    let is_rough = Quirks::of(context.target).reach_is_rough;
    let is_thumb1 = frame::is_thumb1(context) && !is_rough;
    let has_base_pointer = frame::has_base_pointer(context) && !is_rough;
    let has_frame_pointer = frame::has_frame_pointer(context);
    let ends =
        fixed_objects(context).map(|object| object.offset.saturating_add_unsigned(object.size));
    let arguments = ends
        .max()
        .unwrap_or(0)
        .clamp(0, i32::MAX.into())
        .unsigned_abs();
    let (reach, reach_of_arguments) = match is_thumb1 {
        true => (if has_base_pointer { 128 } else { 1020 }, 128),
        false => {
            let reaches =
                frame_accesses(context).map(|(instr, index)| reach(context, instr, index));
            let shortest = reaches.min().unwrap_or(FULL_REACH);
            (shortest, shortest)
        }
    };
    // The rough estimate counts an offset at the limit as beyond it.
    let [reach, reach_of_arguments] =
        [reach, reach_of_arguments].map(|bytes| bytes.saturating_sub(is_rough.into()));
    let padding = 16;
    let from_stack_pointer = size
        + padding
        + if has_frame_pointer {
            4 * u64::from(has_frame_already(context))
        } else {
            arguments
        };
    let stack_pointer_moves = context.function.frame.has_variable_sized_objects()
        || adjusts_stack(context) && !frame::has_reserved_call_frame(context);
    from_stack_pointer > reach
        || stack_pointer_moves && !has_base_pointer
        || has_frame_pointer && arguments + above_frame_pointer(context) > reach_of_arguments
}

/// Shrink-wrapping has had a look at the saves, and found that the function needs a frame.
fn has_frame_already(context: &Context) -> bool {
    context.in_pipeline() && frame::knows_lr_is_spilled(context)
}

/// The most that the prologue puts between the stack arguments and the frame pointer.
fn above_frame_pointer(context: &Context) -> u64 {
    let saves = match Split::of(context) {
        _ if frame::is_thumb1(context) => 8,
        Split::WindowsR11 => 108,
        Split::SignedR11 => 44,
        _ => 32,
    };
    argument_save_area(context) + saves + 4 * u64::from(is_secure_entry(context))
}

fn reach(context: &Context, instr: &Instr, index: usize) -> u64 {
    let tables = context.tables;
    match context.opcode_name(instr) {
        "ADDri" => return 255,
        "t2ADDri" | "t2ADDri12" => return FULL_REACH,
        _ => {}
    }
    let base_class = tables
        .desc(instr.opcode)
        .operands
        .get(index)
        .and_then(|operand| operand.class(false));
    if base_class.is_some_and(|class| !tables.class(class).members.contains(context.reg("sp"))) {
        return 0;
    }
    let mode = |opcode: Opcode| tables.target_flags(opcode) & ADDRESSING_MODE;
    let is_like = |name| {
        tables
            .opcode(name)
            .is_some_and(|other| mode(other) == mode(instr.opcode))
    };
    // Below a frame pointer, Thumb2 has only the short form.
    if is_like("t2LDRi12") && frame::has_frame_pointer(context) && has_frame_already(context) {
        return 255;
    }
    REACH_LIKE
        .iter()
        .find(|(name, _)| is_like(name))
        .map_or(FULL_REACH, |(_, reach)| *reach)
}
