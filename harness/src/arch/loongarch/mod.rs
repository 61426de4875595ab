//! What the harness needs to know of LoongArch: its llc flags, what to generate for it, and how to run
//! it.

mod copies;
mod exec;
mod generate;

use super::Port;
use crate::llc::Vocabulary;

pub(super) static PORT: Port = Port {
    vocabulary: Vocabulary {
        triple: "loongarch64-unknown-linux-gnu",
        flag_families: &["loongarch-"],
        blamed_passes: "loongarch-dead-defs loongarch-expand-atomic-pseudo loongarch-expand-pseudo",
        ..Vocabulary::NONE
    },
    platforms: exec::PLATFORMS,
    repertoire: generate::REPERTOIRE,
    ..Port::PLAIN
};
