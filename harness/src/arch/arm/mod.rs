//! What the harness needs to know of ARM: its llc flags, what to generate for it, and how to run it.

mod constructs;
mod copies;
mod exec;
mod generate;

use super::Port;
use crate::llc::Vocabulary;

pub(super) static PORT: Port = Port {
    vocabulary: Vocabulary {
        triple: "armv7-unknown-linux-gnueabihf",
        valued_flags: "arm-implicit-it tail-predication",
        flag_families: &["arm-"],
        blamed_passes: "arm-block-placement arm-branch-targets arm-cp-islands
            arm-execution-domain-fix arm-fix-cortex-a57-aes-1742098 arm-ldst-opt
            arm-low-overhead-loops arm-mve-vpt arm-pseudo arm-sls-hardening thumb2-reduce-size",
        ..Vocabulary::NONE
    },
    platforms: exec::PLATFORMS,
    repertoire: generate::REPERTOIRE,
    constructs: constructs::CONSTRUCTS,
    ..Port::PLAIN
};
