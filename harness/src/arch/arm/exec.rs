//! How `exec` links and runs ARM code, and where its assembly stub stores the registers.

use crate::check::exec::platform::{Bank, Platform, integers, vectors};

pub(super) const PLATFORMS: &[Platform] = &[ARM];

const ARM: Platform = Platform {
    name: "arm",
    clang_flags: &["--target=armv7-linux-gnueabi"],
    stub: include_str!("arm.s"),
    call: "bl",
    has_thunks: true,
    is_64_bit: false,
    discarded: ".ARM.exidx* .ARM.extab*",
    banks: &[
        integers("gpr", 14, 4),
        Bank {
            stride: 8,
            ..vectors("dpr", 32, 8)
        },
    ],
    ..Platform::PLAIN
};
