//! SystemZ.

pub(super) mod isa;
