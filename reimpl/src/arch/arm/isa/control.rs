//! Flags, predicates and branches.

use super::addresses::pool_operand;
use super::blocks;
use crate::arch::nzcv::{ALWAYS, Nzcv};
use crate::arch::thunks::{self, thunked_callee};
use crate::mir::{Block, Instr};
use crate::target::ObjectFormat;
use crate::verify::semantics::{Lifter, Operation, Term};

/// What tells the return of a secure entry function from any other.
const NON_SECURE: &str = "to the non-secure state";

pub fn flags(m: &Lifter) -> Nzcv {
    Nzcv::of_word(m, m.named("cpsr"))
}

pub fn set_flags(m: &Lifter, flags: Nzcv) {
    m.set_named("cpsr", flags.word(m));
}

/// The place of the condition, which the register with the flags follows.
pub fn predicate_index(m: &Lifter) -> Option<usize> {
    m.desc().operands.iter().position(|it| it.is_predicate)
}

/// Whether the instruction runs, unless it always does.
pub fn predicate(m: &Lifter) -> Option<Term> {
    let index = predicate_index(m);
    let code = blocks::condition(m).or_else(|| m.imm(index?));
    let code = code.filter(|&code| code != ALWAYS)?;
    // Until the allocator has run, a copy of the flags may stand for them.
    let copy = index.map(|it| it + 1).filter(|&it| !m.is_absent(it));
    let word = copy.map_or_else(|| m.named("cpsr"), |it| m.get(it));
    Some(Nzcv::of_word(m, word).condition(m, code))
}

/// What the instruction does if it runs, as an opaque operation.
pub fn operation<'m>(m: &Lifter<'m>) -> Operation<'m> {
    let is_input = |&index: &usize| {
        let declared = m.desc().operands.get(index);
        declared.is_none_or(|it| !it.is_predicate && !it.is_optional_def)
    };
    m.as_opcode(
        m.name,
        &blocks::inputs(m, (0..m.explicit_count()).filter(is_input)),
    )
}

pub fn branch(m: &Lifter) -> Option<()> {
    match m.name {
        "B" | "tB" | "t2B" | "Bcc" | "tBcc" | "t2Bcc" => {}
        "tBfar" => m.set_named("lr", m.undefined(32)),
        "tCBZ" | "tCBNZ" => m.only_if(m.is_zero(m.get(0)), m.name == "tCBZ"),
        // A late pass makes this of a move to lr and a return.
        "tBX" if !m.scope.function.name.starts_with(thunks::PREFIX) => m.leave_to(m.get(0), &[]),
        "BX" | "BX_pred" | "tBX" | "MOVPCRX" | "tBRIND" | "BR_JTr" | "tBR_JTr" | "t2BR_JT" => {
            m.jump_to(m.get(0))
        }
        "BR_JTadd" => m.jump_to(m.sum_of(0..2)),
        "t2TBB_JT" | "t2TBH_JT" | "tTBB_JT" | "tTBH_JT" => {
            if !has_its_table(m) {
                m.cannot_follow("has no table with such entries where it reads one");
            }
            m.jump_to(through_short_table(m))
        }
        _ => return None,
    }
    if let Some(test) = predicate(m) {
        m.only_if(test, true);
    }
    Some(())
}

fn has_its_table(m: &Lifter) -> bool {
    let blocks = &m.scope.function.blocks;
    let kind = if m.name.contains("TBB") {
        "JUMPTABLE_TBB"
    } else {
        "JUMPTABLE_TBH"
    };
    let is_table = |block: &Block| {
        let is_it = |it: &Instr| {
            m.tables.opcode_name(it.opcode) == kind && it.operands.get(1) == m.instr.operands.get(2)
        };
        block.instrs.first().is_some_and(is_it)
    };
    let mut rest = blocks
        .iter()
        .filter(|it| it.line > m.instr.line && !it.instrs.is_empty());
    match m.bank(0) {
        "pc" => rest.next().is_some_and(is_table),
        _ => blocks.iter().any(is_table),
    }
}

/// A late pass shortens the entries of a table, and makes one instruction of those that read it. This is
/// what those computed. The table stands just behind the instruction, unless that has a base.
fn through_short_table(m: &Lifter) -> Term {
    let table = if m.bank(0) == "pc" {
        m.get(2)
    } else {
        m.get(0)
    };
    let entry = m.add(table, m.shift_left(m.get(1), 2));
    if m.name.starts_with("t2") {
        return entry;
    }
    let model = m.target.options.get("relocation-model").unwrap_or(
        if m.target.triple.object_format() == ObjectFormat::MachO {
            "pic"
        } else {
            ""
        },
    );
    match model == "pic" || model.starts_with("ropi") {
        true => m.add(m.load(entry, 32), table),
        false => m.load(entry, 32),
    }
}

pub fn lift(m: &Lifter) -> Option<()> {
    let reads_flags = || {
        m.instr
            .uses()
            .any(|it| m.tables.reg_name(it.reg) == "cpsr" && it.flags.implicit)
    };
    let write_flags = |word| set_flags(m, Nzcv::of_word(m, word));
    match m.name {
        "Int_eh_sjlj_dispatchsetup" => m.pass_over_defs(),
        "SUBS_PC_LR" | "t2SUBS_PC_LR" => m.leave_with(&[m.input(0)]),
        "BL" | "BL_pred" if thunked_callee(m, "arm_").is_some() => {
            m.perform(m.as_opcode("BLX", &[thunked_callee(m, "arm_")?]))
        }
        "tBL" if thunked_callee(m, "thumb_").is_some() => {
            m.perform(m.as_opcode("tBLXr", &[thunked_callee(m, "thumb_")?]))
        }
        "tBXNS_RET" => m.leave_with(&[m.symbol(NON_SECURE)]),
        "tBXNS" => m.leave_to(m.get(0), &[m.symbol(NON_SECURE)]),
        "LEApcrel" | "tLEApcrel" | "t2LEApcrel" | "LEApcrelJT" | "tLEApcrelJT" | "t2LEApcrelJT"
            if m.imm(1).is_none() =>
        {
            m.set(
                0,
                pool_operand(m, 1).map_or_else(|| m.get(1), |entry| m.relocated(entry)),
            )
        }
        // The pseudo-instruction's other operand only tells the epilogue what to do.
        name if name.starts_with("TCRETURN") || name.contains("TAILJMP") => {
            m.perform(m.as_opcode("TCRETURNdi", &[m.get(0)]))
        }
        "CONSTPOOL_ENTRY" => m.cannot_follow("is data, and is run"),
        name if name.starts_with("JUMPTABLE_") => m.cannot_follow("is data, and is run"),
        // The run-time ABI's routine changes only the registers that the call lists.
        name if name.ends_with("TPsoft")
            || m.desc().is_call()
                && m.instr.masks().next().is_none()
                && m.instr
                    .symbol()
                    .is_some_and(|it| &*it.name == "__aeabi_read_tp") =>
        {
            m.set_named("r0", m.apply("the thread pointer", &[], 32));
            m.routine();
        }
        "FMSTAT" => write_flags(m.named("fpscr_nzcv")),
        // These are how the flags are copied. The other bits of the status register are not followed.
        "MRS" | "t2MRS_AR" | "t2MRS_M" if reads_flags() => {
            m.set(0, m.insert(m.named("cpsr"), 0, m.undefined(28)))
        }
        "MSR" | "t2MSR_AR" if m.imm(0)? == 8 => write_flags(m.get(1)),
        "t2MSR_M" if m.imm(0)? == 0x800 => write_flags(m.get(1)),
        _ => return None,
    }
    Some(())
}
