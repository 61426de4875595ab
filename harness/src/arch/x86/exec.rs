//! How `exec` links and runs x86 code, and where its assembly stub stores the registers.

use crate::check::exec::platform::{Platform, integers, vectors};

pub(super) const PLATFORMS: &[Platform] = &[X86_64, I386];

const X86_64: Platform = Platform {
    name: "x86_64",
    clang_flags: &["--target=x86_64-linux-gnu"],
    stub: include_str!("x86_64.s"),
    call: "call",
    pushed: 8,
    wide_feature: Some("avx"),
    stand_ins: &["rip"],
    banks: &[
        integers("gr64", 16, 8),
        integers("gr32", 16, 4),
        vectors("vr256", 16, 32),
        vectors("vr128", 16, 16),
    ],
    ..Platform::PLAIN
};

const I386: Platform = Platform {
    name: "i386",
    clang_flags: &["--target=i686-linux-gnu"],
    stub: include_str!("i386.s"),
    is_64_bit: false,
    pushed: 4,
    banks: &[
        integers("gr32", 8, 4),
        vectors("vr256", 8, 32),
        vectors("vr128", 8, 16),
    ],
    ..X86_64
};
