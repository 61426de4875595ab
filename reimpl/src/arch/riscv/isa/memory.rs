//! RISC-V's scalar loads and stores.

use crate::verify::semantics::Lifter;

pub fn lift(m: &Lifter) -> Option<()> {
    let address = || {
        m.signed_field(2, 12, 1);
        m.sum_of(1..3)
    };
    let load = |signed, bits| m.set(0, m.extend(signed, m.load(address(), bits), m.word()));
    match m.name {
        "LD" => load(true, 64),
        "LW" | "LWU" => load(m.name == "LW", 32),
        "LH" | "LHU" => load(m.name == "LH", 16),
        "LB" | "LBU" => load(m.name == "LB", 8),
        "FLQ" | "FSQ" => m.transfer(0, address(), 128),
        "SD" | "FLD" | "FSD" => m.transfer(0, address(), 64),
        "SW" | "FLW" | "FSW" | "LW_INX" | "SW_INX" => m.transfer(0, address(), 32),
        "SH" | "FLH" | "FSH" | "LH_INX" | "SH_INX" => m.transfer(0, address(), 16),
        "SB" => m.transfer(0, address(), 8),
        // Both halves of an aligned double have the same upper bits in their addresses.
        "PseudoRV32ZdinxLD" | "PseudoRV32ZdinxSD"
            if m.imm(2).is_none()
                && m.instr.mem_operands.iter().map(|it| it.alignment()).min() >= Some(8) =>
        {
            let upper = m.apply("riscv-lo", &[m.offset(m.arguments(m.get(2)).pop()?, 4)], 32);
            let places = [address(), m.add(m.get(1), upper)];
            match m.flags(0).def {
                true => m.set(0, m.concat(&places.map(|it| m.load(it, 32)))),
                false => (places.into_iter().zip([0, 32]))
                    .for_each(|(at, low)| m.store(at, m.slice(m.get(0), low, 32))),
            }
        }
        "LD_RV32" | "SD_RV32" | "PseudoRV32ZdinxLD" | "PseudoRV32ZdinxSD" => {
            m.transfer_members(0, address(), 4)
        }
        // These become one access, or two where the registers make no pair.
        "PseudoLD_RV32_OPT" | "PseudoSD_RV32_OPT" => {
            let start = m.sum_of(2..4);
            (0..2).for_each(|half| m.transfer(half, m.offset(start, 4 * half as i64), 32));
        }
        "PREFETCH_I" | "PREFETCH_R" | "PREFETCH_W" => {
            m.signed_field(1, 7, 32);
            m.perform(m.as_opcode(m.name, &[m.sum_of(0..2)]))
        }
        _ => return None,
    }
    Some(())
}
