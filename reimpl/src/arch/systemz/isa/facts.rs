//! What SystemZ's instructions mean, and how its registers are laid out.

use crate::mir::Instr;
use crate::target::Tables;
use crate::verify::semantics::{Isa, Lifter, Position, Rest, Signature, is_one_of};
use std::borrow::Cow;

use super::{SystemZ, control, fields, integer, memory, names, vector};

impl Isa for SystemZ {
    fn long_branches(&self) -> &'static [&'static str] {
        &["BRCL", "JG"]
    }

    fn is_prefetch(&self, opcode: &str) -> bool {
        opcode.starts_with("PFD")
    }

    fn members(&self, outer: &Instr, tables: &Tables) -> Option<Vec<Instr>> {
        control::access_and_trap(outer, tables)
    }

    fn traps(&self) -> &'static [&'static str] {
        &["Trap"]
    }

    fn lift(&self, m: &Lifter) -> Option<()> {
        let name = m.name.trim_end_matches("_MemFoldPseudo");
        (control::lift(m).or_else(|| memory::lift(m, name)))
            .or_else(|| integer::lift(m, name))
            .or_else(|| fields::lift(m))
            .or_else(|| vector::lift(m))
    }

    fn converting_copy(&self, m: &Lifter) -> Option<()> {
        fields::copy_to_code(m)
    }

    fn canonical<'n>(&self, opcode: &'n str) -> Cow<'n, str> {
        names::canonical(opcode).into()
    }

    fn commuting(&self, opcode: &str) -> u8 {
        match opcode {
            "MAEBR" | "MADBR" | "MSEBR" | "MSDBR" => 0b110,
            _ if is_one_of("AEBR ADBR AXBR MEEBR MDBR MXBR", opcode) => 0b11,
            _ => 0,
        }
    }

    fn parts(&self) -> &'static [(&'static str, Position)] {
        &[
            ("subreg_l32", Position::From(0)),
            ("subreg_h16", Position::Top),
            ("subreg_h32", Position::Top),
            ("subreg_h64", Position::Top),
            ("subreg_r32", Position::Top),
            ("subreg_r64", Position::Top),
        ]
    }

    /// The condition code is kept as one bit for each of its four values.
    fn register_bits(&self, register: &str) -> Option<u32> {
        match register {
            "cc" => Some(4),
            _ => (register.starts_with('f') && register.ends_with('h')).then_some(16),
        }
    }

    fn rest(&self, whole: &str, _: u32, _: &str) -> Rest {
        if whole.starts_with('r') {
            Rest::Kept
        } else {
            Rest::Undefined
        }
    }

    fn pairs_start_high(&self) -> bool {
        true
    }

    fn float_control(&self) -> &'static [&'static str] {
        &["fpc"]
    }

    fn fixed(&self) -> &'static [&'static str] {
        &["a0", "a1", "fpc"]
    }

    /// The area for arguments is always part of the frame.
    fn call_frame(&self, _: &Lifter, _: bool) -> i64 {
        0
    }

    fn extends_stack(&self, opcode: &str) -> bool {
        opcode == "CallBASR_STACKEXT"
    }

    fn tuple_indices(&self) -> &'static [&'static str] {
        &["subreg_l64"]
    }

    fn absent_classes(&self, function: &Signature) -> Vec<&'static str> {
        function.lacking(&[("vr128bit", "vector")])
    }

    fn sizes_call_frames_early(&self) -> bool {
        true
    }
}
