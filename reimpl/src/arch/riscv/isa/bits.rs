//! The bits of a result, for the instructions with which llc rounds a size, aligns a pointer or builds
//! a constant, and whose effects do not tell them.

use crate::verify::effect::{Bits, Inputs, low_mask};

pub(super) fn result(i: &Inputs) -> Option<Bits> {
    let unsigned = || i.at(1) & low_mask(32);
    Some(match i.name {
        "AND" | "ANDI" => i.at(1) & i.at(2),
        "OR" | "ORI" => i.at(1) | i.at(2),
        "BSETI" => i.at(1) | 1 << (i.imm(2)? & 63),
        "BCLRI" => i.at(1) & !(1 << (i.imm(2)? & 63)),
        // What comes in at the top depends on the width of the registers.
        "SRLI" | "SRAI" | "SRLIW" => (i.at(1) >> i.imm(2)?).low(32 - (i.imm(2)? & 31)),
        "MULW" => (i.at(1) * i.at(2)).low(32),
        "SLLIW" => (i.at(1) << i.imm(2)?).low(32),
        "SLLI_UW" => unsigned() << i.imm(2)?,
        "ADD_UW" => unsigned() + i.at(2),
        "CZERO_EQZ" | "CZERO_NEZ" => i.at(1).either(0.into()),
        _ => return None,
    })
}
