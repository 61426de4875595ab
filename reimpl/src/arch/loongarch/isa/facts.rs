//! What LoongArch's registers are, and where each family of instructions is described.

use super::{LoongArch, control, float, integer, memory};
use crate::verify::semantics::{Equalities, Lifter, Position};

impl Equalities for LoongArch {
    fn lift(&self, m: &Lifter) -> Option<()> {
        integer::lift(m)
            .or_else(|| memory::lift(m))
            .or_else(|| control::lift(m))
            .or_else(|| float::lift(m))
    }

    fn lifts_frame_code(&self) -> bool {
        true
    }

    /// A condition register is spilled as a word.
    fn register_bits(&self, register: &str) -> Option<u32> {
        register.starts_with("fcc").then_some(1)
    }

    fn parts(&self) -> &'static [(&'static str, Position)] {
        &[
            ("sub_32", Position::From(0)),
            ("sub_64", Position::From(0)),
            ("sub_128", Position::From(0)),
        ]
    }

    fn fixed(&self) -> &'static [&'static str] {
        &["r2", "r21"]
    }
}
