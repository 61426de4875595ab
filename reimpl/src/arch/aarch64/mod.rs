//! AArch64.

mod abi;
pub(super) mod isa;

pub(super) struct AArch64;
