//! LoongArch's moves of floating-point values, vectors and conditions. Their arithmetic is opaque.

use crate::verify::semantics::{Lifter, after_one_of};

pub fn lift(m: &Lifter) -> Option<()> {
    let signed = |low| m.set(0, m.sign_extend(m.slice(m.get(1), low, 32), m.word()));
    match m.name {
        "FMOV_S" | "FMOV_D" | "PseudoCopyCFR" => m.copy(0, 1),
        "VORI_B" | "XVORI_B" if m.imm(2)? == 0 => m.copy(0, 1),
        "MOVGR2FR_D" | "MOVFR2GR_D" | "MOVGR2CF" => m.set(0, m.get(1)),
        "MOVGR2FR_W" => m.set(0, m.low(1, 32)),
        "MOVGR2FRH_W" => m.set(0, m.concat(&[m.low(1, 32), m.low(2, 32)])),
        "MOVFR2GR_S" | "MOVFR2GR_S_64" => signed(0),
        "MOVFRH2GR_S" => signed(32),
        "MOVCF2GR" => m.set(0, m.zero_extend(m.get(1), m.word())),
        "SET_CFR_FALSE" | "SET_CFR_TRUE" => m.set(0, m.truth(m.name == "SET_CFR_TRUE")),
        "FSEL_xS" | "FSEL_xD" | "FSEL_S" | "FSEL_D" => {
            m.set(0, m.choose(m.low(3, 1), m.get(2), m.get(1)))
        }
        // Zeros, and all ones.
        name if name.starts_with("Pseudo") && name.contains("VREPLI_") => {
            let value = m.imm(1).filter(|value| matches!(value, -1 | 0))?;
            m.set(0, m.constant(value, m.width(0)))
        }
        // LLVM does not list the rounding mode among their inputs.
        name if after_one_of("F VF XVF", name).is_some()
            && !m.desc().may_load()
            && !m.desc().may_store() =>
        {
            let mut operation = m.operation();
            operation.inputs.push(m.named("fcsr0"));
            m.perform(operation)
        }
        _ => return None,
    }
    Some(())
}
