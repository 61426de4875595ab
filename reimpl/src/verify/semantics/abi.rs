//! What a platform's psABI, linker and unwinder expect of a function.

use std::fmt;

use crate::mir::ir::{Attributes, Call, CallConv, Param};
use crate::mir::{Function, Instr, IrFunction, Module};
use crate::reg::PhysReg;
use crate::target::{Subtarget, Target};
use crate::verify::semantics::{Machine, UnitSet};

/// The first four are required. The defaults of the others suit a plain RISC machine.
pub trait Abi: Sync {
    fn roles(&self, target: &Target) -> Roles;

    /// What the callers of a function may count on. For the C conventions this comes from the
    /// psABI. A convention that only LLVM defines is read from LLVM's mask.
    fn preserved(&self, function: &Signature, machine: &Machine) -> UnitSet;

    /// The masks that LLVM puts on calls in the psABI's conventions, between blanks, each with the
    /// most that a callee promises in that convention.
    fn masks_of_psabi(&self) -> &'static [(&'static str, &'static str)];

    /// What a register's DWARF number stands for in an expression of the unwind table.
    fn dwarf_register(&self, number: u16, target: &Target) -> Option<String>;

    /// What an interrupt handler must give back to the code that it interrupted. None for any other function.
    fn handler_preserves(&self, _function: &Signature, _machine: &Machine) -> Option<UnitSet> {
        None
    }

    /// Registers such as the thread pointer, which every function and every call leaves as they are.
    fn fixed(&self, _function: &Signature) -> &'static [&'static str] {
        &[]
    }

    /// The conventions that the platform defines, beside C's.
    fn other_conventions(&self) -> &'static [CallConv] {
        &[]
    }

    /// The prefixes of the routines of vector libraries, whose types are not in the IR.
    fn vector_routines(&self) -> &'static [&'static str] {
        &["_ZGV"]
    }

    /// Parts of the names of the masks on calls that llc adds itself, to routines with rules of their own.
    fn masks_of_helpers(&self) -> &'static [&'static str] {
        &[]
    }

    /// LLVM's name for a register that the ABI, the assembler or GCC calls `name`, where that differs.
    fn register_alias(&self, _name: &str, _target: &Target) -> Option<String> {
        None
    }

    /// The registers that a subtarget has only with one of these features, between blanks.
    fn optional_banks(&self) -> &'static [(&'static str, &'static str)] {
        &[]
    }

    /// Whether a frame pointer points at the place where the caller's is saved.
    fn has_frame_records(&self, _function: &Signature) -> bool {
        false
    }

    /// The function's frame pointer and then its base pointer, should it need them.
    fn frame_registers(&self, function: &Signature) -> &'static [&'static str] {
        self.roles(function.target).frame_pointers
    }

    fn stack_alignment(&self, _function: &Signature, _machine: &Machine) -> StackAlignment {
        StackAlignment::always(16)
    }

    /// What a call's arguments ask of the stack pointer, where that can be more than any call does.
    fn argument_alignment(&self, _call: &Signature) -> Option<u64> {
        None
    }

    /// What the prologue pushes first, and the size of the frame leaves out.
    fn padding_above_frame(&self, _function: &Signature) -> u64 {
        0
    }

    /// Whether the offsets of its arguments count from the stack pointer on entry, and not from the CFA.
    fn counts_arguments_from_entry(&self, _function: &Signature) -> bool {
        false
    }

    /// The registers that the code before the prologue expects to find in memory, each with its distance
    /// from the stack pointer on entry.
    fn homed_arguments(&self, _function: &Signature) -> Vec<(&'static str, i64)> {
        Vec::new()
    }

    /// How many bytes below the stack pointer a signal handler leaves alone.
    fn red_zone(&self, _function: &Signature) -> i64 {
        0
    }

    /// How many bytes of arguments a function takes off the stack.
    fn pops(&self, _function: &Signature) -> Pops {
        Pops::NOTHING
    }

    /// The same for a runtime routine, whose signature is not in the IR.
    fn routine_pops(&self, _name: &str, _target: &Target) -> Pops {
        Pops::NOTHING
    }

    /// Whether the convention has its callees pop, where C's does not.
    fn is_popping_convention(&self, _function: &Signature) -> bool {
        false
    }

    /// How much the code after a call takes the callee to have popped, if it shows that. As a
    /// rule, llc puts the bytes back with the next move of the stack pointer.
    fn popped_before(
        &self,
        following: Following,
        _function: &Function,
        machine: &Machine,
    ) -> Option<i64> {
        let mut straight = following.take_while(|it| !machine.is_call(it.0));
        let (_, change) = straight.find(|it| it.0.defs().any(|def| machine.is_stack(def.reg)))?;
        change.filter(|&change| change < 0).map(i64::wrapping_neg)
    }

    /// Whether LLVM works out the mask of a call to it from the arguments, with or without IPRA.
    fn has_computed_mask(&self, _function: &Signature) -> bool {
        false
    }

    /// Whether a tail call goes to a routine that only finishes the return.
    fn is_return_helper(&self, _routine: &str) -> bool {
        false
    }

    /// Whether a landing pad starts by rebuilding the frame's registers from what the unwinder hands over.
    fn pads_rebuild_frame(&self, _target: &Target) -> bool {
        false
    }

    /// How the runtime calls a funclet of C++, or one of structured exception handling. None where
    /// funclets are not followed.
    fn funclet_call(&self, _target: &Target, _is_structured: bool) -> Option<FuncletCall> {
        None
    }

    /// How far the frame pointer lies above the address that the runtime hands to a funclet.
    fn frame_pointer_height(&self, _function: &Function, _machine: &Machine) -> Option<i64> {
        Some(0)
    }

    /// Whether `llvm.frameaddress` is a fixed object at offset 0, which the prologue's pass turns into the frame's base.
    fn has_object_for_frame_address(&self, _function: &Signature) -> bool {
        false
    }

    /// The size in bytes of a scalable vector, at which the function's frame is followed.
    fn vector_bytes(&self, _function: &Signature) -> i64 {
        0
    }

    /// What the size of a scalable stack object is multiplied by, at that length.
    fn vscale(&self, _function: &Signature) -> i64 {
        1
    }

    /// The value of a register that measures scalable vectors.
    fn vector_measure(&self, _register: &str, _function: &Signature) -> Option<i64> {
        None
    }

    /// The register that a directive means by `reg`, where LLVM has two names that do not overlap.
    fn column(&self, reg: PhysReg, _target: &Target) -> PhysReg {
        reg
    }

    /// The lower half of `reg`, if each half is a column of its own.
    fn lower_column(&self, _reg: PhysReg, _target: &Target) -> Option<PhysReg> {
        None
    }

    /// The register whose unwind rule also serves `reg`, if that has none of its own.
    fn shares_rule_with(&self, _reg: PhysReg, _target: &Target) -> Option<PhysReg> {
        None
    }

    fn table_limits(&self, _function: &Signature) -> TableLimits {
        TableLimits::default()
    }
}

#[derive(Default)]
pub struct Roles {
    pub stack_pointer: &'static str,
    /// The link register. Where a call pushes the return address, the program counter stands for it.
    pub link: &'static str,
    pub call_pushes_return_address: bool,
    /// How far the canonical frame address (CFA) lies above the stack pointer on entry. The
    /// offsets of LLVM's stack objects count from it too.
    pub cfa_offset: i64,
    /// How many bytes above the stack pointer hold nothing of the caller's across a call, where
    /// the call sequence does not count them.
    pub callee_area: i64,
    /// Where the canary lies from the thread pointer, unless the module says otherwise.
    pub canary_offset: i64,
    /// Addresses have 32 bits although registers have 64.
    pub narrow_pointers: bool,
    /// Those that may point to the shadow call stack.
    pub shadow_stacks: &'static [&'static str],
    /// Those that may serve as frame or base pointer.
    pub frame_pointers: &'static [&'static str],
    /// What lld's range-extension thunks overwrite.
    pub thunk_scratch: &'static [&'static str],
    /// Plain scratch registers that no subtarget reserves, where the link register is allocatable.
    pub scratch: &'static [&'static str],
    /// Those in which the unwinder hands a landing pad the exception and its selector.
    pub landing_pad: &'static [&'static str],
    /// Those that the call sequence itself looks after, so that masks do not speak for them.
    pub unjudged: &'static [&'static str],
}

/// What a funclet gets from Windows' runtime, and gives back.
#[derive(Clone, Copy, Debug)]
pub struct FuncletCall {
    /// The register that gets an address in the parent's frame.
    pub frame: Option<&'static str>,
    /// How far above its stack pointer on entry a handler has to keep that, in case it throws.
    pub frame_home: Option<i64>,
    /// The callee-saved registers, and so the frame and base pointers, arrive as they were at the call that threw.
    pub restores_pointers: bool,
    /// How many bytes above its stack pointer on entry are the funclet's.
    pub owned: i64,
    /// The register in which a handler returns the address of its continuation.
    pub continuation: &'static str,
}

/// In bytes.
#[derive(Clone, Copy, Debug)]
pub struct StackAlignment {
    /// On entry, the stack pointer is `pushed` bytes below a multiple of this.
    pub at_entry: u64,
    pub pushed: i64,
    /// What the function owes its callees.
    pub at_calls: u64,
}

impl StackAlignment {
    pub fn always(bytes: u64) -> Self {
        Self {
            at_entry: bytes,
            pushed: 0,
            at_calls: bytes,
        }
    }

    /// For a function that is told to align the stack itself, and so can count only on a `word`.
    /// `alignstack` may settle for less than the ABI.
    pub fn forced(self, function: &Signature, word: u64) -> Self {
        let stated = function.attributes.get("alignstack");
        let stated = stated.and_then(|bytes| bytes.parse().ok());
        Self {
            at_entry: self.at_entry.min(word),
            at_calls: self.at_calls.min(stated.unwrap_or(u64::MAX)),
            ..self
        }
    }
}

/// Where LLVM's unwind tables are inexact by design, each as a sentence for the summary.
#[derive(Clone, Copy, Debug, Default)]
pub struct TableLimits {
    /// The table that exceptions use is not made from the directives in the MIR.
    pub other_format: Option<&'static str>,
    /// The object has that table.
    pub ships_other_format: bool,
    pub prologue: Option<&'static str>,
    pub epilogue: Option<&'static str>,
    /// The table is only meant to hold at calls.
    pub between_calls: Option<&'static str>,
}

/// The least and the most bytes that the IR's types allow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pops {
    pub least: i64,
    pub most: i64,
}

impl Pops {
    pub const NOTHING: Self = Self::exactly(0);

    pub const fn exactly(bytes: i64) -> Self {
        Self {
            least: bytes,
            most: bytes,
        }
    }

    /// Without a bound, any amount.
    pub fn up_to(bytes: Option<i64>) -> Self {
        Self {
            least: 0,
            most: bytes.unwrap_or(i32::MAX.into()),
        }
    }

    pub fn or(self, other: Self) -> Self {
        Self {
            least: self.least.min(other.least),
            most: self.most.max(other.most),
        }
    }

    pub fn known(self) -> Option<i64> {
        (self.least == self.most).then_some(self.least)
    }

    pub fn allows(self, bytes: i64) -> bool {
        (self.least..=self.most).contains(&bytes)
    }
}

impl fmt::Display for Pops {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.known() {
            Some(bytes) => write!(f, "{bytes}"),
            None => write!(f, "{} to {}", self.least, self.most),
        }
    }
}

/// A function or a call, as the ABI sees it on one subtarget.
#[derive(Clone, Copy)]
pub struct Signature<'s> {
    pub convention: CallConv,
    pub attributes: &'s Attributes,
    pub result: &'s Param,
    pub params: &'s [Param],
    pub var_arg: bool,
    pub subtarget: &'s Subtarget<'s>,
    pub target: &'s Target,
    pub module: &'s Module,
}

impl<'s> Signature<'s> {
    pub fn new(
        function: &'s IrFunction,
        subtarget: &'s Subtarget<'s>,
        target: &'s Target,
        module: &'s Module,
    ) -> Self {
        Self {
            convention: function.convention,
            attributes: &function.attributes,
            result: &function.result,
            params: &function.params,
            var_arg: function.var_arg,
            subtarget,
            target,
            module,
        }
    }

    /// That of a call on the same subtarget.
    pub fn of_call(self, call: &'s Call) -> Self {
        Self {
            convention: call.convention,
            attributes: &call.attributes,
            result: &call.result,
            params: &call.args,
            var_arg: call.fixed_args.is_some(),
            ..self
        }
    }

    pub fn has_attribute(&self, name: &str) -> bool {
        self.attributes.has(name)
    }

    /// Such as `all`, `non-leaf` or `reserved`.
    pub fn frame_pointer_policy(&self) -> Option<&'s str> {
        (self.attributes.get("frame-pointer")).or(self.target.options.get("frame-pointer"))
    }

    pub fn has_swift_error(&self) -> bool {
        let mut params = self.params.iter();
        params.any(|param| param.attributes.has("swifterror"))
    }

    pub fn has_feature(&self, name: &str) -> bool {
        self.subtarget.has_feature(name)
    }

    /// Of these classes, those whose feature the subtarget does not have.
    pub fn lacking(&self, classes: &[(&'static str, &str)]) -> Vec<&'static str> {
        let lacking = classes
            .iter()
            .filter(|(_, feature)| !self.has_feature(feature));
        lacking.map(|(class, _)| *class).collect()
    }

    /// Whether every tail call is to be a jump, for which the callee has to pop its arguments.
    pub fn guarantees_tail_calls(&self) -> bool {
        match self.convention {
            CallConv::TAIL | CallConv::SWIFT_TAIL => true,
            CallConv::C => false,
            _ => self.target.options.is_on("tailcallopt"),
        }
    }

    /// The one `vscale` that the function is compiled for, if it is fixed.
    pub fn fixed_vscale(&self) -> Option<i64> {
        let range = self.attributes.get("vscale_range")?;
        let mut bounds = range
            .split([',', ' '])
            .filter_map(|bound| bound.parse().ok());
        let least = bounds.next().filter(|least| (1..=1024).contains(least))?;
        (bounds.next().unwrap_or(least) == least).then_some(least)
    }
}

/// The instructions after a call, each with the constant that it adds to the stack pointer, if it adds one.
pub type Following<'f, 'i> = &'f mut dyn Iterator<Item = (&'i Instr, Option<i64>)>;
