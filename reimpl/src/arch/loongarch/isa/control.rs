//! LoongArch's branches, jumps and calls.

use crate::verify::semantics::{HERE, Lifter, Note, Term};

pub fn lift(m: &Lifter) -> Option<()> {
    let jump = |opcode, to| m.perform(m.as_opcode(opcode, &[to, m.immediate(0)]));
    match m.name {
        "BEQ" | "BNE" => m.only_if(m.equal(m.get(0), m.get(1)), m.name == "BEQ"),
        "BLT" | "BGE" => m.only_if(m.less(m.get(0), m.get(1)), m.name == "BLT"),
        "BLTU" | "BGEU" => m.only_if(m.below(m.get(0), m.get(1)), m.name == "BLTU"),
        "BEQZ" | "BCEQZ" => m.only_if(m.is_zero(m.get(0)), true),
        "BNEZ" | "BCNEZ" => m.only_if(m.is_zero(m.get(0)), false),
        "PseudoBR" => {}
        "PseudoBRIND" => {
            m.signed_field(1, 16, 4);
            m.jump_to(m.sum_of(0..2))
        }
        "JIRL" if m.bank(0) == "r0" && !m.is_virtual(0) => {
            m.note(Note::ReturnsTo(m.sum_of(1..3)));
            m.perform(m.operation())
        }
        // What the last expansion makes of each call.
        "PseudoCALL" => m.perform(m.as_opcode("BL", &m.inputs(0..1))),
        "PseudoTAIL" => m.perform(m.as_opcode("PseudoB_TAIL", &m.inputs(0..1))),
        "PseudoCALLIndirect" => jump("PseudoJIRL_CALL", m.input(0)),
        "PseudoTAILIndirect" => jump("PseudoJIRL_TAIL", m.input(0)),
        "PseudoCALL_MEDIUM" => jump("PseudoJIRL_CALL", callee(m)?),
        "PseudoTAIL_MEDIUM" => jump("PseudoJIRL_TAIL", callee(m)?),
        "PCADDU18I" if m.imm(1).is_none() => m.set(0, callee(m)?),
        "PCADDU18I" => m.set(0, m.offset(m.symbol(HERE), m.signed_field(1, 20, 1)? << 18)),
        _ => return None,
    }
    Some(())
}

/// The relocation on `PCADDU18I` also fills in the offset of the jump after it. LLVM 19 has no name for it.
fn callee(m: &Lifter) -> Option<Term> {
    let symbol = m.instr.symbol().filter(|it| {
        it.target_flags.starts_with("loongarch-call") || it.target_flags.starts_with("<unknown")
    })?;
    let (_, address) = symbol.text.split_once(") ")?;
    Some(m.apply("call36", &[m.symbol(address)], m.word()))
}
