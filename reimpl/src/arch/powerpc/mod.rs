//! PowerPC, 32 and 64 bits.

mod abi;
mod encoder;
pub(super) mod isa;
pub(super) mod model;
pub(super) mod quirks;

use crate::target::{BackEnd, Target};
use quirks::Quirks;

pub(super) struct PowerPc;

impl BackEnd for PowerPc {
    fn register_bits(&self, spelling: &str) -> Option<u32> {
        match spelling {
            "powerpc" | "powerpcspe" | "powerpcle" | "ppc" | "ppcle" | "ppc32" | "ppc32le" => {
                Some(32)
            }
            "powerpc64" | "powerpc64le" | "ppc64" | "ppc64le" | "ppu" => Some(64),
            _ => None,
        }
    }

    fn is_little_endian(&self, spelling: &str) -> bool {
        spelling.ends_with("le")
    }

    fn default_cpu(&self, target: &Target) -> &'static str {
        let triple = &target.triple;
        match triple.is_64_bit() {
            true if triple.is_little_endian() => "ppc64le",
            true if Quirks::of(target).default_cpu_follows_triple => "ppc64",
            false if triple.arch_name() == "powerpcspe" => "e500",
            _ => "generic",
        }
    }
}
