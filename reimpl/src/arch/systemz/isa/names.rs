//! SystemZ's opaque opcodes that are one operation under several names.

use crate::verify::semantics::{Lifter, first_of_group};

/// Each line is one operation, at the width of its operands.
const GROUPS: &[&str] = &[
    "CS CSY",
    "CDS CDSY",
    "ICM ICMY",
    "AEBR WFASB",
    "ADBR WFADB",
    "SEBR WFSSB",
    "SDBR WFSDB",
    "MEEBR WFMSB",
    "MDBR WFMDB",
    "DEBR WFDSB",
    "DDBR WFDDB",
    "MAEBR WFMASB",
    "MADBR WFMADB",
    "MSEBR WFMSSB",
    "MSDBR WFMSDB",
    "CEBR WFCSB",
    "CDBR WFCDB",
    "KEBR WFKSB",
    "KDBR WFKDB",
    "SQEBR WFSQSB",
    "SQDBR WFSQDB",
    "LDEBR WLDEB",
    "LEDBRA WLEDB",
    "FIEBRA WFISB",
    "FIDBRA WFIDB",
];

pub fn canonical(opcode: &str) -> &str {
    first_of_group(GROUPS, opcode.trim_end_matches("_MemFoldPseudo"))
}

/// The opcode that takes a register in place of the memory operand, and how many bits it loads.
pub fn register_form(m: &Lifter, name: &str) -> Option<(String, u32)> {
    let form = format!("{name}R");
    let opcode = m.tables.opcode(&form)?;
    let desc = m.tables.desc(opcode);
    let bits = m.width_in(opcode, desc.operands.len().checked_sub(1)?)?;
    let is_alike = !desc.may_load() && !desc.is_branch() && !desc.is_call();
    is_alike.then_some((form, bits))
}
