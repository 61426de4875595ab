//! The bits of a result, for the instructions with which llc rounds a size, aligns a pointer or builds
//! a constant, and whose effects do not tell them.

use crate::verify::effect::{Bits, Inputs, bit_range};

pub(super) fn result(i: &Inputs) -> Option<Bits> {
    let rotated = |width| Some(i.at(1).rotated(i.imm(2)?, width));
    Some(
        match i.name.trim_end_matches("_rec").trim_end_matches('8') {
            "RLDICL" | "RLDICL_32_64" => rotated(64)? & bit_range(i.imm(3)?, 63),
            "RLDICR" => rotated(64)? & bit_range(0, i.imm(3)?),
            "RLDIC" => rotated(64)? & bit_range(i.imm(3)?, 63 - (i.imm(2)? & 63)),
            "RLWINM" => rotated(32)? & bit_range(i.imm(3)? | 32, i.imm(4)? | 32),
            "AND" | "ANDI" => i.at(1) & i.at(2),
            "ORIS" => i.at(1) | i.at(2) << 16,
            "NEG" => -i.at(1),
            "MULLI" | "MULLD" => i.at(1) * i.at(2),
            "MULLW" => (i.at(1) * i.at(2)).low(32),
            "EXTSW" | "EXTSW_32_64" => i.at(1).low(32),
            "EXTSWSLI" | "EXTSWSLI_32_64" => i.at(1).low(32) << i.imm(2)?,
            "ISEL" => i.at(1).either(i.at(2)),
            _ => return None,
        },
    )
}
