//! The moves, constants and spills of floating-point and vector registers. All else on them is opaque.

use super::addresses::pool_operand;
use super::blocks;
use super::control::flags;
use crate::arch::neon::{Reach, Structures};
use crate::verify::semantics::{Lifter, List, Term, after_one_of};

pub fn lift(m: &Lifter) -> Option<()> {
    let lane = |index| Some(32 * (m.unsigned_field(index, 1, 1)? as u32 & 1));
    match m.name {
        "VMOVD" | "VMOVS" | "VMOVRS" | "VMOVSR" | "MQPRCopy" | "VMSR_P0" | "VMRS_P0" => {
            m.set(0, m.get(1))
        }
        // These copy MVE's carry.
        "VMRS_FPSCR_NZCVQC" | "VMSR_FPSCR_NZCVQC" => {
            m.set(0, m.get(1));
            m.pass_over_defs();
        }
        "MVE_VPNOT" if m.imm(2)? == 0 => m.set(0, blocks::other_lanes(m, m.get(1))),
        name if after_one_of("VTBL3 VTBL4 VTBX3 VTBX4", name).is_some() => look_up(m)?,
        "VMOVRH" | "VMOVHR" => m.set(0, m.zero_extend(m.low(1, 16), 32)),
        "VORRd" | "VORRq" if m.same(1, 2) => m.set(0, m.get(1)),
        "VORRd" | "VORRq" => m.set(0, m.or(m.get(1), m.get(2))),
        "MVE_VORR" if m.same(1, 2) && m.imm(3)? == 0 => m.set(0, m.get(1)),
        "VBSPd" | "VBSPq" | "VBSLd" | "VBSLq" => select_bits(m, [1, 2, 3]),
        "VBITd" | "VBITq" => select_bits(m, [3, 2, 1]),
        "VBIFd" | "VBIFq" => select_bits(m, [3, 1, 2]),
        // A late pass moves single floats with these, to keep them in NEON's pipeline.
        "VEXTd32" => m.set(0, m.slice(m.concat(&[m.get(1), m.get(2)]), lane(3)?, 64)),
        "VDUPLN32d" => m.set(0, m.concat(&[m.slice(m.get(1), lane(2)?, 32); 2])),
        "VMOVDRR" => m.set(0, m.concat(&[m.get(1), m.get(2)])),
        "VMOVRRD" => (0..2).for_each(|it| m.set(it, m.slice(m.get(2), 32 * it as u32, 32))),
        "VGETLNi32" => m.set(0, m.slice(m.get(1), lane(2)?, 32)),
        "VSETLNi32" => m.set(0, m.insert(m.get(1), lane(3)?, m.get(2))),
        "VMOVD0" | "VMOVQ0" => m.set(0, m.constant(0, m.width(0))),
        "VLDRD" | "VSTRD" => scalar(m, 64, 4)?,
        "VLDRS" | "VSTRS" => scalar(m, 32, 4)?,
        "VLDRH" | "VSTRH" => scalar(m, 16, 2)?,
        "VLDR_P0_off" | "VSTR_P0_off" | "VLDR_FPSCR_NZCVQC_off" | "VSTR_FPSCR_NZCVQC_off" => {
            m.transfer(0, m.offset(m.get(1), m.field(2, -508..=508, 4)?), 32);
            m.require_alignment(4);
        }
        "VLDMQIA" | "VSTMQIA" | "MQQPRLoad" | "MQQPRStore" | "MQQQQPRLoad" | "MQQQQPRStore" => {
            m.transfer_members(0, m.get(1), 8);
            m.require_alignment(4);
        }
        name if name.starts_with("VMOVv") => m.set(0, m.constant(uniform(m)?, m.width(0))),
        name if name.starts_with("VSEL") => {
            let codes = [("EQ", 0), ("VS", 6), ("GE", 10), ("GT", 12)];
            let (_, code) = codes
                .into_iter()
                .find(|code| name[4..].starts_with(code.0))?;
            m.set(0, m.choose(flags(m).condition(m, code), m.get(1), m.get(2)));
        }
        name => whole_vector(m, after_one_of("MVE_VLDR MVE_VSTR", name)?)?,
    }
    Some(())
}

/// A pseudo-instruction names the whole table, and its expansion the first register of that.
fn look_up(m: &Lifter) -> Option<()> {
    let (name, count) = (&m.name[..5], m.name[4..5].parse::<u32>().ok()?);
    let place = 1 + usize::from(name.starts_with("VTBX"));
    let member = |index: u32| match m.name.ends_with("Pseudo") {
        true => Some(m.slice(m.get(place), 64 * index, 64)),
        false => Some(m.register(m.tables.reg(&format!(
            "d{}",
            u32::from(m.tables.encoding(m.instr.reg(place)?)) + index
        ))?)),
    };
    let mut inputs: List = (0..count).map(member).collect::<Option<_>>()?;
    inputs.extend(m.inputs((1..place).chain([place + 1])));
    m.set(0, m.apply(name, &inputs, 64));
    Some(())
}

/// The operands with the mask, the bits for its ones and those for its zeros.
fn select_bits(m: &Lifter, operands: [usize; 3]) {
    let [mask, ones, zeros] = operands.map(|it| m.get(it));
    m.set(0, m.or(m.and(mask, ones), m.and(m.not(mask), zeros)));
}

/// The constant, if all its bits are the same. Above its byte, the code says where that goes.
fn uniform(m: &Lifter) -> Option<i64> {
    match (m.name.rsplit_once('i')?.1, m.imm(1)?) {
        ("32", 0) | ("16", 0x800) | ("8", 0xe00) | ("64", 0x1e00) => Some(0),
        ("8", 0xeff) | ("64", 0x1eff) => Some(-1),
        _ => None,
    }
}

/// The offset counts in `unit`, and its ninth bit says to subtract the eight below it.
fn scalar(m: &Lifter, bits: u32, unit: i64) -> Option<()> {
    // FastISel writes no offset as `$noreg`.
    let code = m.unsigned_field(2, 9, 1).or(m.is_absent(2).then_some(0))?;
    let base: Term = pool_operand(m, 1).map_or_else(|| m.get(1), |entry| m.relocated(entry));
    let amount = (code & 0xff) * if code >> 8 & 1 == 1 { -unit } else { unit };
    m.transfer(0, m.offset(base, amount), bits);
    m.require_alignment(unit as u32);
    Some(())
}

/// MVE's accesses at a base and an offset, which may name a stack object.
fn whole_vector(m: &Lifter, sizes: &str) -> Option<()> {
    let element = Some(8 << "BHW".find(sizes.get(..1)?)?).filter(|_| !sizes.contains('_'))?;
    let unit = i64::from(element / 8);
    let address = m.offset(m.get(1), m.field(2, -127 * unit..=127 * unit, unit)?);
    if !matches!(sizes, "BU8" | "HU16" | "WU32") || m.imm(3)? != 0 {
        // It widens or narrows, or has a predicate.
        let mut inputs = blocks::inputs(m, (0..1).chain(3..m.explicit_count()));
        inputs.push(address);
        m.perform_at(m.as_opcode(m.name, &inputs), address);
        return Some(());
    }
    let structures = Structures {
        fields: 1,
        element,
        reach: Reach::AllLanes,
        alignment: element / 8,
    };
    match m.flags(0).def {
        true => m.set(0, structures.load(m, address, m.undefined(128), 64)),
        false => structures.store(m, address, m.low(0, 128), 64),
    }
    Some(())
}
