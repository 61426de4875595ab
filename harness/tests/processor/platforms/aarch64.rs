use super::Platform;
use crate::layout::{Layout, numbered};

pub const AARCH64: Platform = Platform {
    name: "aarch64",
    triple: "aarch64-linux-gnu",
    flags: &["-mattr=+v8.7a,+fullfp16,+cssc,+rcpc,+rcpc-immo"],
    // With SVE, a second record of the context overrides the vector registers.
    emulator: ["aarch64", "max,sve=off,sme=off"],
    clang_flags: &["--target=aarch64-linux-gnu"],
    stub: include_str!("../../../src/arch/aarch64/aarch64.s"),
    filler: "UDF 0",
    layout,
    status: "nzcv",
    vectors: "z p q",
    // qemu has no compare-and-branch.
    has_opcode: |opcode| !opcode.starts_with("CB") || opcode.contains('Z'),
    least: || [725, 0],
    ..Platform::PLAIN
};

fn layout(image: &mut Layout) {
    image.row(&format!("{} fp lr sp", numbered("x#", 0..29)), 184, 8);
    image.program_counter(440, 8);
    image.bits("nzcv", (28, 4), 448, 28);
    image.row(&numbered("q#", 0..32), 480, 16);
}
