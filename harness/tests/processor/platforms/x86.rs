use super::{Choice, Platform, Slot};
use crate::layout::{Layout, REGION, numbered};
use crate::random::Random;

/// The runtime's regions for the parts of XSAVE's area.
const LEGACY: u32 = 2 * REGION;
const YMM_UPPER: u32 = 3 * REGION;
const MASKS: u32 = 4 * REGION;
const ZMM_UPPER: u32 = 5 * REGION;
const ZMM_FROM_16: u32 = 6 * REGION;

pub const X86_64: Platform = Platform {
    name: "x86_64",
    triple: "x86_64-linux-gnu",
    flags: &["-mcpu=icelake-server", "-x86-use-vzeroupper=false"],
    emulator: ["x86_64", "max"],
    clang_flags: &["--target=x86_64-linux-gnu"],
    stub: include_str!("../../../src/arch/x86/x86_64.s"),
    filler: "TRAP",
    trap: &[0x0f, 0x0b],
    layout: |image| {
        let names = "rdi rsi rbp rbx rdx rax rcx rsp";
        image.row(&format!("{} {names}", numbered("r#", 8..16)), 40, 8);
        image.program_counter(168, 8);
        flags(image, 176);
        vectors(image, 16);
        if has_avx512() {
            wide_vectors(image);
        }
    },
    status: "eflags",
    vectors: "zmm fp st mm k tmm",
    has_opcode: |opcode| {
        // A scan of zero may keep the upper half, which LLVM takes to be clear. i386 runs these.
        let is_scan = starts_with_any(opcode, "BSF32 BSR32");
        // llc encodes these as the forms that do write the flags.
        let loses_suffix =
            opcode.ends_with("_NF") && starts_with_any(opcode, "ANDN BEXTR BLS BZHI");
        // It may also swap the sources of these, which changes the carry.
        let is_swapped = opcode.ends_with("_ND") && starts_with_any(opcode, "SHLD SHRD");
        (has_avx512() || !needs_avx512(opcode))
            && can_run(opcode)
            && !is_scan
            && !loses_suffix
            && !is_swapped
    },
    operand,
    twin_rounds: 16,
    least: || {
        if has_avx512() {
            [1750, 400]
        } else {
            [1200, 60]
        }
    },
    ..Platform::PLAIN
};

pub const I386: Platform = Platform {
    name: "i386",
    triple: "i686-linux-gnu",
    flags: &["-mcpu=skylake", "-x86-use-vzeroupper=false"],
    emulator: ["i386", "max"],
    clang_flags: &["--target=i686-linux-gnu"],
    stub: include_str!("../../../src/arch/x86/i386.s"),
    layout: |image| {
        image.row("edi esi ebp esp ebx edx ecx eax", 36, 4);
        image.program_counter(76, 4);
        flags(image, 84);
        vectors(image, 8);
    },
    // APX needs the other mode, and qemu has no AVX-512.
    has_opcode: |opcode| {
        let is_apx =
            ["_ND", "_NF", "_EVEX", "CCMP", "CTEST", "CFCMOV"].map(|it| opcode.contains(it));
        // qemu takes AMD's XOP for a `pop`.
        let is_xop = starts_with_any(opcode, XOP);
        // It also inverts the carry of `blsi`, and reads a whole vector for a scalar or for a count.
        let is_flawed = opcode.starts_with("BLSI")
            || starts_with_any(opcode, "VPSLL VPSRA VPSRL") && opcode.ends_with("Yrm")
            || starts_with_any(opcode, "VFM VFNM")
                && ["SSm", "SDm"].iter().any(|it| opcode.contains(it));
        let needs_rex = opcode.contains("64toPQI") || opcode.contains("PQIto64");
        let obstacles = [
            is_xop,
            is_flawed,
            needs_rex,
            needs_avx512(opcode),
            is_apx.contains(&true),
        ];
        can_run(opcode) && !obstacles.contains(&true)
    },
    twin_rounds: 4,
    least: || [850, 250],
    ..X86_64
};

const XOP: &str = "BEXTRI BLC BLSFILL T1MSKC TZMSK VFRCZ VPCMOV VPCOM VPHADDB VPHADDDQ VPHADDU VPHADDWD \
                   VPHADDWQ VPHSUBB VPHSUBDQ VPHSUBWD VPMAC VPMADC VPPERM VPROT VPSHA VPSHL";

fn starts_with_any(opcode: &str, prefixes: &str) -> bool {
    prefixes.split(' ').any(|prefix| opcode.starts_with(prefix))
}

/// The others cut the program counter to 16 bits, need a stack, or are expanded with the prologue.
fn can_run(opcode: &str) -> bool {
    !starts_with_any(opcode, "JCC_2 JMP_2 MOV32ImmSExt MOV64ImmSExt STACKALLOC")
}

/// CF, PF, ZF, SF and OF: each with its place in the semantics, and in the processor.
fn flags(image: &mut Layout, offset: u32) {
    for (low, shift) in [(0, 0), (2, 2), (6, 6), (7, 7), (11, 11)] {
        image.bits("eflags", (low, 1), offset, shift);
    }
}

fn vectors(image: &mut Layout, count: u32) {
    image.row(&numbered("xmm#", 0..count), LEGACY + 160, 16);
    for number in 0..count {
        image.part(&format!("ymm{number}"), 128, YMM_UPPER + 16 * number, 16);
    }
}

fn wide_vectors(image: &mut Layout) {
    image.row(&numbered("k#", 0..8), MASKS, 8);
    image.row(&numbered("zmm#", 16..32), ZMM_FROM_16, 64);
    for number in 0..16 {
        image.part(&format!("zmm{number}"), 256, ZMM_UPPER + 32 * number, 32);
    }
}

fn needs_avx512(opcode: &str) -> bool {
    opcode.starts_with('V') && opcode.replace("ZX", "").contains('Z')
}

/// qemu has none.
fn has_avx512() -> bool {
    #[cfg(target_arch = "x86_64")]
    return is_x86_feature_detected!("avx512bw");
    #[cfg(not(target_arch = "x86_64"))]
    false
}

/// An address is a base, a scale, an index, a displacement and, in that order, a segment.
fn operand(slot: &Slot, random: &mut Random) -> Option<Choice> {
    let operands = &slot.desc.operands;
    // llc turns this into `vpalignr` without cutting the count to the number of elements.
    if slot.opcode.starts_with("VALIGN") && slot.index + 1 == operands.len() {
        return Some(Choice::Imm(random.below(2) as i64));
    }
    if slot.opcode.contains("rb")
        && slot.opcode.starts_with('V')
        && slot.index + 1 == operands.len()
    {
        // A rounding mode.
        return operands[slot.index]
            .class(true)
            .is_none()
            .then_some(Choice::Imm(1));
    }
    let is_register = |index: usize| operands.get(index).map(|it| it.class(true).is_some());
    let base = (0..operands.len()).find(|&base| {
        (operands[base].is_memory || slot.opcode.starts_with("LEA") && base == 1)
            && (0..5).all(|place| is_register(base + place) == Some(place % 2 == 0))
    })?;
    Some(match slot.index.checked_sub(base)? {
        1 => Choice::Imm(1 << random.below(4)),
        2 if random.one_in(3) => Choice::Reg("noreg"),
        // i386 also holds larger ones, which llc's verifier refuses.
        3 => Choice::Imm((random.word() as i32).into()),
        4 => Choice::Reg("noreg"),
        _ => return None,
    })
}
