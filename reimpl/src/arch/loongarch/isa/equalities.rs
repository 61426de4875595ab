//! Which of LoongArch's instructions do the same.

use super::LoongArch;
use crate::verify::semantics::{Equalities, Lifter, Position};

impl Equalities for LoongArch {
    fn lift(&self, m: &Lifter) -> Option<()> {
        let less = |name| m.apply(name, &[m.get(0), m.get(1)], 1);
        let is_zero = || m.equal(m.get(0), m.constant(0, m.width(0)));
        let is_r0 = |index| !m.is_virtual(index) && m.bank(index) == "r0";
        let is_narrow = m.word() == 32;
        let jump = |opcode, to| m.perform(m.as_opcode(opcode, &[to, m.immediate(0)]));
        // The relocation on `PCADDU18I` also fills in the offset of the jump after it.
        let callee = || {
            let symbol = m
                .instr
                .symbol()
                .filter(|it| it.target_flags.starts_with("loongarch-call"))?;
            let (_, address) = symbol.text.split_once(") ")?;
            Some(m.apply("call36", &[m.symbol(address)], m.word()))
        };
        match m.name {
            "BEQ" | "BNE" => m.only_if(m.equal(m.get(0), m.get(1)), m.name == "BEQ"),
            "BEQZ" | "BNEZ" => m.only_if(is_zero(), m.name == "BEQZ"),
            "BLT" | "BGE" => m.only_if(less("less"), m.name == "BLT"),
            "BLTU" | "BGEU" => m.only_if(less("below"), m.name == "BLTU"),
            "BCEQZ" | "BCNEZ" => m.only_if(m.apply("is set", &[m.get(0)], 1), m.name == "BCNEZ"),
            // r0 stays an input here, since it may have replaced a register that held 0.
            "ADD_D" => m.set(0, m.add(m.get(1), m.get(2))),
            "ADD_W" if is_narrow => m.set(0, m.add(m.get(1), m.get(2))),
            "SUB_D" => m.set(0, m.add(m.get(1), m.scale(m.get(2), -1))),
            "SUB_W" if is_narrow => m.set(0, m.add(m.get(1), m.scale(m.get(2), -1))),
            // Both readings are true. Copy propagation puts r0 into a real `OR` too, whose
            // result the allocator has made renamable.
            "OR" if is_r0(2) && !m.is_virtual(0) && !m.flags(0).renamable => m.copy(0, 1),
            "OR" => m.set(0, m.apply("OR", &[m.get(1), m.get(2)], m.width(0))),
            // A condition register holds one bit, so a copy through a general register loses none.
            "PseudoCopyCFR" | "MOVGR2CF" | "MOVCF2GR" | "MOVFR2GR_D" => m.copy(0, 1),
            "MOVFR2GR_S" => m.set(0, m.sign_extend(m.low(1, 32), m.width(0))),
            "PseudoST_CFR" | "PseudoLD_CFR" => m.transfer(0, m.sum_of(1..3), m.word()),
            "VSTELM_B" | "VSTELM_H" | "VSTELM_W" | "VSTELM_D" | "XVSTELM_B" | "XVSTELM_H"
            | "XVSTELM_W" | "XVSTELM_D" => {
                let bits = 8 << "BHWD".find(m.name.chars().last()?)?;
                m.store(
                    m.sum_of(1..3),
                    m.slice(m.get(0), (m.imm(3)? as u32 & 31) * bits, bits),
                )
            }
            // What the last expansion makes of each call.
            "PseudoCALL" => m.perform(m.as_opcode("BL", &m.inputs(0..1))),
            "PseudoTAIL" => m.perform(m.as_opcode("PseudoB_TAIL", &m.inputs(0..1))),
            "PseudoCALLIndirect" => jump("PseudoJIRL_CALL", m.input(0)),
            "PseudoTAILIndirect" => jump("PseudoJIRL_TAIL", m.input(0)),
            "PseudoCALL_MEDIUM" => jump("PseudoJIRL_CALL", callee()?),
            "PseudoTAIL_MEDIUM" => jump("PseudoJIRL_TAIL", callee()?),
            "PCADDU18I" => m.set(0, callee()?),
            _ => return None,
        }
        Some(())
    }

    fn parts(&self) -> &'static [(&'static str, Position)] {
        &[
            ("sub_32", Position::From(0)),
            ("sub_64", Position::From(0)),
            ("sub_128", Position::From(0)),
        ]
    }

    fn fixed(&self) -> &'static [&'static str] {
        &["r2", "r21"]
    }
}
