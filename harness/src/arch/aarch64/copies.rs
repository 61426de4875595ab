//! The instructions and register classes with which the generator `copies` writes MIR for AArch64.

use crate::generate::copies::dictionary::{Dictionary, access, family};

pub(super) const DICTIONARIES: &[Dictionary] = &[Dictionary {
    triple: "aarch64-linux-gnu",
    flags: "",
    families: &[
        family(&["gpr64common", "gpr32common"], "gpr32common", 31),
        family(&["fpr128", "fpr64"], "fpr64", 32),
        family(&["dddd", "dd", "fpr64"], "", 32),
        family(&["qq", "fpr128"], "", 32),
    ],
    accesses: &[
        access(
            "gpr64",
            ["LDRXui {p}, {n}", "STRXui {r}, {p}, {n}", "MOVi64imm {n}"],
        ),
        access(
            "gpr32",
            ["LDRWui {p}, {n}", "STRWui {r}, {p}, {n}", "MOVi32imm {n}"],
        ),
        access(
            "fpr128",
            ["LDRQui {p}, {n}", "STRQui {r}, {p}, {n}", "MOVIv2d_ns {n}"],
        ),
        access(
            "fpr64",
            ["LDRDui {p}, {n}", "STRDui {r}, {p}, {n}", "FMOVDi {n}"],
        ),
        access("dd", ["LD1Twov8b {p}", "ST1Twov8b {r}, {p}", ""]),
        access("dddd", ["LD1Fourv8b {p}", "ST1Fourv8b {r}, {p}", ""]),
        access("qq", ["LD1Twov16b {p}", "ST1Twov16b {r}, {p}", ""]),
    ],
    pointer: ("gpr64common", "x19"),
    reserved: "x18 fp lr",
    status: "nzcv",
    controls: "fpcr",
    absent: "",
    always: &[],
    branch: "TBZX {p}, 4{n}, {to}",
    jump: "B {to}",
    call: "BL &h, {mask}, implicit-def dead $lr, implicit $sp",
    masks: &[
        "csr_aarch64_aapcs",
        "csr_aarch64_aavpcs",
        "csr_aarch64_rt_mostregs",
    ],
    exit: "RET_ReallyLR",
}];
