//! What the harness needs to know of RISC-V: its llc flags, what to generate for it, and how to run it.

mod constructs;
mod copies;
mod exec;
mod generate;

use super::Port;
use crate::llc::Vocabulary;

pub(super) static PORT: Port = Port {
    vocabulary: Vocabulary {
        flag_families: &["riscv-"],
        renamed_passes: &[("riscv-expand-pseudolisimm32", "riscv-post-ra-expand-pseudo")],
        lists_absent_features: true,
        ..Vocabulary::NONE
    },
    platforms: exec::PLATFORMS,
    repertoire: generate::REPERTOIRE,
    constructs: constructs::CONSTRUCTS,
    crashes: constructs::CRASHES,
    ..Port::PLAIN
};
