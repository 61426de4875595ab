//! AArch64.

mod abi;
pub(super) mod compact;
mod encoder;
pub(super) mod isa;
pub(super) mod model;
pub(super) mod quirks;
pub(super) mod windows;

use crate::target::{BackEnd, Triple};

pub(super) struct AArch64;

impl BackEnd for AArch64 {
    fn register_bits(&self, spelling: &str) -> Option<u32> {
        (spelling.starts_with("aarch64") || spelling.starts_with("arm64")).then_some(64)
    }

    fn narrows_pointers(&self, triple: &Triple) -> bool {
        triple.arch_name().ends_with("_32")
    }

    fn foreign_abi(&self, spelling: &str) -> Option<&'static str> {
        match spelling {
            "arm64ec" => Some("arm64ec"),
            "arm64_32" | "aarch64_32" => Some("arm64_32"),
            _ => None,
        }
    }
}
