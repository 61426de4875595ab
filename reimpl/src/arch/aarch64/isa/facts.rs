//! What AArch64's registers are, and where each family of instructions is described.

use std::borrow::Cow;

use super::{AArch64, control, frame, integer, memory, scalable, vector};
use crate::arch::aarch64::quirks::Quirks;
use crate::target::Target;
use crate::verify::semantics::{Equalities, Lifter, Position, Rest, first_of_group};

impl Equalities for AArch64 {
    fn mixes_canary_with_frame(&self, target: &Target) -> bool {
        target.triple.is_windows() && Quirks::of(target).canary_is_mixed_with_frame
    }

    fn lift(&self, m: &Lifter) -> Option<()> {
        frame::note_tag(m);
        memory::lift(m)
            .or_else(|| integer::lift(m))
            .or_else(|| control::lift(m))
            .or_else(|| frame::lift(m))
            .or_else(|| vector::lift(m))
            .or_else(|| scalable::lift(m))
    }

    fn lifts_frame_code(&self) -> bool {
        true
    }

    /// A late pass shortens the entries of a jump table, and this reads the table at any width.
    fn canonical<'n>(&self, opcode: &'n str) -> Cow<'n, str> {
        first_of_group(&["JumpTableDest32 JumpTableDest16 JumpTableDest8"], opcode).into()
    }

    fn parts(&self) -> &'static [(&'static str, Position)] {
        const LOW: Position = Position::From(0);
        &[
            ("sub_32", LOW),
            ("bsub", LOW),
            ("hsub", LOW),
            ("ssub", LOW),
            ("dsub", LOW),
            ("zsub", LOW),
            ("psub", LOW),
        ]
    }

    /// A scalable vector has bits beyond its q register, at any length but the shortest.
    fn register_bits(&self, register: &str) -> Option<u32> {
        match register.strip_prefix('z') {
            Some(number) if number.parse::<u8>().is_ok() => Some(256),
            _ => (register == "nzcv").then_some(32),
        }
    }

    /// Arm ARM B1.2: a write to a narrower view of any register zeroes the rest.
    fn rest(&self, _: &str, _: u32, _: &str) -> Rest {
        Rest::Zeroed
    }

    fn float_control(&self) -> &'static [&'static str] {
        &["fpcr"]
    }

    fn is_completed_later(&self, opcode: &str) -> bool {
        ["TAGP", "IRGstack"]
            .iter()
            .any(|start| opcode.starts_with(start))
    }

    fn fixed(&self) -> &'static [&'static str] {
        &["fpcr"]
    }

    fn ignored(&self) -> &'static [&'static str] {
        &["vg"]
    }
}
