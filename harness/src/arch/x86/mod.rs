//! What the harness needs to know of x86: its llc flags, what to generate for it, and how to run it.

mod antidep;
mod constructs;
mod copies;
mod exec;
mod generate;

use super::Port;
use crate::llc::Vocabulary;

pub(super) static PORT: Port = Port {
    vocabulary: Vocabulary {
        triple: "x86_64-unknown-linux-gnu",
        marches: &[("x86", "i386"), ("x86-64", "x86_64")],
        valued_flags: "x86-asm-syntax x86-align-branch",
        switches: "no-x86-call-frame-opt",
        flag_families: &["x86-"],
        blamed_passes: "x86-avoid-trailing-call x86-compress-evex x86-execution-domain-fix
            x86-expand-pseudo x86-fast-tile-config x86-fixup-bw-insts x86-fixup-inst-tuning
            x86-fixup-leas x86-fixup-vector-constants x86-fp-stackifier x86-lower-tile-copy
            x86-lvi-load x86-lvi-ret x86-return-thunks x86-seses x86-tile-config
            x86-wineh-unwindv2",
        renamed_passes: &[
            ("lowertilecopy", "x86-lower-tile-copy"),
            ("tileconfig", "x86-tile-config"),
            ("x86-argument-stack-slot", "x86argumentstackrebase"),
            ("x86-codegen", "x86-fp-stackifier"),
            ("x86-evex-to-vex-compress", "x86-compress-evex"),
            ("x86-pseudo", "x86-expand-pseudo"),
        ],
        relaxed_load_flags: &[(0, "relax-elf-relocations"), (19, "x86-relax-relocations")],
        ..Vocabulary::NONE
    },
    platforms: exec::PLATFORMS,
    repertoire: generate::REPERTOIRE,
    constructs: constructs::CONSTRUCTS,
    crashes: constructs::CRASHES,
    masks_split_registers: true,
};
