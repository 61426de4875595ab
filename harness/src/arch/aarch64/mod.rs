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
        triple: "aarch64-unknown-linux-gnu",
        marches: &[("arm64", "aarch64")],
        valued_flags: "aarch64-authenticated-lr-check-method aarch64-neon-syntax
            aarch64prelegalizercombiner-only-enable-rule
            aarch64postlegalizercombiner-only-enable-rule
            aarch64postlegalizerlowering-only-enable-rule",
        flag_families: &["aarch64-", "aarch64prelegalizer", "aarch64postlegalizer"],
        blamed_passes: "aarch64-a57-fp-load-balancing aarch64-branch-targets aarch64-collect-loh
            aarch64-copyelim aarch64-expand-pseudo aarch64-falkor-hwpf-fix-late
            aarch64-fix-cortex-a53-835769-pass aarch64-jump-tables aarch64-ldst-opt
            aarch64-lower-homogeneous-prolog-epilog aarch64-post-coalescer-pass aarch64-ptrauth
            aarch64-redundantcondbranch aarch64-sls-hardening aarch64-speculation-hardening",
        ..Vocabulary::NONE
    },
    platforms: exec::PLATFORMS,
    repertoire: generate::REPERTOIRE,
    constructs: constructs::CONSTRUCTS,
    ..Port::PLAIN
};
