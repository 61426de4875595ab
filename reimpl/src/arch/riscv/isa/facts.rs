//! What RISC-V's registers are, and where each family of instructions is described.

use super::{RiscV, atomic, conditional, control, float, frame, integer, memory, vector, vsetvli};
use crate::verify::semantics::{Isa, Lifter, Position, Signature};

impl Isa for RiscV {
    fn long_branches(&self) -> &'static [&'static str] {
        &["PseudoJump"]
    }

    fn type_check_scratch(&self) -> (&'static [&'static str], usize) {
        (&["x6", "x7", "x28"], 2)
    }

    fn becomes_skip(&self, opcode: &str) -> bool {
        opcode.starts_with(conditional::PREFIX)
    }

    fn traps(&self) -> &'static [&'static str] {
        &["UNIMP"]
    }

    fn lift(&self, m: &Lifter) -> Option<()> {
        integer::lift(m)
            .or_else(|| memory::lift(m))
            .or_else(|| atomic::lift(m))
            .or_else(|| frame::lift(m))
            .or_else(|| control::lift(m))
            .or_else(|| conditional::lift(m))
            .or_else(|| float::lift(m))
            .or_else(|| vsetvli::lift(m))
            .or_else(|| vector::lift(m))
    }

    fn commuting(&self, opcode: &str) -> u8 {
        vector::commuting(opcode)
    }

    fn parts(&self) -> &'static [(&'static str, Position)] {
        &[
            ("sub_16", Position::From(0)),
            ("sub_32", Position::From(0)),
            ("sub_64", Position::From(0)),
        ]
    }

    /// The tables have a vector's size at the shortest length, and frames are followed at a longer one.
    fn register_bits(&self, register: &str) -> Option<u32> {
        register
            .strip_prefix('v')?
            .parse::<u8>()
            .ok()
            .map(|_| vector::BITS)
    }

    /// A function that never sets these makes no use of them, and IPRA may say that it keeps them.
    fn unlisted_assembly_clobbers(&self, m: &Lifter) -> &'static [&'static str] {
        match m.function_has(|opcode| opcode.contains("VSET")) {
            true => &["vl", "vtype"],
            false => &[],
        }
    }

    fn float_control(&self) -> &'static [&'static str] {
        &["frm"]
    }

    fn fixed(&self) -> &'static [&'static str] {
        &["x3", "x4", "frm", "vlenb"]
    }

    fn zero_registers(&self) -> &'static [&'static str] {
        &["x0"]
    }

    fn tuple_indices(&self) -> &'static [&'static str] {
        &["sub_gpr_", "sub_32_hi", "sub_vrm"]
    }

    fn absent_classes(&self, function: &Signature) -> Vec<&'static str> {
        function.lacking(&[
            ("fpr64", "d"),
            ("fpr128", "q"),
            ("fpr256", "xaifet"),
            ("ygpr", "experimental-y"),
        ])
    }
}
