//! LoongArch's loads and stores. Each moves operand 0, at the sum of the next two.

use crate::verify::semantics::Lifter;

pub fn lift(m: &Lifter) -> Option<()> {
    let (family, format) = m.name.split_once('_').unwrap_or((m.name, ""));
    let bits = match format {
        "B" | "BU" => Some(8),
        "H" | "HU" => Some(16),
        "W" | "WU" | "S" => Some(32),
        "D" => Some(64),
        _ => None,
    };
    let offset_by = |field, multiple: u32| {
        m.signed_field(2, field, multiple.into());
        m.sum_of(1..3)
    };
    let address = || match family {
        _ if family.ends_with('X') => m.sum_of(1..3),
        "LDPTR" | "STPTR" => offset_by(14, 4),
        _ => offset_by(12, 1),
    };
    match family {
        "LD" | "LDX" | "LDPTR" => {
            let loaded = m.load(address(), bits?);
            m.set(0, m.extend(!format.ends_with('U'), loaded, m.word()))
        }
        "ST" | "STX" | "STPTR" | "FLD" | "FLDX" | "FST" | "FSTX" => m.transfer(0, address(), bits?),
        "VLD" | "VLDX" | "VST" | "VSTX" => m.transfer(0, address(), 128),
        "XVLD" | "XVLDX" | "XVST" | "XVSTX" => m.transfer(0, address(), 256),
        "PseudoLD" if format == "CFR" => m.transfer(0, address(), m.word()),
        "PseudoST" if format == "CFR" => m.store(address(), m.zero_extend(m.get(0), m.word())),
        "VSTELM" | "XVSTELM" => {
            let (bits, count) = (bits?, m.width(0) / bits?);
            let place = m.field(3, 0..=i64::from(count) - 1, 1)? as u32 % 32;
            m.store(
                offset_by(8, bits / 8),
                m.slice(m.get(0), place * bits, bits),
            )
        }
        "VLDREPL" | "XVLDREPL" => {
            let bytes = bits? / 8;
            let element = m.load(offset_by(12 - bytes.ilog2(), bytes), bits?);
            m.set(0, m.concat(&vec![element; (m.width(0) / bits?) as usize]))
        }
        "PRELD" => m.perform(m.as_opcode(m.name, &[m.input(0), address()])),
        _ => return None,
    }
    Some(())
}
