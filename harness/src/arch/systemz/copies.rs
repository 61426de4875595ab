//! The instructions and register classes with which the generator `copies` writes MIR for SystemZ.

use crate::generate::copies::dictionary::{Dictionary, access, family};

pub(super) const DICTIONARIES: &[Dictionary] = &[Dictionary {
    triple: "s390x-linux-gnu",
    flags: "-mcpu=z13",
    families: &[
        family(&["gr128bit", "gr64bit", "gr32bit"], "", 16),
        family(&["gr64bit", "gr32bit"], "", 16),
    ],
    accesses: &[
        access(
            "gr128bit",
            [
                "L128 {p}, {n}00, $noreg",
                "ST128 {r}, {p}, {n}00, $noreg",
                "",
            ],
        ),
        access(
            "gr64bit",
            [
                "LG {p}, {n}00, $noreg",
                "STG {r}, {p}, {n}00, $noreg",
                "LGHI {n}",
            ],
        ),
        access(
            "gr32bit",
            [
                "L {p}, {n}00, $noreg",
                "ST {r}, {p}, {n}00, $noreg",
                "LHI {n}",
            ],
        ),
    ],
    pointer: ("addr64bit", "r10d"),
    reserved: "r11d r14d r15d",
    status: "cc",
    controls: "",
    absent: "",
    always: &[],
    branch: "CGHI {p}, {n}, implicit-def $cc\nBRC 14, 8, {to}, implicit $cc",
    jump: "J {to}",
    call: "CallBRASL &h, {mask}, implicit-def dead $r14d, implicit-def dead $cc, implicit $fpc",
    masks: &["csr_systemz_elf"],
    exit: "Return",
}];
