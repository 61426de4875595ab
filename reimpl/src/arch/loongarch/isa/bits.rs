//! The bits of a result, for the instructions with which llc rounds a size, aligns a pointer or builds
//! a constant, and whose effects do not tell them.

use crate::verify::effect::{Bits, Inputs, low_mask};

pub(super) fn result(i: &Inputs) -> Option<Bits> {
    let up_to = |index| Some(low_mask((i.imm(index)? & 63) + 1));
    Some(match i.name {
        "AND" | "ANDI" => i.at(1) & i.at(2),
        "ANDN" => i.at(1) & !i.at(2),
        "OR" if i.at(2).constant(64).is_none() => i.at(1) | i.at(2),
        "MUL_D" => i.at(1) * i.at(2),
        "MUL_W" => (i.at(1) * i.at(2)).low(32),
        "SLLI_D" => i.at(1) << i.imm(2)?,
        "SLLI_W" => (i.at(1) << i.imm(2)?).low(32),
        "SRLI_D" => i.at(1) >> i.imm(2)?,
        "SRLI_W" => (i.at(1).low(32) >> i.imm(2)?).low(32),
        "MASKEQZ" | "MASKNEZ" => i.at(1).either(0.into()),
        "BSTRPICK_D" | "BSTRPICK_W" => (i.at(1) & up_to(2)?) >> i.imm(3)?,
        "BSTRINS_D" | "BSTRINS_W" => {
            let field = up_to(3)? & !low_mask(i.imm(4)?);
            i.at(1) & !field | i.at(2) << i.imm(4)? & field
        }
        _ => return None,
    })
}
