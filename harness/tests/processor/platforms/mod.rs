//! What the test needs to know of each target and mode.

pub mod aarch64;
pub mod arm;
pub mod loongarch;
pub mod powerpc;
pub mod riscv;
pub mod systemz;
pub mod x86;

use regdiff_reimpl::target::OpcodeDesc;

use crate::layout::Layout;
use crate::random::Random;

pub struct Platform {
    pub name: &'static str,
    pub triple: &'static str,
    /// llc's flags, which turn on every extension that is to be tried.
    pub flags: &'static [&'static str],
    /// qemu's name for the architecture, and for the processor.
    pub emulator: [&'static str; 2],
    /// Builds the runtime.
    pub clang_flags: &'static [&'static str],
    /// That of `exec`, for its entry point and its system calls.
    pub stub: &'static str,
    /// An instruction in MIR that no pass touches, and that is at least as long as `trap`.
    pub filler: &'static str,
    /// An illegal instruction.
    pub trap: &'static [u8],
    /// What an indirect branch adds to its destination to stay in this mode.
    pub mode_bit: u64,
    pub layout: fn(&mut Layout),
    /// Registers that the layout has and no operand may name, separated by spaces.
    pub undrawn: &'static str,
    /// The flags, whose bits may be opaque in a step that still counts as real.
    pub status: &'static str,
    /// What the names of whole vector and floating-point registers have before their number.
    pub vectors: &'static str,
    /// Whether an opcode belongs to this mode, and can be run at all.
    pub has_opcode: fn(&str) -> bool,
    /// Draws the operands that neither the tables nor a step's fields describe.
    pub operand: fn(&Slot, &mut Random) -> Option<Choice>,
    /// It takes so many rounds to try all names that opaque opcodes share.
    pub twin_rounds: u64,
    /// How many opcodes have to be confirmed, and how many compared as twins.
    pub least: fn() -> [usize; 2],
}

/// An operand that is being drawn.
pub struct Slot<'a> {
    pub opcode: &'a str,
    pub desc: &'a OpcodeDesc,
    pub index: usize,
    /// What the platform chose for the operand before.
    pub previous: Option<Choice>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Choice {
    Imm(i64),
    /// By name. `noreg` is one.
    Reg(&'static str),
    /// The register whose number is so much higher than that of the operand before.
    After(u16),
    /// Distinct registers of this class, in ascending order, as this and all further operands.
    List {
        class: &'static str,
        are_defs: bool,
        are_consecutive: bool,
    },
}

impl Platform {
    const PLAIN: Self = Self {
        name: "",
        triple: "",
        flags: &[],
        emulator: ["", "max"],
        clang_flags: &[],
        stub: "",
        filler: "",
        trap: &[0; 4],
        mode_bit: 0,
        layout: |_| {},
        undrawn: "",
        status: "",
        vectors: "",
        has_opcode: |_| true,
        operand: |_, _| None,
        twin_rounds: 1,
        least: || [1, 0],
    };
}
