//! The bits of a result, for the instructions with which llc rounds a size, aligns a pointer or builds
//! a constant, and whose effects do not tell them.

use crate::verify::effect::{Bits, Inputs, low_mask};

pub(super) fn result(i: &Inputs) -> Option<Bits> {
    let right = |index: usize, by: i64| (i.at(index) & low_mask(32)) >> by;
    // The operand after a shifted register has the kind of shift in its low three bits.
    let shifted = |index: usize| match i.imm(index + 1)? {
        code if code & 7 == 2 => Some(i.at(index) << (code >> 3)),
        code if code & 7 == 3 && code > 7 => Some(right(index, code >> 3)),
        _ => None,
    };
    Some(match i.name.strip_prefix("t2").unwrap_or(i.name) {
        "ANDri" | "ANDrr" | "BFC" => i.at(1) & i.at(2),
        "ANDrsi" | "ANDrs" => i.at(1) & shifted(2)?,
        "BICri" | "BICrr" => i.at(1) & !i.at(2),
        "ORRri" | "ORRrr" => i.at(1) | i.at(2),
        "ADDrsi" | "ADDrs" => i.at(1) + shifted(2)?,
        "SUBrsi" | "SUBrs" => i.at(1) - shifted(2)?,
        "RSBri" => i.at(2) - i.at(1),
        "MUL" | "MULv5" => i.at(1) * i.at(2),
        "MLS" => i.at(3) - i.at(1) * i.at(2),
        "MOVsi" => shifted(1)?,
        "LSLri" => i.at(1) << i.imm(2)?,
        "LSRri" => right(1, i.imm(2)?),
        "MVNi" | "MVNr" => !i.at(1),
        "MOVTi16" => i.at(1) & 0xffff | i.at(2) << 16,
        // These have the flags as their second operand.
        "tAND" => i.at(2) & i.at(3),
        "tBIC" => i.at(2) & !i.at(3),
        "tORR" => i.at(2) | i.at(3),
        "tMUL" => i.at(2) * i.at(3),
        "tMVN" => !i.at(2),
        "tRSB" => -i.at(2),
        "tLSRri" => right(2, i.imm(3)?),
        _ => return None,
    })
}
