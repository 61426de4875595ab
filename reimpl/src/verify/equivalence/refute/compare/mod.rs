//! Finds the first thing that two executions do differently.

mod accesses;
mod certainty;
mod stores;

use rustc_hash::FxHashSet;

use super::record::Execution;
use super::world::World;
use crate::verify::equivalence::prove::{EARLIER, LATER};
use crate::verify::semantics::{Name, Op, Term};
pub use certainty::{Census, census_of};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Symptom {
    /// Two instructions that stand for each other get different values, or do different things.
    Operands,
    /// Two events are not even the same operation.
    OtherEvent,
    LostStore,
    AddedStore,
    /// Both write a byte, and leave different values in it.
    OtherByte,
    StrayLoad,
    Misaligned,
}

#[derive(Clone, Copy)]
pub struct Mismatch {
    pub symptom: Symptom,
    pub visits: [Option<usize>; 2],
    /// What the earlier version has, and what the later has in its place.
    pub terms: Option<[Term; 2]>,
    pub address: Option<Term>,
    pub interval: usize,
}

pub struct RunComparison<'c, 'w> {
    world: &'c World<'w>,
    runs: [&'c Execution; 2],
    /// The opaque operations and the labels that only one version has.
    lopsided: FxHashSet<Name>,
    /// Tests that would make a difference show which these values hide.
    pub wishes: Vec<Term>,
    /// Two terms differ even if their values agree.
    is_symbolic: bool,
}

impl<'c, 'w> RunComparison<'c, 'w> {
    pub fn new(world: &'c World<'w>, runs: [&'c Execution; 2], written: &Census) -> Self {
        Self {
            world,
            runs,
            lopsided: certainty::lopsided(world, runs, written),
            wishes: Vec::new(),
            is_symbolic: !world.forced.is_empty(),
        }
    }

    fn differ(&mut self, pair @ [ours, theirs]: [Term; 2]) -> bool {
        let (terms, valuation) = (self.world.terms, &self.world.valuation);
        if ours == theirs {
            return false;
        }
        if terms.bits(ours) != terms.bits(theirs) {
            return true;
        }
        let arguments = pair.map(|it| terms.arguments(it));
        let free = valuation.undefined(ours);
        if let Some(inputs) = self.world.merged_inputs(pair) {
            return inputs.into_iter().any(|pair| self.differ(pair));
        }
        // An undefined input of an event leaves the others to be compared.
        if !free.is_zero()
            && matches!(
                terms.op(ours),
                Op::Opaque {
                    result: 256,
                    commuting: 0,
                    ..
                }
            )
        {
            let is_other =
                terms.op(ours) != terms.op(theirs) || arguments[0].len() != arguments[1].len();
            return is_other
                || arguments[0]
                    .iter()
                    .zip(&arguments[1])
                    .any(|(&a, &b)| self.differ([a, b]));
        }
        let difference = valuation
            .value(ours)
            .zip(&valuation.value(theirs), |a, b| a ^ b);
        let shows = !difference.zip(&free, |bits, free| bits & !free).is_zero();
        if !shows && free.is_zero() {
            self.wishes.push(terms.differ(pair));
        }
        shows || self.is_symbolic && free.is_zero()
    }

    pub fn first(&mut self) -> Option<Mismatch> {
        let [ours, theirs] = self.runs.map(|run| &run.intervals);
        for (index, (one, other)) in ours.iter().zip(theirs).enumerate() {
            let (Some(event), Some(counterpart)) = (&one.event, &other.event) else {
                break;
            };
            let found = |symptom, visits: [Option<usize>; 2], terms, address| {
                Some(Mismatch {
                    symptom,
                    visits,
                    terms,
                    address,
                    interval: index,
                })
            };
            let operands = |visits: [usize; 2], terms| {
                found(Symptom::Operands, visits.map(Some), Some(terms), None)
            };
            for (a, b) in one
                .tests
                .iter()
                .zip(&other.tests)
                .filter(|(a, b)| a.0 != b.0)
            {
                let terms = self.world.terms;
                match [a.0, b.0].map(|it| terms.bits(it)) {
                    [1, 1] if a.0 != terms.not(b.0) => self.wishes.push(terms.differ([a.0, b.0])),
                    [64, 64] if one.tests.len() == other.tests.len() && self.differ([a.0, b.0]) => {
                        return operands([a.1, b.1], [a.0, b.0]);
                    }
                    _ => {}
                }
            }
            let visits = [event.1, counterpart.1];
            let operations = [event.0.operation, counterpart.0.operation];
            if self.differ(operations) {
                let [a, b] = operations.map(|it| self.world.terms.op(it));
                let symptom = if a == b {
                    Symptom::Operands
                } else {
                    Symptom::OtherEvent
                };
                return found(symptom, visits.map(Some), Some(operations), None);
            }
            let scope = self.world.graphs[LATER].scope;
            for &(reg, value) in event
                .0
                .reads
                .iter()
                .filter(|it| it.0 != scope.machine.stack_pointer)
            {
                let given = counterpart.0.reads.iter().find(|read| read.0 == reg);
                if let Some(pair) = given
                    .map(|it| [value, it.1])
                    .filter(|&pair| self.differ(pair))
                {
                    return operands(visits, pair);
                }
            }
            for (place, a) in one.ordered.iter().enumerate() {
                let Some(b) = other.ordered.get(place) else {
                    return found(Symptom::LostStore, [Some(a.visit), None], None, Some(a.key));
                };
                if a.access.extent.count() != b.access.extent.count() {
                    return found(
                        Symptom::Operands,
                        [Some(a.visit), Some(b.visit)],
                        None,
                        Some(a.key),
                    );
                }
                if let Some(pair) = [[a.key, b.key], [a.value, b.value]]
                    .into_iter()
                    .find(|&pair| self.differ(pair))
                {
                    return operands([a.visit, b.visit], pair);
                }
            }
            let is_last = self.runs[EARLIER].has_left && index + 2 == ours.len();
            if let Some(mismatch) = self
                .opaque_stores(one, other)
                .or_else(|| self.memory(one, other, index, is_last))
            {
                return Some(Mismatch {
                    interval: index,
                    ..mismatch
                });
            }
        }
        self.wish_for_overlaps();
        self.overrun().or_else(|| self.loads())
    }
}
