//! LoongArch.

mod abi;
mod encoder;
mod isa;
mod model;
mod quirks;

use crate::target::{BackEnd, Target};

pub(super) struct LoongArch;

impl BackEnd for LoongArch {
    fn register_bits(&self, spelling: &str) -> Option<u32> {
        match spelling {
            "loongarch32" => Some(32),
            "loongarch64" => Some(64),
            _ => None,
        }
    }

    fn default_cpu(&self, target: &Target) -> &'static str {
        match target.triple.is_64_bit() {
            true => "generic-la64",
            false => "generic-la32",
        }
    }
}
