//! What the checker knows of each architecture: the roles of its registers, what its conventions
//! promise, and what its moves, additions, loads and stores do.

use super::frame::Step;
use super::machine::{Machine, UnitSet};
use crate::mir::ir::CallConv;
use crate::mir::{Instr, IrFunction, Module};
use crate::reg::PhysReg;
use crate::target::{Subtarget, Tables, Triple};

pub(crate) struct Isa {
    pub roles: fn(&Triple) -> Roles,
    /// What callers assume that a function preserves.
    pub convention: fn(&Signature, &Machine) -> UnitSet,
    pub execute: fn(&mut Step),
    /// The condition under which an instruction runs, if it has one.
    pub predicate: fn(&Instr, &Tables) -> Option<Predicate>,
    /// Whether a tail call goes to a routine that only finishes the return.
    pub is_return_helper: fn(&Instr) -> bool,
    /// The prefixes of the sub-register indices that only tuples of registers have.
    pub tuple_indices: &'static [&'static str],
    /// Classes that widen other registers, each with the features of which it needs one to exist.
    pub wide_classes: &'static [(&'static str, &'static [&'static str])],
}

/// An instruction runs if this test of the flags has this outcome.
#[derive(Clone, Copy)]
pub(crate) struct Predicate {
    pub flags: PhysReg,
    pub test: i64,
    pub outcome: bool,
}

#[derive(Default)]
pub(crate) struct Roles {
    pub stack_pointer: &'static str,
    pub link: &'static str,
    /// Those that may point to the shadow call stack.
    pub shadow_stacks: &'static [&'static str],
    /// Those that may serve as frame or base pointer.
    pub frame_pointers: &'static [&'static str],
    /// What lld's range-extension thunks overwrite.
    pub thunk_scratch: &'static [&'static str],
    /// Plain scratch registers that no subtarget reserves, where the link register is allocatable.
    pub scratch: &'static [&'static str],
    /// Those that the call sequence itself looks after.
    pub unjudged: &'static [&'static str],
}

/// What decides a convention's promise.
pub(crate) struct Signature<'s> {
    pub convention: CallConv,
    pub function: Option<&'s IrFunction>,
    pub subtarget: &'s Subtarget<'s>,
    pub module: &'s Module,
}

impl Signature<'_> {
    pub fn has_attribute(&self, name: &str) -> bool {
        self.function
            .is_some_and(|function| function.attributes.has(name))
    }

    pub fn has_swift_error(&self) -> bool {
        self.function.is_some_and(|function| {
            function
                .params
                .iter()
                .any(|param| param.attributes.has("swifterror"))
        })
    }

    pub fn has_feature(&self, name: &str) -> bool {
        self.subtarget.has_feature(name)
    }
}

pub(crate) fn without(mut units: UnitSet, names: &[&str], machine: &Machine) -> UnitSet {
    units.difference_with(
        &machine.units_written(names.iter().filter_map(|name| machine.tables.reg(name))),
    );
    units
}

pub(crate) fn calls_routine(instr: &Instr, prefix: &str) -> bool {
    instr
        .symbol()
        .is_some_and(|symbol| symbol.name.starts_with(prefix))
}
