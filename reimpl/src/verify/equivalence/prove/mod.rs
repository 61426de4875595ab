//! Checks a proposed proof that the later version of a function does what the earlier one does.
//! With `semantics`, `lower` and the stack pointer from `frame`, this is all that `sound` rests on.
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
//! - The two have the same events with the same operands, and take paired branches alike ([`run`]).
//! - Between two events or paired branches they make the same stores and the same volatile and
//!   atomic accesses, and each load sees the same stores ([`memory`]). Whatever else the later
//!   version writes lies in its frame and outside the program's objects ([`layout`]).
//! - The facts hold at the cut where the way ends, and the earlier version has moved.
//!
//! The entry is a cut at which nothing is assumed. By induction over any run on which the earlier
//! version is defined, the later one has the same events with the same memory, and ends if the
//! earlier one does. A wrong proposal can only make one of these checks fail.
//!
//! # What it believes
//!
//! Of the earlier version: its `undef` flags, and what its memory operands say. That includes
//! their word that two accesses do not overlap, where the addresses cannot be compared. Of the
//! later version: nothing. Of the program: that it stays out of the frame's own bytes.

mod layout;
mod memory;
mod run;
mod state;

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::verify::lower::{Label, NodeId};
use crate::verify::semantics::{List, Op, Term, deeper};

pub use layout::{Layout, Placement, Span};
pub use memory::{Readable, Region};
pub use run::{Run, Setting, Stop};
pub use state::{Version, stack_cells};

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
    /// Arguments that may be waiting on the stack for their call.
    pub arguments: Vec<Span>,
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

pub fn check(setting: &Setting, proposal: &Proposal) -> Checked {
    let mut claimed = Readable::default();
    let mut relied = Vec::new();
    let entry = Cut::default();
    let start = Run::new(setting, &proposal.readable, None);
    start.require(
        setting.layout.is_possible(),
        "has stack objects that share bytes",
    )?;
    start.require(!proposal.cuts.is_empty(), "has no proof")?;
    for (index, cut) in proposal.cuts.iter().enumerate() {
        let is_entry = index == 0;
        let run = Run::new(setting, &proposal.readable, (!is_entry).then_some(cut));
        let facts = if is_entry { &entry.facts } else { &cut.facts };
        let is_older = |&value: &Term| setting.terms.traits(value).level <= cut.level;
        let is_wellformed = (facts.values.iter().flat_map(|it| it.iter()))
            .chain(&facts.assumed)
            .all(is_older);
        run.require(is_wellformed, "has facts about its own future")?;
        let mut walk = Walk {
            proposal,
            moves: cut.moves.iter(),
            claimed: &mut claimed,
            relied: &mut relied,
        };
        walk.follow(run)?;
    }
    let is_backed = relied.iter().all(|read| claimed.has(read));
    start.require(
        is_backed,
        "relies on memory of which the earlier version says nothing",
    )
}

struct Walk<'w> {
    proposal: &'w Proposal,
    moves: std::slice::Iter<'w, Move>,
    claimed: &'w mut Readable,
    relied: &'w mut Vec<Region>,
}

impl Walk<'_> {
    fn follow(&mut self, mut run: Run) -> Checked {
        loop {
            let next = self.moves.next().copied();
            let is_funded = !run.setting.terms.budget().is_spent();
            let next = next
                .filter(|_| is_funded)
                .ok_or(run.gap(EARLIER, "has no proof"))?;
            let legs = run.make(next)?;
            self.claimed.extend(run.claimed.drain(..));
            self.relied.append(&mut run.relied);
            run.discharge()?;
            run.duties.clear();
            match (next, legs) {
                (Move::End, _) => return Ok(()),
                (Move::Arrive(cut), _) => return self.arrive(&run, cut as usize),
                (_, Some(legs)) => {
                    let take = |leg: Leg| deeper(|| self.follow(run.taking(leg)));
                    return legs.into_iter().try_for_each(take);
                }
                _ => {}
            }
        }
    }

    fn arrive(&self, run: &Run, index: usize) -> Checked {
        let terms = run.setting.terms;
        let cut = self
            .proposal
            .cuts
            .get(index)
            .filter(|cut| index > 0 && cut.nodes == run.nodes());
        let cut = cut.ok_or(run.gap(EARLIER, "is not where its proof says"))?;
        let keeps_watch = (cut.facts.uses_locals || !run.uses_locals)
            && run
                .arguments
                .iter()
                .all(|it| cut.facts.arguments.contains(it));
        run.require(keeps_watch, "has a proof that forgets part of the frame")?;
        let is_known =
            |test: &Term| run.assumed.contains(test) && terms.traits(*test).level < cut.level;
        run.require(
            cut.facts.assumed.iter().all(is_known),
            "has a proof that assumes too much",
        )?;
        let mut held = run.reader();
        let mut values = FxHashMap::default();
        for home in &cut.homes {
            let bits = terms.bits(home.variable);
            let value = terms.slice(held(home.side, home.cell), home.low, bits);
            let value = if home.side == LATER && terms.traits(value).is_forgotten {
                terms.undefined(bits)
            } else {
                value
            };
            let is_tame = !terms.traits(value).is_wild || terms.traits(home.variable).is_wild;
            let is_own =
                matches!(terms.op(home.variable), Op::Variable { level, .. } if level == cut.level);
            run.require(
                is_tame && is_own,
                "has a proof that takes garbage for a value",
            )?;
            run.require(
                cut.facts.uses_locals || !terms.traits(value).has_address,
                "has a proof that forgets part of the frame",
            )?;
            values.insert(home.variable, value);
        }
        let mut instance = terms.rewriter(
            |_, traits| traits.level == cut.level,
            |term, _| values.get(&term).copied(),
        );
        for side in [EARLIER, LATER] {
            for (&(cell, _), &fact) in cut.facts.cells[side].iter().zip(&*cut.facts.values[side]) {
                let actual = held(side, cell);
                if actual == fact && terms.traits(fact).level < cut.level {
                    continue;
                }
                for (low, part) in terms
                    .parts(fact)
                    .filter(|it| terms.op(it.1) != Op::Forgotten)
                {
                    let mut pair = [instance.rewrite(part); 2];
                    pair[side] = terms.slice(actual, low, terms.bits(part));
                    if !run.refines(pair) {
                        let gap = run.gap(side, "does not keep what its proof expects");
                        return Err(Gap {
                            terms: Some(pair),
                            ..gap
                        });
                    }
                }
            }
        }
        Ok(())
    }
}

/// One way on from a fork, for each version that takes it.
#[derive(Clone, Copy)]
pub struct Leg {
    pub label: Label,
    nodes: [Option<NodeId>; 2],
    /// What holds on it.
    test: Option<Term>,
}
