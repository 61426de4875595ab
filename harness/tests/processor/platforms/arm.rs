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
    least: || [185, 0],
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
            && !is_hardware_loop(opcode)
            && !reads_short_table(opcode)
    },
    least: || [850, 0],
    ..ARM
};

/// It needs a processor of the M profile.
fn is_mve(opcode: &str) -> bool {
    opcode.starts_with("MVE") || opcode.starts_with("MQ")
}

/// These pseudo-instructions need it too. On any other, llc prints no code for them.
fn is_hardware_loop(opcode: &str) -> bool {
    ["t2DoLoop", "t2WhileLoop", "t2Loop"]
        .iter()
        .any(|it| opcode.starts_with(it))
}

/// Its meaning is in terms of the table with full entries, which only the MIR has.
fn reads_short_table(opcode: &str) -> bool {
    opcode.ends_with("TBB_JT") || opcode.ends_with("TBH_JT")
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
        _ if matches!(
            slot.opcode.as_bytes(),
            [b'V', _, b'D' | b'T', b'1'..=b'4', ..]
        ) =>
        {
            return of_structure(slot, random);
        }
        _ if slot.opcode.starts_with("LDR")
            || slot.opcode.starts_with("STR")
            || ends(slot, "DUAL") =>
        {
            return of_access(slot, random);
        }
        _ if is_immediate(slot, slot.index) => Choice::Imm(code(slot, random)?),
        _ => return None,
    })
}

fn ends(slot: &Slot, suffixes: &str) -> bool {
    suffixes.split(' ').any(|it| slot.opcode.ends_with(it))
}

fn is_immediate(slot: &Slot, index: usize) -> bool {
    let operand = slot.desc.operands.get(index);
    operand.is_some_and(|it| it.class(false).is_none() && !it.is_predicate)
}

/// NEON's structures: the defs, the base, its alignment, an increment and the registers that are read.
fn of_structure(slot: &Slot, random: &mut Random) -> Option<Choice> {
    let class = |index: usize| slot.desc.operands.get(index)?.class(false);
    let is_like_previous =
        class(slot.index).is_some() && class(slot.index) == class(slot.index.wrapping_sub(1));
    match slot.index.checked_sub(slot.desc.def_count) {
        Some(1) => Some(Choice::Imm(random.pick(&[0, 0, 0, 8]))),
        Some(2) if ends(slot, "_UPD") => random.one_in(2).then_some(Choice::Reg("noreg")),
        None | Some(3..) if is_like_previous => {
            Some(Choice::After(1 + u16::from(slot.opcode.contains('q'))))
        }
        _ => None,
    }
}

/// An offset of ARM's is a register or none, and then a code.
fn of_access(slot: &Slot, random: &mut Random) -> Option<Choice> {
    let is_third_mode = ends(slot, "H SB D _PRE _POST DUAL");
    if ends(slot, "RD RD_PRE RD_POST")
        && slot.index == 1 + usize::from(slot.opcode.starts_with("STRD_"))
    {
        return Some(Choice::After(1));
    }
    if !is_immediate(slot, slot.index) {
        let has_none = ends(slot, "POST_IMM") || is_third_mode && random.one_in(2);
        return (has_none && is_immediate(slot, slot.index + 1)).then_some(Choice::Reg("noreg"));
    }
    let code = match () {
        _ if ends(slot, "POST_IMM") => random.below(1 << 13),
        _ if ends(slot, "rs _REG") => {
            (1 + random.below(31)) | random.below(2) << 12 | (1 + random.below(4)) << 13
        }
        _ if is_third_mode && slot.previous.is_some() => random.below(512),
        _ if is_third_mode => random.pick(&[0, 256]),
        _ => return None,
    };
    Some(Choice::Imm(code as i64))
}

/// The immediates that no range describes.
fn code(slot: &Slot, random: &mut Random) -> Option<i64> {
    Some(match () {
        _ if ends(slot, "BFC BFI") => {
            (!((u32::MAX >> random.below(32)) << random.below(32))).into()
        }
        _ if ends(slot, "si rs MVNs") => (1 + random.below(4) + 8 * random.below(32)) as i64,
        _ if slot.opcode.starts_with("VMOVv") => {
            random.pick(&[0, 0x800, 0xe00, 0xeff, 0x1e00, 0x1eff])
        }
        _ if ends(slot, "ri MOVi MVNi CCi spImm") && !ends(slot, "LSLri LSRri ASRri RORri") => {
            let byte = random.below(256) as u32;
            let rotated = byte.rotate_left(2 * random.below(16) as u32);
            random
                .pick(&[rotated, rotated, byte * 0x0101_0101, byte * 0x0100_0100])
                .into()
        }
        _ => return None,
    })
}
