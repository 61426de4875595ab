//! SystemZ.

mod abi;
mod encoder;
pub(super) mod isa;
pub(super) mod model;
pub(super) mod quirks;

use crate::target::BackEnd;

pub(super) struct SystemZ;

impl BackEnd for SystemZ {
    fn register_bits(&self, spelling: &str) -> Option<u32> {
        matches!(spelling, "s390x" | "systemz").then_some(64)
    }

    fn is_little_endian(&self, _spelling: &str) -> bool {
        false
    }
}
