//! 32-bit ARM and Thumb.

pub(super) mod isa;
