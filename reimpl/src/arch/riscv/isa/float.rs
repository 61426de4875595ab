//! RISC-V's moves of floating-point values. Their arithmetic is opaque.

use crate::verify::semantics::Lifter;

pub fn lift(m: &Lifter) -> Option<()> {
    let signed = |bits| m.sign_extend(m.low(1, bits), m.word());
    let value = match m.name {
        "FMV_X_H" => signed(16),
        "FMV_X_W" => signed(32),
        "FMV_H_X" | "FMV_W_X" | "FMV_D_X" | "FMV_X_D" | "PseudoMV_FPR16INX"
        | "PseudoMV_FPR32INX" => m.get(1),
        // With one register as both sources, this is a copy.
        "FSGNJ_H" | "FSGNJ_S" | "FSGNJ_D" | "FSGNJ_Q" => {
            m.insert(m.get(1), m.width(1).checked_sub(1)?, m.sign(m.get(2)))
        }
        _ => return None,
    };
    m.set(0, value);
    Some(())
}
