//! RISC-V.

pub(super) mod isa;
