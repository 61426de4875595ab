use super::Platform;
use crate::layout::{Layout, numbered};

pub const RISCV64: Platform = Platform {
    name: "riscv64",
    triple: "riscv64-linux-gnu",
    flags: &["-mattr=+m,+a,+f,+d,+c,+zfh,+zba,+zbb,+zbc,+zbs,+zbkb,+zicond"],
    emulator: ["riscv64", "rv64,Zfh=true,zbkb=true"],
    clang_flags: &["--target=riscv64-linux-gnu", "-mno-relax"],
    stub: include_str!("../../../src/arch/riscv/riscv64.s"),
    filler: "$x0 = ADDI $x0, 1000",
    layout: |image| layout(image, 176, 8),
    vectors: "f v",
    has_opcode: |opcode| !opcode.contains("RV32") && can_be_compared(opcode),
    least: || [126, 0],
    ..Platform::PLAIN
};

pub const RISCV32: Platform = Platform {
    name: "riscv32",
    triple: "riscv32-linux-gnu",
    emulator: ["riscv32", "rv32,Zfh=true,zbkb=true"],
    clang_flags: &["--target=riscv32-linux-gnu", "-mno-relax"],
    layout: |image| layout(image, 160, 4),
    has_opcode: |opcode| !opcode.contains("RV64") && can_be_compared(opcode),
    least: || [99, 0],
    ..RISCV64
};

/// qemu 7.2's `ctzw` counts on into the upper half. A sign injection gives a NaN unless the bits
/// above a narrow float are all set, which those of a random input are not.
fn can_be_compared(opcode: &str) -> bool {
    !matches!(opcode, "CTZW" | "FSGNJ_H" | "FSGNJ_S")
}

fn layout(image: &mut Layout, start: u32, bytes: u32) {
    image.program_counter(start, bytes);
    image.row(&numbered("x#", 1..32), start + bytes, bytes);
    image.row(&numbered("f#_d", 0..32), start + 32 * bytes, 8);
}
