use super::Platform;
use crate::layout::{Layout, numbered};

pub const LOONGARCH64: Platform = Platform {
    name: "loongarch64",
    triple: "loongarch64-linux-gnu",
    flags: &["-mattr=+d,-lsx,-relax"],
    emulator: ["loongarch64", "la464"],
    clang_flags: &["--target=loongarch64-linux-gnu", "-mno-lsx"],
    stub: include_str!("../../../src/arch/loongarch/loongarch64.s"),
    filler: "$r0 = ANDI $r0, 0",
    trap: &[0xff; 4],
    layout,
    vectors: "f vr xr fcc",
    least: || [130, 0],
    ..Platform::PLAIN
};

fn layout(image: &mut Layout) {
    image.program_counter(176, 8);
    image.row(&numbered("r#", 1..32), 192, 8);
    image.row(&numbered("f#_64", 0..32), 464, 8);
}
