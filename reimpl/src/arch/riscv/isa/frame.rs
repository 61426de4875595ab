//! The instructions and routines with which RISC-V builds a frame and takes it down.

use super::control::lose_tail_scratch;
use crate::verify::semantics::{Lifter, Mark, Note};

const VLENB_CSR: i64 = 0xc22;
const SAVE: &str = "__riscv_save_";
pub const RESTORE: &str = "__riscv_restore_";
/// ra and s0 to s11, in the order in which the save routines and `cm.push` take them.
const SAVED: [&str; 13] = [
    "x1", "x8", "x9", "x18", "x19", "x20", "x21", "x22", "x23", "x24", "x25", "x26", "x27",
];

pub fn lift(m: &Lifter) -> Option<()> {
    let is_named = |index, name| m.bank(index) == name && !m.is_virtual(index);
    let shadow = |note: fn(_, _) -> Note| {
        m.note(note(m.instr.reg(0)?, Mark::Shadow));
        m.pass_over_defs();
        Some(())
    };
    match m.name {
        "PseudoReadVLENB" => m.set(0, m.named("vlenb")),
        "CSRRS" if m.imm(1)? == VLENB_CSR && is_named(2, "x0") => m.set(0, m.named("vlenb")),
        "CSRRW" if is_named(0, "x2") => hide(m, "switches to another stack"),
        "CM_MVA01S" | "QC_CM_MVA01S" => {
            m.set_named("x10", m.get(0));
            m.set_named("x11", m.get(1));
        }
        "CM_MVSA01" | "QC_CM_MVSA01" => {
            m.set(0, m.named("x10"));
            m.set(1, m.named("x11"));
        }
        "CM_PUSH" | "CM_POP" | "CM_POPRET" | "CM_POPRETZ" | "QC_CM_PUSH" | "QC_CM_POP"
        | "QC_CM_POPRET" | "QC_CM_POPRETZ" => push_or_pop(m)?,
        name if name == "QC_CM_PUSHFP" || name.starts_with("QC_C_MI") => {
            hide(m, "is a vendor's way to save registers")
        }
        name if name.ends_with("SSPUSH") => shadow(Note::Marks)?,
        name if name.ends_with("SSPOPCHK") => shadow(Note::Unmarks)?,
        _ if m.desc().is_call() => save_routine(m)?,
        _ => return None,
    }
    Some(())
}

fn hide(m: &Lifter, reason: &'static str) {
    m.note(Note::HidesFrame(reason));
    m.cannot_follow(reason);
}

fn push_or_pop(m: &Lifter) -> Option<()> {
    // The list's code is 4 for ra alone, and there is none for s10 without s11.
    let code = m.field(0, 4..=15, 1)?.clamp(4, 15) as usize;
    let mut regs = SAVED[..if code == 15 { 13 } else { code - 3 }].to_vec();
    if m.name.starts_with("CM") {
        regs.reverse();
    }
    save_area(
        m,
        !m.name.ends_with("PUSH"),
        &regs,
        m.unsigned_field(1, 2, 16)?,
    );
    if m.desc().is_return() {
        m.note(Note::Leaves);
        m.leave();
    }
    if m.name.ends_with("RETZ") {
        let zero = m.constant(0, m.word());
        m.set_named("x10", zero);
        m.hand_over("x10", zero, None);
    }
    Some(())
}

fn save_routine(m: &Lifter) -> Option<()> {
    let name = &m.instr.symbol()?.name;
    let count = |prefix: &&str| name.strip_prefix(prefix)?.parse::<usize>().ok();
    let last = [SAVE, RESTORE].iter().find_map(count)?.min(SAVED.len() - 1);
    let is_restore = name.starts_with(RESTORE);
    save_area(m, is_restore, &SAVED[..=last], 0);
    if is_restore {
        lose_tail_scratch(m);
        // From LLVM 23, the call also lists as defs the registers that the epilogue has restored itself.
        m.pass_over_defs();
    }
    m.routine();
    Some(())
}

/// Saves `regs` downwards from the stack pointer, in an area rounded up to 16 bytes plus `extra`.
fn save_area(m: &Lifter, is_restore: bool, regs: &[&str], extra: i64) {
    let (word, stack) = (i64::from(m.word() / 8), m.named("x2"));
    let size = ((regs.len() as i64 * word + 15) & !15).wrapping_add(extra);
    let moved = m.offset(
        stack,
        if is_restore {
            size
        } else {
            size.wrapping_neg()
        },
    );
    for (reg, count) in regs.iter().zip(1..) {
        match is_restore {
            true => m.set_named(reg, m.load(m.offset(moved, -count * word), m.word())),
            false => m.store(m.offset(stack, -count * word), m.named(reg)),
        }
    }
    m.set_named("x2", moved);
}
