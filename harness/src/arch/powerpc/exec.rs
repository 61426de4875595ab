//! How `exec` links and runs PowerPC code, and where its assembly stub stores the registers.

use crate::check::exec::platform::{Bank, Platform, integers, vectors};

pub(super) const PLATFORMS: &[Platform] = &[POWERPC64];

const POWERPC64: Platform = Platform {
    name: "ppc64le",
    cpu: "power10",
    clang_flags: &["--target=powerpc64le-linux-gnu"],
    stub: include_str!("powerpc64.s"),
    call: "bl",
    has_thunks: true,
    stand_ins: &["fp8", "bp8", "zero8"],
    banks: &[
        integers("g8rc", 32, 8),
        vectors("vrrc", 32, 16),
        Bank {
            start: 272,
            ..vectors("f8rc", 32, 8)
        },
        Bank {
            start: 1280,
            stride: 1,
            ..vectors("crrc", 8, 1)
        },
    ],
    ..Platform::PLAIN
};
