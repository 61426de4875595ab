//! RISC-V's vector instructions. A pseudo-instruction is named `PseudoV`, its operation, its operands
//! and its group size. Its first input supplies the elements that it leaves as they are.

use crate::verify::semantics::{Lifter, after_one_of, is_one_of};

/// A register is followed at the shortest length, and the addresses in a frame at a longer one.
pub const BITS: u32 = 128;
/// The bit of the policy, which is the last operand, that lets the elements past the length be anything.
const TAIL_AGNOSTIC: i64 = 1;

/// Operations that overwrite a factor, each with the one that overwrites the addend.
const FUSED: [(&str, &str); 6] = [
    ("MADD", "MACC"),
    ("NMSUB", "NMSAC"),
    ("FMADD", "FMACC"),
    ("FMSUB", "FMSAC"),
    ("FNMADD", "FNMACC"),
    ("FNMSUB", "FNMSAC"),
];

pub fn lift(m: &Lifter) -> Option<()> {
    if moves_whole_registers(m.name) {
        m.transfer_members(0, m.get(1), m.vector_bytes().try_into().ok()?);
        return Some(());
    }
    if is_one_of("VMV1R_V VMV2R_V VMV4R_V VMV8R_V", m.name) {
        m.copy(0, 1);
        return Some(());
    }
    let (operation, form) = parse(m.name)?;
    // These read the first element, and a spilled vector is not reloaded for them.
    if m.name == "PseudoVMV_X_S"
        || operation == "FMV" && form.starts_with("FPR") && form.contains("_S")
    {
        let element = m.low(1, 1 << m.imm(2)?.clamp(3, 6));
        m.set(
            0,
            if operation == "MV" {
                m.sign_extend(element, m.width(0))
            } else {
                element
            },
        );
        return Some(());
    }
    let count = m.explicit_count();
    let policy = m.imm(count.checked_sub(1)?)?;
    if policy & TAIL_AGNOSTIC == 0 || form.contains("MASK") {
        return None;
    }
    let mut inputs = m.inputs(0..count);
    if let Some(untied) = m.name.strip_suffix("_TIED") {
        inputs.insert(0, m.undefined(m.width(0)));
        m.perform(m.as_opcode(untied, &inputs));
        return Some(());
    }
    let fused = FUSED
        .iter()
        .find(|pair| operation == pair.0 || operation == pair.1);
    let (_, accumulating) = fused.filter(|_| inputs.len() > 2)?;
    if operation != *accumulating {
        inputs.swap(0, 2);
    }
    let commuting = if form.starts_with("VV") { 0b110 } else { 0 };
    let name = format!("PseudoV{accumulating}_{form}");
    m.perform(m.as_opcode(&name, &inputs).commuting(commuting));
    Some(())
}

pub fn commuting(opcode: &str) -> u8 {
    let with_passthrough = "ADD AND OR XOR MIN MINU MAX MAXU MUL MULH MULHU WADD WADDU WMUL WMULU \
                            WMACC WMACCU SADD SADDU AADD AADDU SMUL";
    match parse(opcode) {
        Some((operation, form)) if form.starts_with("VV_") => match operation {
            "MSEQ" | "MSNE" if form.contains("MASK") => 0b110,
            "MSEQ" | "MSNE" => 0b11,
            _ if is_one_of(with_passthrough, operation) => 0b110,
            _ => 0,
        },
        Some(("MAND" | "MNAND" | "MOR" | "MNOR" | "MXOR" | "MXNOR", _)) => 0b11,
        _ => 0,
    }
}

fn parse(opcode: &str) -> Option<(&str, &str)> {
    opcode.strip_prefix("PseudoV")?.split_once('_')
}

/// These load or store one register after another, whatever the length is set to.
fn moves_whole_registers(opcode: &str) -> bool {
    after_one_of(
        "VS1R_ VS2R_ VS4R_ VS8R_ VL1RE VL2RE VL4RE VL8RE PseudoVSPILL PseudoVRELOAD",
        opcode,
    )
    .is_some()
}
