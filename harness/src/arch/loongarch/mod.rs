//! What the harness needs to know of LoongArch: its llc flags, what to generate for it, and how to run
//! it.

mod copies;
mod exec;
mod generate;

use super::Port;
use crate::llc::Vocabulary;

pub(super) static PORT: Port = Port {
    vocabulary: Vocabulary {
        flag_families: &["loongarch-"],
        ..Vocabulary::NONE
    },
    platforms: exec::PLATFORMS,
    repertoire: generate::REPERTOIRE,
    ..Port::PLAIN
};
