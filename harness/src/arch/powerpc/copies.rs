//! The instructions and register classes with which the generator `copies` writes MIR for PowerPC.

use crate::generate::copies::dictionary::{Dictionary, access, family};

pub(super) const DICTIONARIES: &[Dictionary] = &[Dictionary {
    triple: "powerpc64le-linux-gnu",
    flags: "",
    families: &[family(&["g8rc"], "", 32)],
    accesses: &[access(
        "g8rc",
        ["LD {n}00, {p}", "STD {r}, {n}00, {p}", "LI8 {n}"],
    )],
    pointer: ("g8rc_and_g8rc_nox0", "x29"),
    reserved: "x1 x2 x13 x30 x31 fp8 bp8",
    status: "carry",
    controls: "",
    absent: "",
    always: &[],
    branch: "$cr0 = CMPDI {p}, {n}\nBCC 76, $cr0, {to}",
    jump: "B {to}",
    call: "BL8 &h, {mask}, implicit-def dead $lr8, implicit $rm",
    masks: &["csr_ppc64"],
    exit: "BLR8 implicit $lr8, implicit $rm",
}];
