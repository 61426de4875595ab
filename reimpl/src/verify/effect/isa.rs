//! What the checker needs to know of an instruction set.

use super::{Bits, Decoder, Inputs, Signature};
use crate::mir::{Function, Instr, Symbol};
use crate::reg::{PhysReg, RegSet};
use crate::target::{Tables, Target};

/// Only `decode` is required.
pub trait Isa: Sync {
    /// Describes the instruction's moves, additions, loads and stores.
    fn decode(&self, decoder: &mut Decoder);

    /// What is known of the bits of operand 0 afterwards, where the effects say less.
    fn result_bits(&self, _inputs: &Inputs) -> Option<Bits> {
        None
    }

    /// For an access that has an aligned and an unaligned form, whether the opcode is the aligned one.
    fn is_aligned_form(&self, _opcode: &str) -> Option<bool> {
        None
    }

    /// The kind of one of the target's own opcodes.
    fn kind(&self, _opcode: &str) -> Kind {
        Kind::Ordinary
    }

    /// The constant that `instr` loads into its first operand, where a frame's size may come from the constant pool.
    fn pooled_constant(
        &self,
        _instr: &Instr,
        _function: &Function,
        _tables: &Tables,
    ) -> Option<i64> {
        None
    }

    /// The condition under which an instruction runs, if it has one.
    fn predicate(&self, _instr: &Instr, _tables: &Tables) -> Option<Predicate> {
        None
    }

    /// Registers that always read as zero.
    fn zero_registers(&self) -> &'static [&'static str] {
        &[]
    }

    /// The 64-bit register whose upper half a write to `reg` zeroes.
    fn zero_extends_into(&self, _reg: PhysReg, _target: &Target) -> Option<PhysReg> {
        None
    }

    /// Whether a result in `reg` takes the registers around it too, since no value is kept in the rest.
    fn takes_whole_register(&self, _reg: PhysReg, _target: &Target) -> bool {
        false
    }

    /// The registers that one word packs, from the highest bit of a field mask down.
    fn fields(&self) -> &'static [&'static str] {
        &[]
    }

    /// The prefixes of the sub-register indices that only tuples of registers have.
    fn tuple_indices(&self) -> &'static [&'static str] {
        &[]
    }

    /// The classes that widen other registers and that the function's subtarget lacks.
    fn absent_classes(&self, _function: &Signature) -> Vec<&'static str> {
        Vec::new()
    }

    /// Whether a register of an allocatable class holds only status bits.
    fn is_status(&self, _reg: PhysReg, _tables: &Tables) -> bool {
        false
    }

    /// The registers that can hold no value of the function's, beyond those that the ABI fixes.
    fn unusable_registers(&self, function: &Signature) -> RegSet {
        let tables = &function.target.tables;
        tables
            .regs()
            .filter(|&reg| !tables.in_allocatable_class(reg))
            .collect()
    }

    /// A register that cannot be encoded under a prefix, and one that makes the instruction need it.
    fn prefix_clash(&self, _instr: &Instr, _tables: &Tables) -> Option<[PhysReg; 2]> {
        None
    }

    /// Whether the processor tracks two registers that do not overlap as one.
    fn share_hardware(&self, _one: PhysReg, _other: PhysReg, _tables: &Tables) -> bool {
        false
    }

    /// Whether a direct call may name no callee, because the instructions before it build the address.
    fn splits_direct_calls(&self) -> bool {
        false
    }

    /// The callee of such a call, if the `earlier` instructions of its block show it.
    fn callee_before<'i>(
        &self,
        _call: &Instr,
        _earlier: &'i [Instr],
        _tables: &Tables,
    ) -> Option<&'i Symbol> {
        None
    }

    /// Whether the symbol on a call names a variable that holds the callee's address.
    fn calls_through_variable(&self, _call: &Instr, _tables: &Tables) -> bool {
        false
    }

    /// Whether LLVM knows `maxCallFrameSize` before it inserts the prologue.
    fn sizes_call_frames_early(&self) -> bool {
        false
    }
}

/// The part that an opcode plays, where its effects do not tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Ordinary,
    Copy,
    /// It only describes other code.
    Annotation,
    /// The head of a bundle, whose members are read in its place.
    Bundle,
    /// It gives its def no value in particular.
    Undefined,
    /// A directive of the DWARF unwind table.
    Cfi,
    /// A Windows unwind code.
    UnwindCode,
    /// One end of a range of calls that have a landing pad, or the start of that pad.
    UnwindLabel,
    Lifetime,
    InlineAsm,
    /// The start or end of a call sequence, which the prologue's pass removes.
    CallFrame,
    /// A call whose symbols are data.
    PatchPoint,
    /// A part of the built-in `setjmp` or `longjmp`.
    LongJump,
    /// The exit of a Windows funclet.
    FuncletReturn,
    /// The unwinder's own return, into another frame.
    UnwinderReturn,
}

/// An instruction runs if this test of the flags has this outcome.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Predicate {
    pub flags: PhysReg,
    pub test: i64,
    pub outcome: bool,
}
