//! The instructions and register classes with which the generator `copies` writes MIR for ARM.

use crate::generate::copies::dictionary::{Dictionary, access, family};

pub(super) const DICTIONARIES: &[Dictionary] = &[Dictionary {
    triple: "armv7-linux-gnueabihf",
    flags: "-mattr=+neon",
    families: &[
        // The verifier of llc 23 refuses the parts of `qpr_vfp2`, which has the same members.
        family(&["mqpr", "dpr_vfp2", "spr"], "", 32),
        family(&["qqpr", "qpr", "dpr"], "", 32),
    ],
    accesses: &[
        access(
            "qpr",
            [
                "VLD1q64 {p}, 0, 14, $noreg",
                "VST1q64 {p}, 0, {r}, 14, $noreg",
                "VMOVv4i32 {n}, 14, $noreg",
            ],
        ),
        access(
            "dpr",
            [
                "VLDRD {p}, {n}, 14, $noreg",
                "VSTRD {r}, {p}, {n}, 14, $noreg",
                "FCONSTD {n}, 14, $noreg",
            ],
        ),
        access(
            "spr",
            [
                "VLDRS {p}, {n}, 14, $noreg",
                "VSTRS {r}, {p}, {n}, 14, $noreg",
                "FCONSTS {n}, 14, $noreg",
            ],
        ),
    ],
    pointer: ("rgpr", "r4"),
    reserved: "",
    status: "",
    controls: "",
    absent: "",
    always: &["14", "$noreg"],
    branch: "CMPri {p}, {n}, 14, $noreg, implicit-def $cpsr\nBcc {to}, 0, $cpsr",
    jump: "B {to}",
    call: "BL &h, {mask}, implicit-def dead $lr, implicit $sp",
    masks: &["csr_aapcs"],
    exit: "BX_RET 14, $noreg",
}];
