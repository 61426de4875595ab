//! RISC-V.

mod abi;
mod encoder;
pub(super) mod isa;
pub(super) mod model;
pub mod quirks;

use crate::target::{BackEnd, Target};

pub(super) struct RiscV;

impl BackEnd for RiscV {
    fn register_bits(&self, spelling: &str) -> Option<u32> {
        match spelling {
            "riscv32" | "riscv32be" => Some(32),
            "riscv64" | "riscv64be" => Some(64),
            _ => None,
        }
    }

    fn default_cpu(&self, target: &Target) -> &'static str {
        match target.triple.is_64_bit() {
            true => "generic-rv64",
            false => "generic-rv32",
        }
    }
}
