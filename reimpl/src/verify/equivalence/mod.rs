//! Whether two versions of a function, from two points of one compilation, use the same values.
//!
//! # The argument
//!
//! The method is Rideau and Leroy's (Validating Register Allocation and Spilling, CC 2010), with
//! terms in place of registers and without a common control-flow graph.
//!
//! 1. [`meaning`] turns each instruction into a parallel assignment of terms to cells. A cell is a
//!    register, physical or virtual, or a word of spill space. A term is a string of bits, so a
//!    sub-register is a slice of one, and a tuple is several side by side.
//! 2. [`product`] runs both versions on symbols, from a pair of points to the next branch. Calls,
//!    stores, exits and branches are events, and must pair up. Legs are paired by their condition,
//!    so split edges, merged tails and duplicated tails need no rule.
//! 3. Each pair of operands of paired events is a demand: the later value is the earlier one, or the
//!    earlier one is undefined. [`reasoning`] splits a demand where both sides apply the same
//!    operation, and carries it to each predecessor where a side depends on what came before.
//!    [`demands`] repeats that until none is new.
//!
//! If no demand fails, the demands at each junction are an invariant. By induction over any run of
//! the earlier version, the later one then has the same events with the same operands.
//!
//! A failed demand is a lost value only if it still fails when everything that may be an unknown
//! rewrite is let pass ([`doubt`]).
//!
//! # What it takes on trust
//!
//! - The earlier version's flags, and its word that some memory never changes. Of the later
//!   version's flags, only the `undef` of a virtual register counts, and only against it.
//! - That accesses which are reordered between two barriers do not overlap, unless their addresses
//!   show that they do.
//! - That nothing but the function's own stores to constant addresses reaches its spill slots.
//! - What `frame` says of the stack and frame pointers. Saves and restores are left to `preserved`.

mod algebra;
mod code;
mod demands;
mod doubt;
mod explain;
mod facts;
mod frame_code;
mod lanes;
mod meaning;
mod memory;
mod merged;
mod pairing;
mod placement;
mod product;
mod proof;
mod reasoning;
mod runner;
mod state;
mod step;
mod term;
mod version;

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::machine::Machine;
use crate::mir::Instr;
use crate::reg::PhysReg;
use crate::target::Target;
pub(crate) use explain::{Loss, Value};
pub(crate) use facts::{
    Equalities, OnZero, Position, Pseudo, Rest, after_one_of, first_of_group, is_one_of,
};
use lanes::Lanes;
pub(crate) use meaning::{Meaning, Operation};
pub(crate) use proof::{Conclusion, Pair};
pub(crate) use term::{Kind, List, Term};
pub use version::Reading;

/// An opcode's canonical name, and which of its inputs commute.
type Spelling = (Rc<str>, u8);

/// What all proofs for one target share.
pub(crate) struct Prover<'a> {
    pub machine: Machine<'a>,
    pub facts: &'static dyn Equalities,
    lanes: Lanes<'a>,

    spellings: RefCell<FxHashMap<Box<str>, Spelling>>,
}

impl<'a> Prover<'a> {
    pub fn new(target: &'a Target) -> Self {
        let facts = target.triple.arch.equalities();
        Self {
            machine: Machine::new(target),
            facts,
            lanes: Lanes::new(target, facts),
            spellings: RefCell::default(),
        }
    }

    pub fn pseudo(&self, instr: &Instr) -> Option<Pseudo> {
        self.machine
            .target
            .triple
            .arch
            .pseudo(self.machine.opcode(instr))
    }

    fn stack_pointer(&self) -> PhysReg {
        self.lanes.whole(self.machine.stack_pointer)
    }

    fn link(&self) -> PhysReg {
        self.lanes.whole(self.machine.link)
    }

    fn spelling(&self, opcode: &str) -> Spelling {
        if let Some(known) = self.spellings.borrow().get(opcode) {
            return known.clone();
        }
        let canonical = self.facts.canonical(opcode);
        let spelling = (Rc::from(&*canonical), self.facts.commuting(&canonical));
        self.spellings
            .borrow_mut()
            .entry(opcode.into())
            .or_insert(spelling)
            .clone()
    }
}
