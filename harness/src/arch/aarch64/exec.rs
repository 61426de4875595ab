//! How `exec` links and runs AArch64 code, and where its assembly stub stores the registers.

use crate::check::exec::platform::{Platform, integers, vectors};

pub(super) const PLATFORMS: &[Platform] = &[AARCH64];

const AARCH64: Platform = Platform {
    name: "aarch64",
    clang_flags: &["--target=aarch64-linux-gnu"],
    directives: ".arch armv9-a+crypto+sve2+sme+memtag\n",
    stub: include_str!("aarch64.s"),
    call: "bl",
    has_thunks: true,
    banks: &[
        integers("gpr64sp", 32, 8),
        integers("gpr32common", 31, 4),
        vectors("fpr128", 32, 16),
        vectors("fpr64", 32, 8),
    ],
    ..Platform::PLAIN
};
