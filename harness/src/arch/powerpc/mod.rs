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
        triple: "powerpc64le-unknown-linux-gnu",
        marches: &[
            ("ppc32", "powerpc"),
            ("ppc32le", "powerpcle"),
            ("ppc64", "powerpc64"),
            ("ppc64le", "powerpc64le"),
        ],
        valued_flags: "ppc-gpr-icmps",
        flag_families: &["ppc-"],
        blamed_passes: "ppc-atomic-expand ppc-branch-select ppc-early-ret ppc-pre-emit-peephole
            ppc-vsx-fma-mutate",
        ..Vocabulary::NONE
    },
    platforms: exec::PLATFORMS,
    repertoire: generate::REPERTOIRE,
    constructs: constructs::CONSTRUCTS,
    ..Port::PLAIN
};
