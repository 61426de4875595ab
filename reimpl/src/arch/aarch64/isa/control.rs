//! Flags and branches.

use crate::arch::nzcv::{Nzcv, sum_with_flags};
use crate::arch::thunks::thunked_callee;
use crate::mir::{Instr, Operand};
use crate::target::Tables;
use crate::verify::semantics::{Lifter, Note, Term};

/// The number of the flags among the system registers.
const NZCV: i64 = 0xda10;

/// The numbers of those that can hold the thread pointer, each with the feature that picks it.
const THREAD_POINTERS: [(&str, i64); 5] = [
    ("tpidr-el3", 0xf682),
    ("tpidr-el2", 0xe682),
    ("tpidr-el1", 0xc684),
    ("tpidrro-el0", 0xde83),
    ("", 0xde82),
];

pub fn flags(m: &Lifter) -> Nzcv {
    Nzcv::of_word(m, m.named("nzcv"))
}

pub fn set_flags(m: &Lifter, flags: Nzcv) {
    m.set_named("nzcv", flags.word(m));
}

/// Whether the condition in an operand holds.
pub fn condition(m: &Lifter, index: usize) -> Option<Term> {
    Some(flags(m).condition(m, m.unsigned_field(index, 4, 1)?))
}

pub fn lift(m: &Lifter) -> Option<()> {
    match m.name {
        "B" => {}
        // A late pass shortens the table's entries, which only the object shows.
        "JumpTableDest16" | "JumpTableDest8" => {
            m.perform(m.as_opcode("JumpTableDest32", &m.inputs(0..m.explicit_count())))
        }
        "Bcc" | "BCcc" => m.only_if(condition(m, 0)?, true),
        "CBZW" | "CBZX" => m.only_if(m.is_zero(m.get(0)), true),
        "CBNZW" | "CBNZX" => m.only_if(m.is_zero(m.get(0)), false),
        "TBZW" | "TBZX" | "TBNZW" | "TBNZX" => {
            // The opcode holds the highest bit of the number.
            let least = if m.name.ends_with('X') { 32 } else { 0 };
            let place = m.field(1, least..=least + 31, 1)? as u32 & 63;
            m.only_if(m.bit(m.get(0), place), m.name.starts_with("TBN"));
        }
        "CBWPrr" | "CBXPrr" | "CBWPri" | "CBXPri" => {
            let (_, compared) = sum_with_flags(m, true, m.get(1), m.low(2, m.width(1)), None);
            m.only_if(compared.condition(m, m.imm(0)?), true);
        }
        "BR" => m.jump_to(m.get(0)),
        // The second call of a marked one does not list its argument.
        "BL" if m.instr.masks().next().is_none()
            && m.instr
                .symbol()
                .is_some_and(|it| it.name.starts_with("objc_")) =>
        {
            m.perform(m.operation());
            m.hand_over("x0", m.named("x0"), None);
        }
        "BL" => m.perform(m.as_opcode("BLR", &[thunked_callee(m, "")?])),
        "RET" => {
            // llc marks the link register `undef` here.
            m.note(Note::ReturnsTo(m.register(m.instr.reg(0)?)));
            m.leave();
        }
        "MRS" if m.imm(1)? == NZCV => {
            m.set(0, m.zero_extend(flags(m).word(m), 64));
            m.pass_over_defs();
        }
        "MRS" if THREAD_POINTERS.iter().any(|it| Some(it.1) == m.imm(1)) => {
            m.set(0, m.apply("the thread pointer", &[m.input(1)], 64));
            m.pass_over_defs();
        }
        "MOVbaseTLS" => {
            let is_chosen =
                |it: &&(&str, i64)| it.0.is_empty() || m.scope.signature.has_feature(it.0);
            let number = m.immediate(THREAD_POINTERS.iter().find(is_chosen)?.1);
            m.set(0, m.apply("the thread pointer", &[number], 64));
        }
        "MRS" => m.observe(&m.operation()),
        // It changes the mode if the caller is streaming, or else if that is not.
        "MSRpstatePseudo" => {
            if let when @ 1.. = m.imm(2)? {
                m.guard(m.is(m.bit(m.get(3), 0), when == 1));
            }
            m.perform(m.as_opcode("MSRpstatesvcrImm1", &m.inputs(0..2)));
        }
        "RestoreZAPseudo" => {
            m.guard(m.is_zero(m.get(0)));
            m.perform(m.as_opcode("BL", &[m.get(2)]));
            m.hand_over("x0", m.get(1), None);
            m.scope
                .machine
                .float_control
                .iter()
                .for_each(|&it| m.set_register(it, m.outcome("fpcr")));
        }
        "MSR" if m.imm(0)? == NZCV => set_flags(m, Nzcv::of_word(m, m.get(1))),
        _ => return None,
    }
    Some(())
}

/// Objective-C's runtime gets the result of a call in x0, and leaves it there.
pub fn unmarked_calls(call: &Instr, tables: &Tables) -> Option<Vec<Instr>> {
    let plain = |mut operands: Vec<Operand>| {
        // The arguments follow the callee.
        for operand in operands.iter_mut().skip(1) {
            if let Operand::Reg(argument) = operand {
                argument.flags.implicit = true;
            }
        }
        let name = if operands.first()?.reg_flags().is_some() {
            "BLR"
        } else {
            "BL"
        };
        Some(Instr {
            opcode: tables.opcode(name)?,
            operands,
            ..call.clone()
        })
    };
    if tables.opcode_name(call.opcode) == "BLR_BTI" {
        return Some(vec![plain(call.operands.clone())?]);
    }
    let (runtime, operands) = call.operands.split_first()?;
    // From LLVM 21, a number says whether a marker goes between the two.
    let operands = operands.iter().skip_while(|it| it.as_imm().is_some());
    Some(vec![
        plain(operands.cloned().collect())?,
        plain(vec![runtime.clone()])?,
    ])
}
