//! What the checker needs to know of an instruction set.

use std::borrow::Cow;

use super::term::Term;
use super::{Lifter, Signature};
use crate::mir::{Instr, Symbol};
use crate::reg::{PhysReg, RegSet};
use crate::target::{Tables, Target};

/// Each method states facts of the hardware, or of how LLVM spells one operation in several ways.
/// A missing fact makes a function `unsupported`. A wrong one can hide a fault, so each has a test.
pub trait Isa: Sync {
    /// States what the instruction does. After `None` it is opaque, and equals only itself.
    fn lift(&self, meaning: &Lifter) -> Option<()>;

    /// One name for all opcodes that do the same to the same operands.
    fn canonical<'n>(&self, opcode: &'n str) -> Cow<'n, str> {
        opcode.into()
    }

    /// Which inputs of a canonical opcode may be swapped, as a set of their positions.
    fn commuting(&self, _opcode: &str) -> u8 {
        0
    }

    /// The sub-register indices that name a part of one register. All others make tuples.
    fn parts(&self) -> &'static [(&'static str, Position)];

    /// The width of a register whose spill size is not its width.
    fn register_bits(&self, _register: &str) -> Option<u32> {
        None
    }

    /// Whether a class's values fill their register although they are spilled in a shorter format.
    fn fills_register(&self, _class: &str) -> bool {
        false
    }

    /// What happens to the rest of the register `whole` when `opcode` writes `bits` of it.
    fn rest(&self, _whole: &str, _bits: u32, _opcode: &str) -> Rest {
        Rest::Undefined
    }

    /// Whether every write in this function keeps the rest of its register, whatever `rest` says.
    fn keeps_every_rest(&self, _function: &Signature) -> bool {
        false
    }

    /// Whether a copy of one register may become a move for each of its parts.
    fn copies_in_pieces(&self) -> bool {
        false
    }

    /// Whether the first member of a pair is the upper half of a single register that it is copied to or from.
    fn pairs_start_high(&self) -> bool {
        false
    }

    /// The registers that any inline assembly may change without saying so.
    fn unlisted_assembly_clobbers(&self, _meaning: &Lifter) -> &'static [&'static str] {
        &[]
    }

    /// Whether a pass among the allocators adds stores or other effects for this opcode, so that a
    /// difference in its function is no fault.
    fn is_completed_later(&self, _opcode: &str) -> bool {
        false
    }

    /// Registers that no call changes, whatever its mask says.
    fn fixed(&self) -> &'static [&'static str];

    /// The registers that steer floating-point operations. Each call reads them and may change them.
    fn float_control(&self) -> &'static [&'static str] {
        &[]
    }

    /// Whether an opcode rounds or raises exceptions. It is asked where LLVM has no such register to tell by.
    fn is_float_arithmetic(&self, _opcode: &str) -> bool {
        false
    }

    /// Whether an opcode's accesses are ordered more weakly than plain ones.
    fn is_non_temporal(&self, _opcode: &str) -> bool {
        false
    }

    /// Registers that only keep LLVM's own books, and hold no value of the program.
    fn ignored(&self) -> &'static [&'static str] {
        &[]
    }

    /// Names that stand for the frame or base pointer until the prologue is inserted.
    fn frame_placeholders(&self) -> &'static [&'static str] {
        &[]
    }

    /// Whether inline assembly with this register as an operand does only what its operands say.
    fn is_plain_operand(&self, _register: &str) -> bool {
        true
    }

    /// The address in `count` operands from `first`.
    fn address(&self, meaning: &Lifter, first: usize, count: usize) -> Term {
        meaning.sum_of(first..first + count)
    }

    /// The name under which the earlier version reads what this register holds on entry.
    fn name_on_entry<'n>(&self, register: &'n str) -> &'n str {
        register
    }

    /// How far the start or the end of a call sequence moves the stack pointer, in a function with
    /// a dynamic `alloca`. The end's second operand is what the callee has popped.
    fn call_frame(&self, meaning: &Lifter, starts: bool) -> i64 {
        meaning.call_frame_less((!starts).then_some(1))
    }

    /// Whether a prologue asks the runtime for more stack with this opcode, and then goes on.
    fn extends_stack(&self, _opcode: &str) -> bool {
        false
    }

    /// Whether the stack protector reads the frame pointer, also as part of loading its canary.
    fn mixes_canary_with_frame(&self, _target: &Target) -> bool {
        false
    }

    /// The opcodes that llc gives a branch to a block only when that is far away.
    fn long_branches(&self) -> &'static [&'static str] {
        &[]
    }

    /// Whether it signs the return address, or marks where an indirect branch may land.
    fn protects(&self, _opcode: &str, _instr: &Instr) -> bool {
        false
    }

    /// Whether it does nothing but keep accesses or speculation from passing it.
    fn is_fence(&self, _opcode: &str, _instr: &Instr) -> bool {
        false
    }

    /// Whether it only asks for a line of the cache, although LLVM calls it a store.
    fn is_prefetch(&self, _opcode: &str) -> bool {
        false
    }

    /// The registers that a check of a callee's type may use, and how many of them it takes. It passes over the callee's.
    fn type_check_scratch(&self) -> (&'static [&'static str], usize) {
        (&[], 0)
    }

    /// The plain instructions that a [`Pseudo::Sequence`] stands for.
    fn members(&self, _outer: &Instr, _tables: &Tables) -> Option<Vec<Instr>> {
        None
    }

    /// Whether an opcode becomes a branch over one instruction.
    fn becomes_skip(&self, _opcode: &str) -> bool {
        false
    }

    /// Whether the processor takes an operand that is outside its class, or overlaps an early clobber.
    fn encodes_anyway(&self, _instr: &Instr, _operand: usize, _tables: &Tables) -> bool {
        false
    }

    /// Whether a call does nothing but call, so that the outliner may make a jump of it.
    fn is_plain_call(&self, _opcode: &str) -> bool {
        false
    }

    /// The address that a relaxed branch builds for the block in this operand, if it builds one.
    fn far_address(&self, _meaning: &Lifter, _block: &str) -> Option<Term> {
        None
    }

    /// Given the instructions that write a register, the last first: how many of them put the address
    /// of a block there, if they do.
    fn block_address_length(&self, _writers: &[&Instr], _tables: &Tables) -> Option<usize> {
        None
    }

    /// Whether the opcode shows that the pseudo-instructions have not all been expanded yet.
    fn awaits_expansion(&self, _opcode: &str) -> bool {
        false
    }

    /// The opcodes that always end the program.
    fn traps(&self) -> &'static [&'static str] {
        &[]
    }

    /// For an access that has an aligned and an unaligned form, whether the opcode is the aligned one.
    fn is_aligned_form(&self, _opcode: &str) -> Option<bool> {
        None
    }

    /// The kind of one of the target's own opcodes.
    fn kind(&self, _opcode: &str) -> Kind {
        Kind::Ordinary
    }

    /// The condition under which an instruction runs, if it has one.
    fn predicate(&self, _instr: &Instr, _tables: &Tables) -> Option<Predicate> {
        None
    }

    /// Registers that always read as zero.
    fn zero_registers(&self) -> &'static [&'static str] {
        &[]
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

    /// The meaning of a copy that does not keep the bits as they are.
    fn converting_copy(&self, _meaning: &Lifter) -> Option<()> {
        None
    }

    /// The extension that an instruction needs, where its registers do not show that.
    fn extension(&self, _instr: &Instr, _tables: &Tables) -> Option<&'static str> {
        None
    }

    /// A register that cannot be encoded together with another, as under a prefix that the other needs, and that other.
    fn register_clash(&self, _instr: &Instr, _tables: &Tables) -> Option<[PhysReg; 2]> {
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

/// The part that an opcode plays, where its step does not tell.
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

/// The opcodes of every target that the proof tells apart, beyond the kinds that `frame` does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pseudo {
    Phi,
    ExtractPart,
    /// Makes a register the low part of a wider one, whose other bits are what the hardware left.
    Widen,
    InsertPart,
    JoinParts,
    Undefined,
    /// Renames a register to one that overlaps it, and emits no code.
    Resize,
    /// Reads the stack protector's canary. One that is not generic has its meaning from the target.
    Canary {
        is_generic: bool,
    },
    Fence,
    StackMap,
    StatePoint,
    AsmGoto,
    Debug,
    CallStart,
    /// Room for a tracer or a patch. It may carry an instruction: the opcode in this operand, and its operands after that.
    Sled {
        opcode_at: u8,
    },
    /// It traps unless the callee in its first operand has the type in its second.
    TypeCheck,
    /// It does what several others do in turn, as a call with a second call that takes its result.
    Sequence,
}

/// Where a part lies in its register.
#[derive(Clone, Copy, Debug)]
pub enum Position {
    From(u32),
    Top,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rest {
    Kept,
    /// The bits above become zero.
    Zeroed,
    Undefined,
}

/// The first name of the group that has `opcode`. Names are separated by spaces.
pub fn first_of_group<'n>(groups: &[&'static str], opcode: &'n str) -> &'n str {
    let group = groups.iter().find(|group| is_one_of(group, opcode));
    group
        .and_then(|group| group.split(' ').next())
        .unwrap_or(opcode)
}

/// Whether `opcode` is among `names`, which are separated by spaces.
pub fn is_one_of(names: &str, opcode: &str) -> bool {
    names.split(' ').any(|name| name == opcode)
}

/// What follows the first of `prefixes` that `opcode` starts with. They are separated by spaces.
pub fn after_one_of<'n>(prefixes: &str, opcode: &'n str) -> Option<&'n str> {
    prefixes
        .split(' ')
        .find_map(|prefix| opcode.strip_prefix(prefix))
}
