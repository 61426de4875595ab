//! AArch64.

pub(super) mod isa;
