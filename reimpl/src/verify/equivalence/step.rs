//! An instruction as the proof reads it. Its terms speak of the state just before it.

use std::rc::Rc;

use smallvec::SmallVec;

use super::lanes::Kept;
use super::term::{Cell, Hint, Name, Term};
use crate::mir::Instr;
use crate::reg::PhysReg;

/// A place in [`super::code::Code::steps`].
pub type StepId = u32;

#[derive(Default)]
pub struct Step<'a> {
    /// `None` for what happens on an edge or at the head of a block.
    pub instr: Option<&'a Instr>,
    /// The number of its block.
    pub block: u32,
    /// More than one edge leads here.
    pub joins: bool,
    /// It belongs to a prologue or epilogue that the earlier version does not have yet.
    pub builds_frame: bool,
    /// It runs before the prologue or after the epilogue, where the frame holds nothing.
    pub lacks_frame: bool,
    /// It is a conditional move that a pass may turn into a branch.
    pub may_branch: bool,
    pub stores: Vec<Store>,
    pub barrier: Option<Box<Barrier>>,
    /// A call's mask, which acts before `writes`.
    pub keeps: Option<Rc<Kept>>,
    pub writes: SmallVec<[(Cell, Term); 2]>,
    pub control: Control,
}

impl Step<'_> {
    /// Whether all that it stores is one of the program's values, into a spill slot.
    pub fn is_spill(&self) -> bool {
        !self.builds_frame && self.stores.iter().all(|store| store.hint == Hint::Spill)
    }

    /// All that it computes.
    pub fn terms(&self) -> impl Iterator<Item = Term> {
        let stores = self.stores.iter();
        let test = match self.control {
            Control::Fork { test, .. } => test,
            _ => None,
        };
        (self.writes.iter().map(|write| write.1))
            .chain(stores.flat_map(|store| store.address.into_iter().chain([store.value])))
            .chain(self.barrier.iter().map(|barrier| barrier.operation))
            .chain(test)
    }
}

#[derive(Clone)]
pub struct Store {
    /// Without one, `value` is an operation that writes memory in a way of its own.
    pub address: Option<Term>,
    pub value: Term,
    pub bytes: u32,
    pub hint: Hint,
    /// A hash of the place that each memory operand names, which helps to find its partner.
    pub places: SmallVec<[u64; 1]>,
}

impl Store {
    /// The place of a memory operand that names none.
    pub const UNNAMED: u64 = 1;
}

/// An event that no access to memory may pass: a call, an exit, a volatile access or a side effect.
#[derive(Clone)]
pub struct Barrier {
    pub operation: Term,
    /// The registers in which it takes values by convention.
    pub reads: Vec<(PhysReg, Term)>,
}

#[derive(Clone, Default)]
pub enum Control {
    Goto(StepId),
    Fork {
        test: Option<Term>,
        legs: Vec<(Label, StepId)>,
    },
    /// After an exit, or where the program cannot get.
    #[default]
    End,
    /// The proof cannot go on. The text completes a sentence about the instruction.
    Stuck(&'static str),
}

/// Why a leg is taken. Block numbers play no part.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Label {
    Test(bool),
    Entry {
        table: u32,
        index: u32,
    },
    /// The address of the IR block with this name.
    Address(Name),
    /// The label that inline assembly has in this place among its labels.
    Operand(u32),
    Returns,
    Unwinds,
}
