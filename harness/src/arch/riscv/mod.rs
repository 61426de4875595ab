//! What the harness needs to know of RISC-V: its llc flags, what to generate for it, and how to run it.

mod constructs;
mod copies;
mod exec;
mod generate;

use super::Port;
use crate::llc::Vocabulary;

pub(super) static PORT: Port = Port {
    vocabulary: Vocabulary {
        triple: "riscv64-unknown-linux-gnu",
        flag_families: &["riscv-"],
        blamed_passes: "riscv-copyelim riscv-dead-defs riscv-expand-atomic-pseudo
            riscv-expand-pseudo riscv-indirect-branch-tracking riscv-insert-vsetvli
            riscv-late-branch-opt riscv-load-store-opt riscv-make-compressible riscv-move-merge
            riscv-post-ra-expand-pseudo riscv-push-pop-opt",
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
