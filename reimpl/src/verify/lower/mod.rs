//! A function as one graph of steps, in which blocks, bundles, predicates and layout play no part.

mod addresses;
mod aliases;
mod allocas;
mod blocks;
mod chains;
mod fences;
mod forks;
mod funclets;
mod instruction;
mod outlined;
mod places;
mod probes;
mod pushes;
mod realigned;
mod regions;
mod targets;
mod type_tags;
mod updates;
mod version;
mod wraps;

use std::cell::OnceCell;

pub use super::semantics::Place;
use super::semantics::{Area, Cell, Name, Op, Scope, Step, Term};
use crate::mir::ir::Value;
use crate::mir::{Instr, MemBase};
pub use addresses::{Addresses, gains_frame};
pub use chains::Forking;
pub use places::{Span, locate, place, sole_place};
pub use regions::{Readable, Region, are_disjoint};
pub use targets::block_operand;
pub use version::Version;

/// A place in [`Graph::nodes`].
pub type NodeId = u32;

pub struct Graph<'v> {
    pub scope: &'v Scope<'v>,
    /// The first are the heads of the blocks, in their order.
    pub nodes: Vec<Node<'v>>,
    /// Each instruction was lifted, and none has an immediate that its field cannot hold.
    pub immediates_fit: bool,
    /// Each realigned area, with the highest distance from the stack pointer on entry at which it can start.
    ceilings: Vec<Place>,
    /// For the parent's calls that may throw to a funclet, the place below which the callee's stack lies.
    floors: Vec<Place>,
    /// The `alloca`s whose addresses are sure to get out, once they are asked for.
    escaped: OnceCell<Vec<Value>>,
}

#[derive(Default)]
pub struct Node<'a> {
    /// `None` for what happens on an edge or at the head of a block.
    pub instr: Option<&'a Instr>,
    /// The number of its block.
    pub block: u32,
    /// The index of the first block of the funclet that it belongs to.
    pub funclet: Option<u32>,
    /// More than one edge leads here.
    pub joins: bool,
    pub purpose: Purpose,
    /// It may belong to a prologue's loop, which the earlier version does not have.
    builds_frame: bool,
    /// Its block is such a loop.
    probes: bool,
    /// The stack pointer before it or after it, whichever is lower, where `frame` knows that.
    pub stack: Option<Place>,
    /// The one before it.
    pub top: Option<Place>,
    /// If it raises the stack pointer, the place below which a signal handler may then write.
    pub releases: Option<Place>,
    /// For a call, how many bytes its call sequence sets aside for arguments.
    pub arguments: i64,
    /// Without its guard and its condition, which `control` stands for.
    pub step: Step,
    pub control: Control,
    /// One for each of its memory operands, once they are asked for.
    pointers: OnceCell<Vec<aliases::Pointer>>,
}

#[derive(Clone, Default)]
pub enum Control {
    Goto(NodeId),
    /// Its node does nothing else. [`Cell::Test`] holds what it goes by, if it has that many bits.
    Fork {
        bits: u32,
        legs: Vec<(Label, NodeId)>,
    },
    /// After an exit, or where the program cannot get.
    #[default]
    End,
    /// It cannot be followed. The text completes a sentence about the instruction.
    Stuck(&'static str),
}

/// What a fork stands for.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Purpose {
    #[default]
    Branch,
    /// A part of its instruction's meaning, such as a predicate.
    Implied,
    /// Whether a flag of its instruction is true.
    Promise,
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
    /// It unwinds to one of several pads: that of the IR block with this name, after so many of that name.
    Pad(Name, u32),
}

impl Node<'_> {
    /// A copy for one way through it.
    fn leading_to(&self, next: NodeId) -> Self {
        Self {
            control: Control::Goto(next),
            joins: false,
            step: self.step.clone(),
            pointers: OnceCell::new(),
            ..*self
        }
    }

    fn all_accesses(&self, holds: impl Fn(&MemBase) -> bool) -> bool {
        let accesses = self.instr.map_or(&[][..], |instr| &instr.mem_operands);
        !accesses.is_empty() && accesses.iter().all(|access| holds(&access.base))
    }

    /// Whether its memory operands say that it touches only spill slots.
    pub fn names_slot(&self, scope: &Scope) -> bool {
        self.all_accesses(|base| matches!(base, &MemBase::Frame(id) if scope.is_spill_slot(id)))
    }

    /// Whether they say that it touches only the program's own objects.
    pub fn names_object(&self, scope: &Scope) -> bool {
        self.all_accesses(|base| match base {
            &MemBase::Frame(id) => !scope.is_spill_slot(id),
            base => matches!(base, MemBase::Ir(_)),
        })
    }
}

impl<'v> Graph<'v> {
    pub fn node(&self, id: NodeId) -> &Node<'v> {
        &self.nodes[id as usize]
    }

    pub fn legs(&self, id: NodeId) -> &[(Label, NodeId)] {
        match &self.node(id).control {
            Control::Fork { legs, .. } => legs,
            _ => &[],
        }
    }

    pub fn successors(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        let next = match self.node(id).control {
            Control::Goto(next) => Some(next),
            _ => None,
        };
        next.into_iter()
            .chain(self.legs(id).iter().map(|leg| leg.1))
    }

    /// A node, and those that follow it up to the next fork.
    pub fn straight_from(&self, start: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(start), |&id| match self.node(id).control {
            Control::Goto(next) => Some(next),
            _ => None,
        })
    }

    /// Adds copies of some nodes in a row, which then lead to `end`. Returns the first.
    fn copy_way(&mut self, way: &[NodeId], end: NodeId) -> NodeId {
        way.iter().rev().fold(end, |next, &id| {
            self.nodes.push(self.node(id).leading_to(next));
            self.nodes.len() as NodeId - 1
        })
    }

    /// Whether a node stores in a call sequence, or at an address that it takes from the frame itself.
    pub fn stores_by_frame(&self, id: NodeId) -> bool {
        let (node, machine) = (self.node(id), self.scope.machine);
        let terms = self.scope.terms;
        let is_placed =
            |address| place(terms, address).is_some_and(|it| !matches!(it.0, Area::Object(_)));
        node.arguments > 0
            || node
                .step
                .stores
                .iter()
                .any(|store| is_placed(store.0.extent.key()))
            || node
                .instr
                .is_some_and(|instr| instr.uses().any(|it| machine.is_stack(it.reg)))
    }

    /// The entry of [`Cell::Test`] that a fork reads.
    pub fn test(&self, id: NodeId) -> Option<Term> {
        match self.node(id).control {
            Control::Fork {
                bits: bits @ 1.., ..
            } => Some(self.scope.terms.leaf(Op::Entry(Cell::Test), bits)),
            _ => None,
        }
    }
}
