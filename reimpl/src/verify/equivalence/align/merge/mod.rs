//! Proposes the facts of a cut, from what the cells hold on each way to it.
//!
//! Bits that are the same on every way keep their term, so constants and what was computed before a
//! loop need no rule. Other bits get a variable, and bits share one if they agree way by way.

mod classes;
mod definitions;

use std::cmp::Reverse;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::Tactic;
use super::liveness::{is_status, runs};

use crate::verify::equivalence::prove::{Cut, EARLIER, Facts, Home, LATER};
use crate::verify::semantics::{Comparer, List, Op, Scope, Term, Terms};
use classes::Classes;

/// How many variables are looked through to see whether a value changes in a loop.
const MOST_INNER: usize = 48;

pub struct Merger<'m> {
    pub terms: &'m Terms,
    pub scope: &'m Scope<'m>,
    pub comparer: &'m Comparer<'m>,
    /// One that asks the solver too.
    pub solving: &'m Comparer<'m>,
    /// As it was proposed last, if it was.
    pub cut: &'m Cut,
    /// What each variable stands for on the ways to its cut.
    pub sources: &'m FxHashMap<Term, List>,
    /// The first `forward` do not depend on that proposal.
    pub arrivals: Vec<&'m Facts>,
    pub forward: usize,
    /// What changes gets a variable and keeps it, so that the search ends.
    pub is_cautious: bool,
    /// Even if it is the same on every way.
    pub is_worn: bool,
    pub tactic: Tactic,
    /// The variables that had a part in an earlier try's gap.
    pub suspects: &'m FxHashSet<Term>,
    /// What each version is about to compute from its cells.
    pub upcoming: &'m dyn Fn(usize) -> Rc<[Term]>,
    /// By entry, what the one instruction that writes a virtual register computes.
    pub formulas: &'m FxHashMap<Term, Term>,
}

/// Some bits of a cell that are not the same on every way.
struct Piece {
    side: usize,
    /// The entry of its cell.
    cell: Term,
    /// That of its cell among the facts.
    place: usize,
    low: u32,
    /// By arrival.
    values: List,
    fact: Option<Term>,
}

impl Merger<'_> {
    pub fn merge(&self) -> (Facts, Vec<(Home, List)>) {
        let (terms, mut facts) = (self.terms, self.arrivals[0].clone());
        for arrival in &self.arrivals[1..] {
            facts.uses_locals |= arrival.uses_locals;
            facts.arguments.extend(&arrival.arguments);
            facts.assumed.retain(|test| arrival.assumed.contains(test));
        }
        facts
            .assumed
            .retain(|test| terms.traits(*test).level < self.cut.level);
        facts.arguments.sort_unstable();
        facts.arguments.dedup();
        let mut pieces = Vec::new();
        let mut values = [EARLIER, LATER].map(|side| {
            let cells = 0..facts.cells[side].len();
            Vec::from_iter(cells.map(|place| self.common(side, place, &mut pieces)))
        });
        terms
            .budget()
            .spend(self.arrivals.len() * (values[0].len() + values[1].len()) / 8);
        pieces.sort_by_key(|piece| (piece.side, Reverse(self.width(piece))));
        let mut classes = Classes::new(self);
        classes.share(&mut pieces);
        classes.define(&mut pieces, &values);
        facts.uses_locals |= classes
            .all
            .iter()
            .any(|class| class.values.iter().any(|&it| terms.traits(it).has_address));
        for piece in &pieces {
            let value = &mut values[piece.side][piece.place];
            *value = piece
                .fact
                .map_or(*value, |fact| terms.insert(*value, piece.low, fact));
        }
        for (side, values) in values.into_iter().enumerate() {
            if *values != *facts.values[side] {
                facts.values[side] = values.into();
            }
        }
        (
            facts,
            classes
                .all
                .into_iter()
                .map(|class| (class.home, class.values))
                .collect(),
        )
    }

    fn width(&self, piece: &Piece) -> u32 {
        self.terms.bits(piece.values[0])
    }

    /// Whether bits that have these values keep the first. `old` is their last fact.
    fn stays(&self, values: &[Term], old: Option<Term>) -> bool {
        let (first, terms) = (values[0], self.terms);
        let is_older = |term| terms.traits(term).level < self.cut.level;
        let (forward, back) = values.split_at(self.forward);
        is_older(first)
            && forward.iter().all(|&it| it == first)
            && back
                .iter()
                .all(|&it| self.comes_from(it, first, old.filter(|&old| !terms.is_undefined(old))))
            && !(self.is_cautious
                && old.is_some_and(|old| old != first)
                && (back.iter().any(|&it| it != first) || self.is_worn))
    }

    /// Whether a value that comes round a loop is only ever one of these two, by way of other cuts.
    fn comes_from(&self, value: Term, first: Term, old: Option<Term>) -> bool {
        let (mut seen, mut stack) = (List::new(), List::from_slice(&[value]));
        while let Some(value) = stack.pop() {
            if value == first || Some(value) == old || seen.contains(&value) {
                continue;
            }
            let is_inner =
                self.terms.traits(value).level > self.cut.level && seen.len() < MOST_INNER;
            let Some(sources) = self.sources.get(&value).filter(|_| is_inner) else {
                return false;
            };
            seen.push(value);
            stack.extend(sources.iter().copied());
        }
        true
    }

    /// The bits of a cell that stay. The others are forgotten, and become `pieces` if they are live.
    fn common(&self, side: usize, place: usize, pieces: &mut Vec<Piece>) -> Term {
        let (terms, (entry, live)) = (self.terms, self.arrivals[0].cells[side][place]);
        let whole: List = self
            .arrivals
            .iter()
            .map(|it| it.values[side][place])
            .collect();
        let old = self.cut.facts.values[side].get(place).copied();
        // Once its dead bits are forgotten they stay so, or they would come and go with each turn.
        let is_whole = |&old: &Term| !terms.traits(old).is_forgotten;
        if self.stays(&whole, old.filter(is_whole)) {
            return whole[0];
        }
        let mut common = terms.leaf(Op::Forgotten, terms.bits(entry));
        let is_status = is_status(self.scope, entry);
        let mut starts = SmallVec::<[u32; 8]>::new();
        let part_stays = |low, bits| {
            let cut = |value| terms.slice(value, low, bits);
            self.stays(
                &List::from_iter(whole.iter().copied().map(cut)),
                old.map(cut),
            )
        };
        // Neighbouring constants look like one, although only one of them may stay.
        let is_joined = |&it: &Term| matches!(terms.op(it), Op::Concat | Op::Constant(_));
        if terms.bits(entry) == 64 && whole.iter().all(is_joined) {
            starts.extend((part_stays(0, 32) || part_stays(32, 32)).then_some(32));
        }
        // Small values lie side by side, as in al and ah.
        for (low, part) in terms.parts(whole[0]).filter(|it| it.1 != whole[0]) {
            let bits = terms.bits(part);
            let is_value = || !terms.traits(part).is_wild && terms.as_constant(part).is_none();
            let is_extension =
                self.tactic.is_thorough && low > 0 && terms.as_constant(part) == Some(0);
            if (low | bits) % 8 == 0
                && (bits < 32 && is_value() || is_extension)
                && part_stays(low, bits)
            {
                starts.extend([low, low + bits]);
            }
        }
        for &value in whole.iter().filter(|&&it| terms.op(it) == Op::Concat) {
            // Any other edge, as that of a shift, would move on with each turn of a loop.
            let is_open =
                |part| matches!(terms.op(part), Op::Undefined | Op::Forgotten | Op::Residue);
            let mut was_open = false;
            for (low, part) in terms.parts(value) {
                let is_edge = std::mem::replace(&mut was_open, is_open(part)) != is_open(part);
                starts.extend(
                    (low % 32 == 0 || is_edge && (low % 8 == 0 || low <= 4) || is_status)
                        .then_some(low),
                );
            }
        }
        starts.sort_unstable();
        starts.dedup();
        for (first, length) in runs(terms.bits(entry), live) {
            let inner = || {
                starts
                    .iter()
                    .copied()
                    .filter(|&it| first < it && it < first + length)
            };
            for (low, end) in std::iter::once(first)
                .chain(inner())
                .zip(inner().chain([first + length]))
            {
                let cut = |&value: &Term| terms.slice(value, low, end - low);
                let mut values: List = whole.iter().map(cut).collect();
                if self.stays(&values, old.as_ref().map(cut)) {
                    common = terms.insert(common, low, values[0]);
                    continue;
                }
                let is_lost = |it: &Term| terms.traits(*it).is_forgotten;
                if side == EARLIER && values.iter().any(is_lost) {
                    continue;
                }
                values
                    .iter_mut()
                    .filter(|it| is_lost(it))
                    .for_each(|it| *it = terms.undefined(end - low));
                pieces.push(Piece {
                    side,
                    cell: entry,
                    place,
                    low,
                    values,
                    fact: None,
                });
            }
        }
        common
    }
}
