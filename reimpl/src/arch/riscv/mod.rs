//! RISC-V.

mod abi;
pub(super) mod isa;

pub(super) struct RiscV;
