use super::{Choice, Platform, Slot};
use crate::layout::{Layout, numbered};
use crate::random::Random;

pub const POWERPC64LE: Platform = Platform {
    name: "powerpc64le",
    triple: "powerpc64le-linux-gnu",
    flags: &["-mcpu=pwr10"],
    emulator: ["ppc64le", "power10"],
    clang_flags: &["--target=powerpc64le-linux-gnu"],
    stub: include_str!("../../../src/arch/powerpc/powerpc64.s"),
    filler: "NOP",
    layout,
    // A function that names the first gets a prologue, and a signal does not restore the second.
    undrawn: "x2 x13",
    status: "carry xer cr0",
    vectors: "v vsl f",
    // SPE has the encodings of AltiVec, a hash's slot is no access of the step, and the last four
    // name the count register of the other mode.
    has_opcode: |opcode| {
        !["EV", "EF", "SPE", "HASH"]
            .iter()
            .any(|it| opcode.starts_with(it))
            && !["BDNZ", "BDZ", "MTCTR", "MTCTRloop"].contains(&opcode)
    },
    least: || [450, 25],
    operand,
    ..Platform::PLAIN
};

fn layout(image: &mut Layout) {
    let general = |number: u32| 232 + 8 * number;
    image.row(&numbered("x#", 0..32), general(0), 8);
    image.program_counter(general(32), 8);
    image.row("ctr8 lr8", general(35), 8);
    image.bits("carry", (0, 1), general(37), 29);
    for field in 0..8 {
        image.bits(&format!("cr{field}"), (0, 4), general(38), 28 - 4 * field);
    }
    image.row(&numbered("f#", 0..32), 616, 8);
    image.row(&numbered("v#", 0..32), 896, 16);
    image.row(&numbered("vsl#", 0..32), 1440, 8);
}

fn operand(slot: &Slot, random: &mut Random) -> Option<Choice> {
    match (slot.opcode, slot.index) {
        // A bit of the field, and whether it has to be set.
        ("BCC", 0) => Some(Choice::Imm(
            (random.below(4) << 5 | random.below(2) << 3 | 4) as i64,
        )),
        ("MTOCRF" | "MTOCRF8", 0) | ("MFOCRF" | "MFOCRF8", 1) => {
            Some(Choice::Reg(random.pick(&["cr0", "cr2", "cr5", "cr7"])))
        }
        _ => None,
    }
}
