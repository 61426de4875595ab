//! What the harness needs to know of ARM: its llc flags, what to generate for it, and how to run it.

mod constructs;
mod copies;
mod exec;
mod generate;

use super::Port;
use crate::llc::Vocabulary;

pub(super) static PORT: Port = Port {
    vocabulary: Vocabulary {
        valued_flags: "arm-implicit-it tail-predication",
        flag_families: &["arm-"],
        ..Vocabulary::NONE
    },
    platforms: exec::PLATFORMS,
    repertoire: generate::REPERTOIRE,
    constructs: constructs::CONSTRUCTS,
    ..Port::PLAIN
};
