use super::{Choice, Platform, Slot};
use crate::layout::{Layout, numbered};
use crate::random::Random;

const ALWAYS: i64 = 14;
const CPSR: u32 = 96;

pub const ARM: Platform = Platform {
    name: "arm",
    triple: "armv8a-linux-gnueabihf",
    flags: &["-mattr=+neon,+fullfp16"],
    emulator: ["arm", "max"],
    clang_flags: &["--target=armv7-linux-gnueabi"],
    stub: include_str!("../../../src/arch/arm/arm.s"),
    filler: "UDF 0",
    trap: &[0xf0, 0x00, 0xf0, 0xe7],
    layout: |image| layout(image, 0),
    status: "cpsr fpscr fpscr_nzcv",
    vectors: "d s q",
    // Only Thumb can predicate NEON, and the vector instructions are otherwise the same in both.
    has_opcode: |opcode| !opcode.starts_with(['t', 'V']) && !is_mve(opcode),
    operand,
    ..Platform::PLAIN
};

pub const THUMB: Platform = Platform {
    name: "thumb",
    triple: "thumbv8a-linux-gnueabihf",
    // No instruction is to be swapped for a shorter one.
    flags: &[
        "-mattr=+neon,+fullfp16",
        "-t2-reduce-limit=0",
        "-t2-reduce-limit2=0",
        "-t2-reduce-limit3=0",
    ],
    filler: "tUDF 0",
    trap: &[0x00, 0xde],
    mode_bit: 1,
    layout: |image| layout(image, 1),
    // The first would predicate the trap, the second needs a frame, and the others the M profile.
    has_opcode: |opcode| {
        opcode.starts_with(['t', 'V'])
            && !["t2IT", "tADDframe", "t2PAC", "t2PACBTI", "t2AUT", "t2BTI"].contains(&opcode)
    },
    ..ARM
};

/// It needs a processor of the M profile.
fn is_mve(opcode: &str) -> bool {
    opcode.starts_with("MVE") || opcode.starts_with("MQ")
}

fn layout(image: &mut Layout, is_thumb: u32) {
    image.row(&format!("{} sp lr", numbered("r#", 0..13)), 32, 4);
    image.program_counter(92, 4);
    image.bits("cpsr", (28, 4), CPSR, 28);
    image.bits("fpscr_nzcv", (28, 4), 496, 28);
    image.constant(CPSR, (5, 1), is_thumb);
    image.row(&numbered("d#", 0..32), 240, 8);
}

fn operand(slot: &Slot, random: &mut Random) -> Option<Choice> {
    let operands = &slot.desc.operands;
    let operand = &operands[slot.index];
    let follows_condition = slot.index > 0 && operands[slot.index - 1].is_predicate;
    Some(match slot.previous {
        Some(Choice::Imm(ALWAYS)) if follows_condition => Choice::Reg("noreg"),
        _ if operand.is_predicate && follows_condition => Choice::Reg("cpsr"),
        _ if operand.is_predicate && random.one_in(2) => Choice::Imm(ALWAYS),
        _ if operand.is_predicate => Choice::Imm(random.below(14) as i64),
        _ if operand.is_optional_def => Choice::Reg(random.pick(&["noreg", "cpsr"])),
        _ if slot.desc.is_variadic() && slot.index + 1 == operands.len() => {
            let class = match slot.opcode.get(..5) {
                Some("VLDMD" | "VSTMD") => "dpr",
                Some("VLDMS" | "VSTMS") => "spr",
                _ if slot.opcode.starts_with('t') && !slot.opcode.starts_with("t2") => "tgpr",
                _ => "rgpr",
            };
            Choice::List {
                class,
                are_defs: slot.desc.may_load(),
                are_consecutive: slot.opcode.starts_with('V'),
            }
        }
        _ => return coded(slot, random),
    })
}

/// The operands that hold a code, or that no range describes.
fn coded(slot: &Slot, random: &mut Random) -> Option<Choice> {
    let (opcode, operands) = (slot.opcode, &slot.desc.operands);
    let is_immediate = |index: usize| {
        operands
            .get(index)
            .is_some_and(|it| it.class(false).is_none() && !it.is_predicate)
    };
    let ends = |suffixes: &str| suffixes.split(' ').any(|it| opcode.ends_with(it));
    let is_access = opcode.starts_with("LDR") || opcode.starts_with("STR") || ends("DUAL");
    let is_second_mode = is_access && ends("rs _REG POST_IMM");
    let is_third_mode = is_access && ends("H SB D _PRE _POST DUAL");
    let is_structure = matches!(opcode.as_bytes(), [b'V', _, b'D' | b'T', b'1'..=b'4', ..]);
    let is_like_previous = slot.index > 0
        && operands[slot.index - 1].class(false) == operands[slot.index].class(false);
    let is_run = is_structure
        && operands[slot.index].tied_to.is_none()
        && (slot.index < slot.desc.def_count || slot.index > slot.desc.def_count + 2)
        || ends("RD RD_PRE RD_POST")
            && opcode.starts_with(['L', 'S'])
            && slot.index == 1 + usize::from(opcode.starts_with("STRD_"));
    if is_run && is_like_previous && !is_immediate(slot.index) {
        return Some(Choice::After(1 + u16::from(opcode.contains('q'))));
    }
    if !is_immediate(slot.index) {
        let is_offset =
            is_immediate(slot.index + 1) && (is_third_mode && random.one_in(2) || ends("POST_IMM"));
        let is_increment = is_structure
            && slot.index == slot.desc.def_count + 2
            && ends("_UPD")
            && random.one_in(2);
        return (is_offset || is_increment).then_some(Choice::Reg("noreg"));
    }
    let byte = random.below(256) as u32;
    Some(Choice::Imm(match () {
        _ if is_structure && slot.index == slot.desc.def_count + 1 => random.pick(&[0, 0, 0, 8]),
        _ if is_second_mode && ends("POST_IMM") => random.below(1 << 13) as i64,
        _ if is_second_mode => {
            (1 + random.below(31) | random.below(2) << 12 | (1 + random.below(4)) << 13) as i64
        }
        _ if is_third_mode && slot.previous.is_some() => random.below(512) as i64,
        _ if is_third_mode => random.pick(&[0, 256]),
        _ if ends("BFC BFI") => !((u32::MAX >> random.below(32)) << random.below(32)) as i64,
        _ if ends("si rs MVNs") => (1 + random.below(4) + 8 * random.below(32)) as i64,
        _ if opcode.starts_with("VMOVv") => random.pick(&[0, 0x800, 0xe00, 0xeff, 0x1e00, 0x1eff]),
        _ if ends("ri MOVi MVNi CCi spImm") && !ends("LSLri LSRri ASRri RORri") => {
            let rotated = byte.rotate_left(2 * random.below(16) as u32);
            random.pick(&[rotated, rotated, byte * 0x0101_0101, byte * 0x0100_0100]) as i64
        }
        _ => return None,
    }))
}
