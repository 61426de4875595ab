use super::Platform;
use crate::layout::{Layout, numbered};

pub const S390X: Platform = Platform {
    name: "s390x",
    triple: "s390x-linux-gnu",
    flags: &["-mcpu=z15"],
    emulator: ["s390x", "max"],
    clang_flags: &["--target=s390x-linux-gnu"],
    stub: include_str!("../../../src/arch/systemz/systemz.s"),
    filler: "$r0d = LGR $r0d",
    layout,
    status: "cc",
    vectors: "v f",
    least: || [440, 60],
    ..Platform::PLAIN
};

fn layout(image: &mut Layout) {
    // The semantics has a bit for each value of the condition code, as a branch's mask does.
    image.coded("cc", (0, 4), 40, (12, 2), |code| 8 >> code);
    image.program_counter(48, 8);
    image.row(&numbered("r#d", 0..16), 56, 8);
    image.row(&numbered("f#d", 0..16), 256, 8);
    image.row(&numbered("v#", 0..16), 512, 8);
    image.row(&numbered("v#", 16..32), 640, 16);
}
