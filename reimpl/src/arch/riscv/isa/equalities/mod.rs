//! Which of RISC-V's instructions do the same.

mod vector;

use super::RiscV;
use crate::verify::semantics::{Equalities, Lifter, Position, after_one_of};

/// The number of the status register that holds a vector's length in bytes.
const VLENB: i64 = 0xc22;

impl Equalities for RiscV {
    fn lift(&self, m: &Lifter) -> Option<()> {
        let address = || m.sum_of(1..3);

        // A reload that is only extended afterwards is folded into a narrower load.
        let signed = |value| m.set(0, m.sign_extend(value, m.width(0)));
        let unsigned = |value| m.set(0, m.zero_extend(value, m.width(0)));
        let word = |shift| m.shift_left(m.zero_extend(m.low(1, 32), 64), shift);
        match m.name {
            "BEQ" | "BNE" | "BEQI" | "BNEI" | "QC_BEQI" | "QC_BNEI" | "CV_BEQIMM" | "CV_BNEIMM" => {
                m.only_if(m.equal(m.get(0), m.get(1)), m.name.contains("BEQ"))
            }
            "BLT" | "BGE" => m.only_if(m.apply("less", &[m.get(0), m.get(1)], 1), m.name == "BLT"),
            "BLTU" | "BGEU" => m.only_if(m.below(m.get(0), m.get(1)), m.name == "BLTU"),
            // x0 stays an input here, since it may have replaced a register that held 0.
            "ADD" => m.set(0, m.add(m.get(1), m.get(2))),
            "SUB" => m.set(0, m.add(m.get(1), m.scale(m.get(2), -1))),
            "SLLI" => m.set(0, m.shift_left(m.get(1), m.imm(2)? as u32 & 63)),
            "CSRRS" if m.imm(1)? == VLENB && m.bank(2) == "x0" && !m.is_virtual(2) => {
                m.set(0, m.named("vlenb"))
            }
            "XOR" => m.set(0, m.xor(m.get(1), m.get(2))),
            "PseudoMovAddr" => m.set(0, m.add(m.apply("LUI", &[m.get(1)], m.word()), m.get(2))),
            "PseudoMovImm" => m.set(0, m.get(1)),
            "LB" => signed(m.load(address(), 8)),
            "LH" => signed(m.load(address(), 16)),
            "LW" => signed(m.load(address(), 32)),
            "LBU" => unsigned(m.load(address(), 8)),
            "LHU" => unsigned(m.load(address(), 16)),
            "LWU" => unsigned(m.load(address(), 32)),
            "SEXT_B" => signed(m.low(1, 8)),
            "SEXT_H" | "FMV_X_H" => signed(m.low(1, 16)),
            "FMV_X_W" => signed(m.low(1, 32)),
            "ANDI" if m.imm(2)? == 0xff => unsigned(m.low(1, 8)),
            "ZEXT_H_RV32" | "ZEXT_H_RV64" => unsigned(m.low(1, 16)),
            "ADD_UW" if m.bank(2) == "x0" && !m.is_virtual(2) => unsigned(m.low(1, 32)),
            "ADD_UW" => m.set(0, m.add(word(0), m.get(2))),
            "SLLI_UW" => m.set(0, word(m.imm(2)? as u32 & 63)),
            "SH1ADD_UW" | "SH2ADD_UW" | "SH3ADD_UW" => {
                m.set(0, m.add(word(m.name[2..3].parse().ok()?), m.get(2)))
            }
            "FLH" | "FSH" | "LH_INX" | "SH_INX" => m.transfer(0, address(), 16),
            "LW_INX" | "SW_INX" => m.transfer(0, address(), 32),
            "FLQ" | "FSQ" => m.transfer(0, address(), 128),
            "PseudoRV32ZdinxLD" | "PseudoRV32ZdinxSD" => m.transfer_members(0, address(), 4),
            "FMV_W_X" | "FMV_D_X" | "FMV_X_D" | "FMV_H_X" | "PseudoMV_FPR16INX"
            | "PseudoMV_FPR32INX" => m.set(0, m.get(1)),
            "FSGNJ_H" | "FSGNJ_Q" if m.same(1, 2) => m.set(0, m.get(1)),
            name if after_one_of("PREFETCH_", name).is_some() => {
                m.perform(m.as_opcode(name, &[m.sum_of(0..2)]))
            }
            _ => return vector::describe(m),
        }
        Some(())
    }

    fn commuting(&self, opcode: &str) -> u8 {
        vector::commuting(opcode)
    }

    fn parts(&self) -> &'static [(&'static str, Position)] {
        &[
            ("sub_16", Position::From(0)),
            ("sub_32", Position::From(0)),
            ("sub_64", Position::From(0)),
        ]
    }

    /// The tables have a vector's size at the shortest length, and frames are followed at a longer one.
    fn register_bits(&self, register: &str) -> Option<u32> {
        register
            .strip_prefix('v')?
            .parse::<u8>()
            .ok()
            .map(|_| vector::BITS)
    }

    /// It moves each vector instruction's length and type into a `vsetvli`, and merges those.
    fn unfollowed_pass(&self, opcodes: &[&str]) -> Option<&'static str> {
        let has_vectors = opcodes.iter().any(|opcode| opcode.starts_with("PseudoV"));
        has_vectors.then_some("riscv-insert-vsetvli")
    }

    fn float_control(&self) -> &'static [&'static str] {
        &["frm"]
    }

    fn fixed(&self) -> &'static [&'static str] {
        &["x3", "x4", "frm", "vlenb"]
    }
}
