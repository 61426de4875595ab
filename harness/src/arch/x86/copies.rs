//! The instructions and register classes with which the generator `copies` writes MIR for x86.

use crate::generate::copies::dictionary::{Dictionary, access, family};

pub(super) const DICTIONARIES: &[Dictionary] = &[X86_64, I686];

const X86_64: Dictionary = Dictionary {
    triple: "x86_64-linux-gnu",
    flags: "-mattr=+avx2",
    families: &[
        family(&["gr64_with_sub_8bit", "gr32", "gr16", "gr8"], "gr32", 16),
        family(&["gr64_with_sub_8bit", "gr32"], "gr32", 16),
        family(&["gr32", "gr16", "gr8"], "", 16),
        family(&["vr256", "vr128"], "vr128", 16),
    ],
    accesses: &[
        access(
            "gr64",
            [
                "MOV64rm {p}, 1, $noreg, {n}00, $noreg",
                "MOV64mr {p}, 1, $noreg, {n}00, $noreg, {r}",
                "MOV64ri32 {n}",
            ],
        ),
        access(
            "gr32",
            [
                "MOV32rm {p}, 1, $noreg, {n}00, $noreg",
                "MOV32mr {p}, 1, $noreg, {n}00, $noreg, {r}",
                "MOV32ri {n}",
            ],
        ),
        access(
            "gr16",
            [
                "MOV16rm {p}, 1, $noreg, {n}00, $noreg",
                "MOV16mr {p}, 1, $noreg, {n}00, $noreg, {r}",
                "MOV16ri {n}",
            ],
        ),
        access(
            "gr8",
            [
                "MOV8rm {p}, 1, $noreg, {n}00, $noreg",
                "MOV8mr {p}, 1, $noreg, {n}00, $noreg, {r}",
                "MOV8ri {n}",
            ],
        ),
        access(
            "vr256",
            [
                "VMOVUPSYrm {p}, 1, $noreg, {n}00, $noreg",
                "VMOVUPSYmr {p}, 1, $noreg, {n}00, $noreg, {r}",
                "",
            ],
        ),
        access(
            "vr128",
            [
                "VMOVUPSrm {p}, 1, $noreg, {n}00, $noreg",
                "VMOVUPSmr {p}, 1, $noreg, {n}00, $noreg, {r}",
                "",
            ],
        ),
    ],
    pointer: ("gr64", "rbx"),
    reserved: "rsp rbp rip",
    status: "eflags",
    controls: "mxcsr",
    absent: "_ND _NF _EVEX",
    always: &[],
    branch: "CMP64ri32 {p}, {n}, implicit-def $eflags\nJCC_1 {to}, 4, implicit $eflags",
    jump: "JMP_1 {to}",
    call: "CALL64pcrel32 &h, {mask}, implicit $rsp, implicit $ssp",
    masks: &["csr_64", "csr_win64", "csr_64_rt_allregs"],
    exit: "RET 0",
};

const I686: Dictionary = Dictionary {
    triple: "i686-linux-gnu",
    families: &[
        family(&["gr32", "gr16"], "", 8),
        family(&["gr32_abcd", "gr16_abcd", "gr8_abcd_l"], "", 4),
    ],
    flags: "",
    pointer: ("gr32", "esi"),
    branch: "CMP32ri {p}, {n}, implicit-def $eflags\nJCC_1 {to}, 4, implicit $eflags",
    call: "CALLpcrel32 &h, {mask}, implicit $esp, implicit $ssp",
    masks: &["csr_32"],
    ..X86_64
};
