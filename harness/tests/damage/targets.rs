//! The targets whose code the tests damage.

use quickcheck::{Arbitrary, Gen};
use regdiff::llc::Llc;

/// A triple, registers that its C convention preserves, and registers that it does not.
const TARGETS: [(&str, &str, &str); 8] = [
    ("x86_64-linux-gnu", "rbx r12 r13 r14 r15", "rcx rsi r8 xmm3"),
    ("i686-linux-gnu", "ebx esi edi", "eax ecx edx"),
    (
        "aarch64-linux-gnu",
        "x19 x20 x23 x24 x27 x28 d8 d9 d14",
        "x2 x9 x15 q20",
    ),
    (
        "armv7-linux-gnueabihf",
        "r4 r5 r8 d8 d10 d12 d14",
        "r1 r3 d2",
    ),
    (
        "powerpc64le-linux-gnu",
        "r14 r20 r29 f14 f30 v25",
        "r5 r9 f3",
    ),
    ("riscv64-linux-gnu", "x9 x18 x22 x27", "x12 x15 x29"),
    ("s390x-linux-gnu", "r6 r9 r13 f8 f9 f15", "r3 r5 f3"),
    ("loongarch64-linux-gnu", "$r23 $r26 $r30", "$r6 $r12 $r19"),
];

/// Those that `llc` has. Only the last is missing from some that the tests support.
pub fn targets_of(llc: &Llc) -> Vec<(&'static str, &'static str, &'static str)> {
    let has_all = llc.back_ends().contains("loongarch");
    TARGETS[..TARGETS.len() - usize::from(!has_all)].to_vec()
}

pub fn clobber_some(names: &str, g: &mut Gen) -> String {
    let chosen = names.split(' ').filter(|_| u8::arbitrary(g) % 3 > 0);
    let list: Vec<String> = chosen.map(|name| format!("~{{{name}}}")).collect();
    format!("call void asm sideeffect \"\", \"{}\"()", list.join(","))
}
