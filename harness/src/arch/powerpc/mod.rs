//! What the harness needs to know of PowerPC: its llc flags, what to generate for it, and how to run
//! it.

mod constructs;
mod copies;
mod exec;
mod generate;

use super::Port;
use crate::llc::Vocabulary;

pub(super) static PORT: Port = Port {
    vocabulary: Vocabulary {
        marches: &[
            ("ppc32", "powerpc"),
            ("ppc32le", "powerpcle"),
            ("ppc64", "powerpc64"),
            ("ppc64le", "powerpc64le"),
        ],
        valued_flags: "ppc-gpr-icmps",
        flag_families: &["ppc-"],
        ..Vocabulary::NONE
    },
    platforms: exec::PLATFORMS,
    repertoire: generate::REPERTOIRE,
    constructs: constructs::CONSTRUCTS,
    ..Port::PLAIN
};
