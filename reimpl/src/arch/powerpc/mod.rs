//! PowerPC, 32 and 64 bits.

mod abi;
pub(super) mod isa;

pub(super) struct PowerPc;
