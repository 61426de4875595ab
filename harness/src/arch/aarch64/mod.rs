//! What the harness needs to know of AArch64: its llc flags, what to generate for it, and how to run
//! it.

mod constructs;
mod copies;
mod exec;
mod generate;

use super::Port;
use crate::llc::Vocabulary;

pub(super) static PORT: Port = Port {
    vocabulary: Vocabulary {
        marches: &[("arm64", "aarch64")],
        valued_flags: "aarch64-authenticated-lr-check-method aarch64-neon-syntax
            aarch64prelegalizercombiner-only-enable-rule
            aarch64postlegalizercombiner-only-enable-rule
            aarch64postlegalizerlowering-only-enable-rule",
        flag_families: &["aarch64-", "aarch64prelegalizer", "aarch64postlegalizer"],
        ..Vocabulary::NONE
    },
    platforms: exec::PLATFORMS,
    repertoire: generate::REPERTOIRE,
    constructs: constructs::CONSTRUCTS,
    ..Port::PLAIN
};
