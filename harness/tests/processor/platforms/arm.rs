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
    has_opcode: |opcode| !opcode.starts_with('t') && !opcode.starts_with("MVE"),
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
    has_opcode: |opcode| opcode.starts_with('t'),
    ..ARM
};

fn layout(image: &mut Layout, is_thumb: u32) {
    image.row(&format!("{} sp lr", numbered("r#", 0..13)), 32, 4);
    image.program_counter(92, 4);
    image.bits("cpsr", (0, 4), CPSR, 28);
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
        _ => return None,
    })
}
