//! Checks a proposed proof that the later version of a function does what the earlier one does.
//!
//! # The argument
//!
//! A [`Proposal`] names *cuts*: pairs of points, one in each version. At each it gives *facts*: a
//! term for some cells of both versions, over shared variables. They say that, for some values of
//! the variables, each cell of the earlier version is its term or less defined, each cell of the
//! later one is its term or more defined, and the program's memory is the same in both.
//!
//! From each cut, [`check`] runs both versions on symbols along every way that they can take, until
//! they end or stand at a cut again. The proposal only says who moves next. On each way it shows:
//!
//! - The two have the same events with the same operands, and take paired branches alike ([`run`],
//!   which leaves each single step to [`step`]).
//! - Between two events or paired branches they make the same stores and the same volatile and
//!   atomic accesses, and each load sees the same stores ([`window`]). Whatever else the later
//!   version writes lies in its frame and outside the program's objects ([`memory`], [`layout`]).
//! - The facts hold at the cut where the way ends, and neither version can stand still for ever
//!   while the other goes from cut to cut ([`walk`]).
//!
//! The entry is a cut at which nothing is assumed. By induction over any run on which the earlier
//! version is defined, the later one has the same events with the same memory, and ends if the
//! earlier one does. A wrong proposal can only make one of these checks fail.
//!
//! # What it trusts
//!
//! - `semantics` and each target's `Isa`: what a step does, what a call leaves in the cells, and
//!   whether one term refines another. The target's `Abi`: the red zone and the caller's frame.
//! - `lower`: the graph of each version. That leaves out a prologue's probing loop, the limit test
//!   of a split stack and the shadow call stack, and takes the later stack pointer from `frame`.
//!   It also says what Windows' runtime does on the ways into and out of a funclet.
//! - The earlier version: its `undef` flags, its masks, the promises of its opcodes (`Op::Either`),
//!   and what its memory operands say, as far as `Graph::may_be_apart` lets them.
//! - The program: it stays inside its stack objects, and out of the frame's own bytes.
//! - That the stack pointer passes no waiting argument, where `frame` does not know it.
//! - That stack addresses from before and after a realignment name different bytes, where
//!   `Graph::keeps_areas_apart` cannot tell.
//! - `callmask`, for the later version's masks under IPRA. `preserved`, for saved registers, the
//!   return address, and the alignment of the stack pointer and of a realigned frame.

mod layout;
mod memory;
mod run;
mod step;
mod walk;
mod window;

use std::rc::Rc;

use crate::verify::lower::NodeId;
use crate::verify::semantics::{List, Term};

pub use crate::verify::lower::{Readable, Region, Span, Version};
pub use layout::{Layout, Placement};
pub use run::{Leg, Run, Setting, Stop, UNPAIRED};
pub use walk::check;

pub const EARLIER: usize = 0;
pub const LATER: usize = 1;

pub struct Proposal {
    /// The first is the entry.
    pub cuts: Vec<Cut>,
    /// What the earlier version says somewhere, and the later may rely on everywhere.
    pub readable: Readable,
}

#[derive(Clone, Default)]
pub struct Cut {
    /// The next node of each version.
    pub nodes: [NodeId; 2],
    /// That of its variables. No fact has a higher one, so those are free for what happens next.
    pub level: u32,
    pub facts: Facts,
    /// Where each of its variables takes its value from, on arrival.
    pub homes: Vec<Home>,
    /// For all ways from here, depth first.
    pub moves: Vec<Move>,
}

#[derive(Clone, Default, PartialEq, Eq)]
pub struct Facts {
    /// For each version, the entries of some cells in order. What comes with each is not read.
    pub cells: [Rc<[(Term, u64)]>; 2],
    /// What those cells hold.
    pub values: [Rc<[Term]>; 2],
    /// Tests that hold.
    pub assumed: List,
    /// Arguments that may be waiting on the stack for their call, and whether the stack pointer has passed each.
    pub arguments: Vec<(Span, bool)>,
    /// The program may have put something into its stack objects.
    pub uses_locals: bool,
}

#[derive(Clone, Copy)]
pub struct Home {
    pub variable: Term,
    pub side: usize,
    pub cell: Term,
    pub low: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Move {
    /// This version runs until it has had an event, or stands at a fork or at its end.
    Advance(usize),
    /// The two have had the same event, or have both gone round a loop without one.
    Meet,
    /// The two stand at forks with the same test, or if `crossed` with opposite tests.
    Branch {
        crossed: bool,
    },
    /// This version takes each leg of its fork while the other waits.
    Split(usize),
    Arrive(u32),
    /// The earlier version has left, or is undefined from here on.
    End,
}

/// Why a proof does not go through.
#[derive(Clone, Copy)]
pub struct Gap {
    pub side: usize,
    pub node: NodeId,
    /// Completes a sentence about that node's instruction.
    pub reason: &'static str,
    /// The two terms that were not shown to be equal.
    pub terms: Option<[Term; 2]>,
}

pub type Checked<T = ()> = Result<T, Gap>;
