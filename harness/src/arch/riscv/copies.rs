//! The instructions and register classes with which the generator `copies` writes MIR for RISC-V.

use crate::generate::copies::dictionary::{Dictionary, access, family};

pub(super) const DICTIONARIES: &[Dictionary] = &[Dictionary {
    triple: "riscv64-linux-gnu",
    flags: "-mattr=+m",
    families: &[family(&["gpr"], "", 32)],
    accesses: &[access(
        "gpr",
        ["LD {p}, {n}00", "SD {r}, {p}, {n}00", "ADDI $x0, {n}"],
    )],
    pointer: ("gpr", "x9"),
    reserved: "x0 x1 x2 x3 x4 x8",
    status: "",
    controls: "",
    absent: "",
    always: &[],
    branch: "BEQ {p}, $x0, {to}",
    jump: "PseudoBR {to}",
    call: "PseudoCALL target-flags(riscv-call) &h, {mask}, implicit-def dead $x1",
    masks: &["csr_ilp32_lp64"],
    exit: "PseudoRET",
}];
