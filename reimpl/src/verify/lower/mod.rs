//! A function as one graph of steps, in which blocks, bundles, predicates and layout play no part.

mod addresses;
mod allocas;
mod blocks;
mod probes;
mod pushes;

use super::semantics::{Area, Cell, Name, Op, Scope, Step, Term, Terms};
use crate::mir::{Instr, MemBase};
pub use addresses::{Addresses, gains_frame};

/// A place in [`Graph::nodes`].
pub type NodeId = u32;

/// An area of the stack, and an offset in it.
pub type Place = (Area, i64);

pub struct Graph<'v> {
    pub scope: &'v Scope<'v>,
    /// The first are the heads of the blocks, in their order.
    pub nodes: Vec<Node<'v>>,
}

#[derive(Default)]
pub struct Node<'a> {
    /// `None` for what happens on an edge or at the head of a block.
    pub instr: Option<&'a Instr>,
    /// The number of its block.
    pub block: u32,
    /// More than one edge leads here.
    pub joins: bool,
    /// It may belong to a prologue's loop, which the earlier version does not have.
    builds_frame: bool,
    /// The stack pointer before it or after it, whichever is lower, where `frame` knows that.
    pub stack: Option<Place>,
    /// For a call, how many bytes its call sequence sets aside for arguments.
    pub arguments: i64,
    /// Without its guard and its condition, which `control` stands for.
    pub step: Step,
    pub control: Control,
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

impl Node<'_> {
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

/// The place that an address names, if it is a constant one on the stack.
pub fn place(terms: &Terms, address: Term) -> Option<Place> {
    let (base, offset) = (terms.traits(address).has_address).then(|| terms.unoffset(address))?;
    match terms.op(base) {
        Op::Address(area) => Some((area, offset)),
        _ => None,
    }
}

/// With 32-bit pointers in 64-bit registers, the stack lies where the low half of an address reaches it.
pub fn widen_stack_address(scope: &Scope, address: Term) -> Term {
    let terms = scope.terms;
    if scope.signature.target.triple.has_wide_pointers() || terms.bits(address) != 64 {
        return address;
    }
    let low = terms.resize(address, 32);
    let (base, offset) = terms.unoffset(low);
    match terms.unsliced(base) {
        (whole, 0) if place(terms, whole).is_some() && terms.zero_extend(low, 64) == address => {
            terms.offset(terms.zero_extend(whole, 64), offset)
        }
        _ => address,
    }
}
