//! What the harness needs to know of SystemZ: its llc flags, what to generate for it, and how to run
//! it.

mod copies;
mod exec;
mod generate;

use super::Port;
use crate::llc::Vocabulary;

pub(super) static PORT: Port = Port {
    vocabulary: Vocabulary {
        triple: "s390x-unknown-linux-gnu",
        marches: &[("systemz", "s390x")],
        flag_families: &["systemz-"],
        blamed_passes: "systemz-elim-compare systemz-long-branch systemz-post-rewrite
            systemz-shorten-inst",
        ..Vocabulary::NONE
    },
    platforms: exec::PLATFORMS,
    repertoire: generate::REPERTOIRE,
    ..Port::PLAIN
};
