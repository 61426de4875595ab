//! The bits of a result, for the instructions with which llc rounds a size, aligns a pointer or builds
//! a constant, and whose effects do not tell them.

use crate::verify::effect::{Bits, Inputs, bit_range, low_mask};

pub(super) fn result(i: &Inputs) -> Option<Bits> {
    Some(match i.name {
        "NILL" | "NILL64" => i.at(1) & (i.at(2) | !0xffff),
        "NILF" | "NILF64" => i.at(1) & (i.at(2) | !low_mask(32)),
        "NGR" | "NGRK" => i.at(1) & i.at(2),
        "OILL" | "OILL64" | "OILF64" => i.at(1) | i.at(2),
        "SGR" | "SGRK" | "SLGR" | "SLGFI" => i.at(1) - i.at(2),
        "ALGFI" => i.at(1) + i.at(2),
        "MGHI" | "MSGFI" | "MSGR" | "MSGRKC" => i.at(1) * i.at(2),
        "LCGR" => -i.at(1),
        "LLGFR" | "LGFR" => i.at(1).low(32),
        "LOCGR" | "LOCGHI" | "SELGR" => i.at(1).either(i.at(2)),
        "SLLG" if i.instr.reg(2).is_none() => i.at(1) << i.imm(3)?,
        // With 128 added to the end of the range, the bits outside it are cleared.
        "RISBG" | "RISBGN" if i.imm(4)? & 128 != 0 => {
            i.at(2).rotated(i.imm(5)?, 64) & bit_range(i.imm(3)?, i.imm(4)?)
        }
        _ => return None,
    })
}
