//! The instructions and register classes with which the generator `copies` writes MIR for LoongArch.

use crate::generate::copies::dictionary::{Dictionary, access, family};

pub(super) const DICTIONARIES: &[Dictionary] = &[Dictionary {
    triple: "loongarch64-linux-gnu",
    flags: "",
    families: &[family(&["gpr"], "", 32)],
    accesses: &[access(
        "gpr",
        ["LD_D {p}, {n}00", "ST_D {r}, {p}, {n}00", "ADDI_D $r0, {n}"],
    )],
    pointer: ("gpr", "r23"),
    reserved: "r0 r1 r2 r3 r21 r22",
    status: "",
    controls: "",
    absent: "",
    always: &[],
    branch: "BEQZ {p}, {to}",
    jump: "PseudoBR {to}",
    call: "BL &h, {mask}, implicit-def dead $r1",
    masks: &["csr_ilp32s_lp64s"],
    exit: "PseudoRET",
}];
