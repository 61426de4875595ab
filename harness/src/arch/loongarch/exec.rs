//! How `exec` links and runs LoongArch code, and where its assembly stub stores the registers.

use crate::check::exec::platform::{Platform, integers, vectors};

pub(super) const PLATFORMS: &[Platform] = &[Platform {
    name: "loongarch64",
    cpu: "la464",
    // qemu has LSX only from 8.1, so the runtime does without it.
    clang_flags: &["--target=loongarch64-linux-gnu", "-mno-lsx"],
    stub: include_str!("loongarch64.s"),
    call: "bl",
    banks: &[
        integers("gpr", 32, 8),
        vectors("fpr64", 32, 8),
        vectors("fpr32", 32, 4),
    ],
    ..Platform::PLAIN
}];
