//! 32-bit ARM and Thumb.

mod abi;
pub(super) mod isa;

pub(super) struct Arm;
