//! PowerPC, 32 and 64 bits.

pub(super) mod isa;
