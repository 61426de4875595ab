//! The bits of a result, for the instructions with which llc rounds a size, aligns a pointer or builds
//! a constant, and whose effects do not tell them.

use crate::verify::effect::{Bits, Inputs};

pub(super) fn result(i: &Inputs) -> Option<Bits> {
    let (family, rest) = i.name.split_at(i.name.find(|c: char| c.is_ascii_digit())?);
    let form = rest.trim_start_matches(|c: char| c.is_ascii_digit());
    let second = || match form {
        "rm" => Some(i.loaded),
        _ => (form.starts_with("ri") || form.starts_with("rr")).then(|| i.at(2)),
    };
    Some(match family {
        "AND" => i.at(1) & second()?,
        "OR" => i.at(1) | second()?,
        "ADD" if form != "rr" => i.at(1) + second()?,
        "SUB" if form != "rr" => i.at(1) - second()?,
        "IMUL" if form.starts_with("rmi") => i.loaded * i.at(6),
        "IMUL" => i.at(1) * second()?,
        "CMOV" => i.at(1).either(second()?),
        "XOR" if form == "rr" && i.instr.reg(1) == i.instr.reg(2) => 0.into(),
        "SHL" if form == "ri" => i.at(1) << i.imm(2)?,
        "NEG" if form == "r" => -i.at(1),
        "MOVZX" | "MOVSX" if form.starts_with("rr") => i.at(1).low(8),
        _ => return None,
    })
}
