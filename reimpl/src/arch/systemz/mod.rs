//! SystemZ.

mod abi;
pub(super) mod isa;

pub(super) struct SystemZ;
