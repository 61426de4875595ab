//! How `exec` links and runs SystemZ code, and where its assembly stub stores the registers.

use crate::check::exec::platform::{Bank, Platform, integers, vectors};

pub(super) const PLATFORMS: &[Platform] = &[SYSTEMZ];

const SYSTEMZ: Platform = Platform {
    name: "s390x",
    clang_flags: &["--target=s390x-linux-gnu"],
    directives: ".machine z15\n",
    stub: include_str!("systemz.s"),
    call: "brasl %r14,",
    is_little_endian: false,
    banks: &[
        integers("gr64bit", 16, 8),
        Bank {
            start: 4,
            ..integers("gr32bit", 16, 4)
        },
        vectors("vr128bit", 32, 16),
        vectors("fp64bit", 16, 8),
    ],
    ..Platform::PLAIN
};
