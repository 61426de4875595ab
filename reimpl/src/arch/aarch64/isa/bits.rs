//! The bits of a result, for the instructions with which llc rounds a size, aligns a pointer or builds
//! a constant, and whose effects do not tell them.

use crate::verify::effect::{Bits, Doubt, Inputs, low_mask};

pub(super) fn result(i: &Inputs) -> Option<Bits> {
    // The operand with a left shift, or with an extension and a shift.
    let shifted = || i.imm(3).filter(|&by| by < 64).map(|by| i.at(2) << by);
    let extended = || Some(i.at(2).low(8) << (i.imm(3)? & 7));
    let multiple = |bytes: i64| Bits::unknown(Doubt::Lost) * bytes;
    Some(match i.name {
        "ANDXri" | "ANDWri" | "ANDSXri" => i.at(1) & logical_immediate(i.imm(2)?)?,
        "ORRXri" | "ORRWri" => i.at(1) | logical_immediate(i.imm(2)?)?,
        "ADDXrs" | "ADDWrs" | "ADDSXrs" | "ADDWri" => i.at(1) + shifted()?,
        "SUBXrs" | "SUBWrs" | "SUBSXrs" | "SUBSXri" | "SUBWri" => i.at(1) - shifted()?,
        "ADDXrx" => i.at(1) + extended()?,
        "SUBXrx" | "SUBSXrx" | "SUBSXrx64" => i.at(1) - extended()?,
        "MADDXrrr" | "MADDWrrr" => i.at(3) + i.at(1) * i.at(2),
        "UMADDLrrr" | "SMADDLrrr" => (i.at(3) + i.at(1) * i.at(2)).low(32),
        "UMSUBLrrr" | "SMSUBLrrr" => (i.at(3) - i.at(1) * i.at(2)).low(32),
        "MSUBXrrr" => i.at(3) - i.at(1) * i.at(2),
        "CSELXr" | "CSELWr" => i.at(1).either(i.at(2)),
        "MOVZWi" => i.at(1) << i.imm(2)?,
        "MOVNXi" | "MOVNWi" => !(i.at(1) << i.imm(2)?),
        "MOVKWi" => i.at(1) & !(0xffff << (i.imm(3)? & 31)) | i.at(2) << i.imm(3)?,
        "UBFMXri" | "SBFMXri" => field(i, 64)?,
        "UBFMWri" | "SBFMWri" => field(i, 32)?,
        "RDVLI_XI" | "RDSVLI_XI" => multiple(16) * i.at(1),
        "CNTB_XPiI" => multiple(16) * i.at(2),
        "CNTH_XPiI" => multiple(8) * i.at(2),
        "CNTW_XPiI" => multiple(4) * i.at(2),
        // A tag is in the top byte.
        "IRG" => i.at(1).low(56),
        "ADDG" => (i.at(1) + i.at(2) * 16).low(56),
        _ => return None,
    })
}

/// The source's bits up to operand 3, rotated right by operand 2.
fn field(i: &Inputs, width: i64) -> Option<Bits> {
    let (right, top) = (i.imm(2)? & (width - 1), i.imm(3)? & (width - 1));
    let source = match i.name.starts_with('U') {
        true => i.at(1) & low_mask(top + 1),
        false => i.at(1).low(top + 1),
    };
    Some(match top >= right {
        true if i.name.starts_with('U') => source >> right,
        true => (source >> right).low(top + 1 - right),
        false => source << (width - right),
    })
}

/// A run of ones, rotated within an element that is repeated.
fn logical_immediate(code: i64) -> Option<i64> {
    let size = 1 << ((code >> 12 & 1) << 6 | !code & 63).checked_ilog2()?;
    let run = Bits::from(low_mask((code & (size - 1)) + 1));
    let element = run.rotated(-(code >> 6 & 63), size).constant(64)?;
    Some((0..64 / size).fold(0, |all, place| all | element << (place * size)))
}
