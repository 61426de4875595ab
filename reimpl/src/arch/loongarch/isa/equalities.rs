//! Which of LoongArch's instructions do the same.

use super::LoongArch;
use crate::verify::equivalence::{Equalities, Meaning, Position};

impl Equalities for LoongArch {
    fn describe(&self, m: &Meaning) -> Option<()> {
        let less = |name| m.apply(name, &[m.get(0), m.get(1)], 1);
        let is_zero = || m.equal(m.get(0), m.constant(0, m.width(0)));
        let is_r0 = |index| !m.is_virtual(index) && m.bank(index) == "r0";
        let is_narrow = m.word() == 32;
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
            // A copy becomes one of these. A condition register holds one bit, so none is lost.
            "OR" if is_r0(2) => m.copy(0, 1),
            "PseudoCopyCFR" | "MOVGR2CF" | "MOVCF2GR" | "MOVFR2GR_D" => m.copy(0, 1),
            "PseudoST_CFR" | "PseudoLD_CFR" => m.transfer(0, m.sum_of(1..3), m.word()),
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
