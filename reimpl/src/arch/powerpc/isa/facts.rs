//! What PowerPC's instructions mean, and how its registers are laid out.

use super::{PowerPc, atomic, conditions, control, frame, integer, memory, vector};
use crate::verify::semantics::{Isa, Kind, Lifter, Position, Rest, Signature};

impl Isa for PowerPc {
    fn is_prefetch(&self, opcode: &str) -> bool {
        matches!(opcode, "DCBT" | "DCBTST")
    }

    fn traps(&self) -> &'static [&'static str] {
        &["TRAP"]
    }

    fn lift(&self, m: &Lifter) -> Option<()> {
        let name = integer::mnemonic(m.name);
        control::clobber_link_by_other_name(m);
        let described = (frame::lift(m, name).or_else(|| control::lift(m, name)))
            .or_else(|| atomic::lift(m))
            .or_else(|| memory::lift(m))
            .or_else(|| integer::lift(m, name))
            .or_else(|| conditions::lift(m, name))
            .or_else(|| vector::lift(m));
        if described.is_none() {
            m.perform(m.operation());
        }
        Some(())
    }

    fn parts(&self) -> &'static [(&'static str, Position)] {
        &[
            ("sub_32", Position::From(0)),
            ("sub_64", Position::Top),
            ("sub_lt", Position::From(3)),
            ("sub_gt", Position::From(2)),
            ("sub_eq", Position::From(1)),
            ("sub_un", Position::From(0)),
        ]
    }

    fn register_bits(&self, register: &str) -> Option<u32> {
        if register == "carry" {
            return Some(1);
        }
        let field = register
            .strip_prefix("cr")
            .filter(|rest| rest.starts_with(|first: char| first.is_ascii_digit()))?;
        Some(if field.len() == 1 { 4 } else { 1 })
    }

    /// A float is held in the format of a double.
    fn fills_register(&self, class: &str) -> bool {
        matches!(class, "f4rc" | "vssrc")
    }

    fn rest(&self, whole: &str, _: u32, _: &str) -> Rest {
        if whole.starts_with("cr") {
            Rest::Kept
        } else {
            Rest::Undefined
        }
    }

    /// Only SPE's own instructions reach the upper half of a general register.
    fn keeps_every_rest(&self, function: &Signature) -> bool {
        !function.target.triple.is_64_bit() && function.has_feature("spe")
    }

    fn float_control(&self) -> &'static [&'static str] {
        &["rm"]
    }

    fn fixed(&self) -> &'static [&'static str] {
        &["x2", "x13", "rm", "fp8", "bp8"]
    }

    fn frame_placeholders(&self) -> &'static [&'static str] {
        &["fp8", "bp8"]
    }

    /// The area for arguments is always part of the frame.
    fn call_frame(&self, _: &Lifter, _: bool) -> i64 {
        0
    }

    /// LLVM keeps the pseudo-instruction of a tail call, with the mask and the arguments, after the jump.
    fn kind(&self, opcode: &str) -> Kind {
        if opcode.starts_with("TAILB") {
            Kind::Annotation
        } else {
            Kind::Ordinary
        }
    }

    /// Where r0 would stand for zero, LLVM writes these.
    fn zero_registers(&self) -> &'static [&'static str] {
        &["zero", "zero8"]
    }

    fn fields(&self) -> &'static [&'static str] {
        &["cr0", "cr1", "cr2", "cr3", "cr4", "cr5", "cr6", "cr7"]
    }

    fn tuple_indices(&self) -> &'static [&'static str] {
        &["sub_gp8", "sub_vsx", "sub_pair", "sub_fp"]
    }

    fn absent_classes(&self, function: &Signature) -> Vec<&'static str> {
        let mut classes = function.lacking(&[("vslrc", "vsx"), ("sperc", "spe")]);
        classes.extend((!function.target.triple.is_64_bit()).then_some("g8rc"));
        classes
    }
}
