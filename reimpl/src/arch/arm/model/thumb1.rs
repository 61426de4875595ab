//! What Thumb1 adds to ARM's saves: it can push only r0 to r7 and lr, and its branches are short.

use super::frame;
use super::saves::Pushes;
use crate::arch::arm::quirks::Quirks;
use crate::mir::{Instr, Operand};
use crate::model::csr::frame_size::frame_accesses;
use crate::model::csr::saves::Cause;
use crate::model::hooks::Context;

/// High registers are saved and restored through low ones. Pushing more of those saves instructions.
pub(super) fn add_low_registers(context: &Context, pushes: &mut Pushes) {
    let function = context.function;
    let numbered = |numbers: std::ops::RangeInclusive<u8>| {
        numbers.map(|number| context.reg(&format!("r{number}")))
    };
    let free_on_entry = numbered(0..=3)
        .filter(|reg| !function.live_ins.contains(reg))
        .count() as isize;
    let free_on_exit = 4 - result_registers(context) as isize;
    let r7_is_frame_pointer =
        frame::has_frame_pointer(context) && frame::frame_pointer(context) == context.reg("r7");
    let mut low: Vec<_> = numbered(4..=if r7_is_frame_pointer { 6 } else { 7 }).collect();
    // lr can be pushed but not popped, so it helps only on entry.
    let lr = context.reg("lr");
    if free_on_entry < free_on_exit
        && !(function.live_ins.contains(&lr) && function.frame.return_address_taken)
    {
        low.push(lr);
    }
    let (saved, unsaved): (Vec<_>, Vec<_>) =
        low.into_iter().partition(|&reg| pushes.saves.has(reg));
    let high = numbered(8..=11)
        .filter(|&reg| pushes.saves.has(reg))
        .count();
    let lacking = high as isize - saved.len() as isize - free_on_entry.min(free_on_exit);
    for reg in unsaved.into_iter().rev().take(lacking.max(0) as usize) {
        pushes.add_spare(
            reg,
            Cause::Rule("Thumb1 code saves a high register through it"),
        );
    }
}

/// Selection notes this, and MIR's reader does not. LLVM counts a `swifterror` value as if it took
/// one of r0 to r3, although it goes in r8, so there can be five.
fn result_registers(context: &Context) -> usize {
    let returns = context
        .function
        .instrs()
        .filter(|instr| matches!(context.opcode_name(instr), "tBX_RET" | "tBXNS_RET"));
    let is_result = |reg| context.tables.encoding(reg) < 4 && context.in_class(reg, "gpr");
    let counts = returns.map(|instr| {
        instr
            .uses()
            .filter(|operand| is_result(operand.reg))
            .count()
    });
    counts
        .max()
        .filter(|_| context.in_pipeline())
        .map_or(0, |count| {
            count.min(4) + usize::from(context.has_swift_error())
        })
}

pub(super) fn scratch_registers_needed(context: &Context, is_far: bool) -> usize {
    if !frame::is_thumb1(context) {
        return is_far.into();
    }
    let is_execute_only = context.has_feature("execute-only");
    // Fixed objects are reached from the frame pointer, and a store relative to a high one copies
    // that to a low register first.
    let goes_through_r11 = |(instr, index): (&Instr, usize)| {
        let is_fixed = matches!(instr.operands[index], Operand::Frame(object, _) if object.fixed);
        (is_execute_only || matches!(context.opcode_name(instr), "tSTRspi" | "tSTRi")) && is_fixed
    };
    let has_high_frame_pointer =
        frame::has_frame_pointer(context) && frame::frame_pointer(context) == context.reg("r11");
    let copies_r11 = has_high_frame_pointer && frame_accesses(context).any(goes_through_r11);
    if !is_far && !copies_r11 {
        return 0;
    }
    // Without `movt` or a constant pool, building an offset takes a second register to keep the flags.
    let keeps_flags = is_execute_only
        && !context.has_feature("v8m")
        && Quirks::of(context.target).execute_only_needs_two_scratch;
    1 + usize::from(keeps_flags)
}

/// Whether the function may outgrow the 2 KiB that a branch spans.
pub(super) fn may_have_far_jumps(context: &Context) -> bool {
    let function = context.function;
    let table_entries: usize = function
        .jump_tables
        .iter()
        .map(|(_, blocks)| blocks.len())
        .sum();
    let constants = function
        .properties
        .number("constants.len")
        .unwrap_or(0)
        .unsigned_abs();
    let code = function
        .instrs()
        .map(|instr| size(context, instr))
        .fold(0, u64::saturating_add);
    code.saturating_add(4 * (table_entries as u64 + constants)) >= 2048
}

/// The tables have no sizes, but an opcode's name tells its encoding.
fn size(context: &Context, instr: &Instr) -> u64 {
    match context.opcode_name(instr) {
        "SPACE" => instr.imm(1).unwrap_or(0).unsigned_abs(),
        "INLINEASM" | "INLINEASM_BR" => instr.symbol().map_or(0, |text| assembly_size(&text.name)),
        "tADJCALLSTACKDOWN" | "tADJCALLSTACKUP" | "tADDframe" | "tLDRpci_pic"
        | "tLDRLIT_ga_abs" | "tLDRLIT_ga_pcrel" => 0,
        "tBL" | "tBLXi" | "tBfar" => 4,
        name if name.starts_with("t2") => 4,
        name if name.starts_with('t') => 2,
        _ => 0,
    }
}

fn assembly_size(text: &str) -> u64 {
    let statements = text
        .split(['\n', ';'])
        .map(str::trim)
        .filter(|line| !line.is_empty() && !line.starts_with('@'));
    let size = |line: &str| {
        line.strip_prefix(".space")
            .and_then(|bytes| bytes.trim().parse().ok())
            .unwrap_or(4)
    };
    statements.map(size).fold(0, u64::saturating_add)
}
