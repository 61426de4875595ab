//! Runs both versions on the inputs that took the earlier one along a path, and improves those inputs.

use rustc_hash::FxHashSet;

use super::compare::{Census, Mismatch, RunComparison};
use super::describe;
use super::execution::{Executor, Shared};
use super::record::Execution;
use super::witness::Evidence;
use super::world::World;
use crate::verify::equivalence::prove::EARLIER;
use crate::verify::semantics::{Number, Term};

/// How many hidden differences the solver is asked to bring out on one path.
const WISHES: usize = 6;
/// How many inputs of a witness are tried with small values.
const SHRUNK: usize = 6;
/// A longer witness is left as it is found.
const MOST_POLISHED_STEPS: usize = 5000;
const MOST_SETTLED: usize = 200;

pub struct Trial {
    pub runs: [Execution; 2],
    pub mismatch: Option<Mismatch>,
    pub is_witness: bool,
    wishes: Vec<Term>,
}

impl Trial {
    pub fn evidence<'e, 'w>(&'e self, world: &'e World<'w>) -> Option<Evidence<'e, 'w>> {
        Some(Evidence {
            world,
            runs: &self.runs,
            mismatch: self.mismatch.as_ref()?,
        })
    }

    /// Whether it is a witness of the same mismatch.
    fn repeats(&self, first: &Mismatch) -> bool {
        self.is_witness
            && self
                .mismatch
                .is_some_and(|it| (it.symptom, it.visits) == (first.symptom, first.visits))
    }

    fn tests_of_mapping(&self, world: &World) -> Vec<Term> {
        self.evidence(world)
            .map(|it| it.tests_of_mapping())
            .unwrap_or_default()
    }
}

pub struct Trials<'t, 'w> {
    pub world: &'t mut World<'w>,
    pub census: &'t Census,
    /// Where a run ends.
    pub events: usize,
    pub most_steps: usize,
}

impl Trials<'_, '_> {
    pub fn best(&mut self, seed: u64) -> Trial {
        let mut trial = self.run();
        let (mut wishes, mut seen) = (std::mem::take(&mut trial.wishes), FxHashSet::default());
        wishes.retain(|&wish| self.world.terms.as_truth(wish).is_none() && seen.insert(wish));
        if seed % 2 == 1 {
            wishes.reverse();
        }
        for wish in wishes.into_iter().take(WISHES) {
            if trial.mismatch.is_none() && !self.world.holds(wish) && self.world.assume(wish) {
                trial = self.run();
            }
        }
        match trial.mismatch.filter(|it| {
            trial.is_witness
                && trial.runs[EARLIER].visits_through(it.interval).len() <= MOST_POLISHED_STEPS
        }) {
            Some(first) => {
                self.events = first.interval + 1;
                let settled = self.settle(trial, &first);
                self.shrink(settled, &first)
            }
            None => trial,
        }
    }

    fn run(&mut self) -> Trial {
        let shared = &mut Shared::default();
        let mut run = |earlier: Option<&Execution>| {
            Executor {
                world: self.world,
                shared,
                steering: None,
                earlier,
                most_events: self.events,
                most_steps: self.most_steps,
            }
            .run()
        };
        let earlier = run(None);
        let later = run(Some(&earlier));
        let mut comparison = RunComparison::new(self.world, [&earlier, &later], self.census);
        let mismatch = comparison.first();
        let is_witness = self.world.forced.is_empty()
            && mismatch.is_some_and(|it| comparison.is_convincing(&it));
        let wishes = comparison.wishes;
        Trial {
            runs: [earlier, later],
            mismatch,
            is_witness,
            wishes,
        }
    }

    /// Moves the addresses to where a program can put memory, so that the witness can be run.
    fn settle(&mut self, best: Trial, first: &Mismatch) -> Trial {
        let world = &*self.world;
        let mut tests = best
            .evidence(world)
            .map(|it| it.tests_of_spacing())
            .unwrap_or_default();
        tests.extend(best.tests_of_mapping(world));
        let inputs = world.inputs(&[&world.path[..], &tests].concat(), false);
        let old = Vec::from_iter(inputs.into_iter().map(|it| (it, world.valuation.value(it))));
        for test in tests.into_iter().take(MOST_SETTLED) {
            self.world.assume(test);
        }
        let trial = self.run();
        if trial.repeats(first) {
            return trial;
        }
        self.world.valuation.give(old);
        best
    }

    /// Small numbers are easier to check by hand.
    fn shrink(&mut self, mut best: Trial, first: &Mismatch) -> Trial {
        let mismatch = best.mismatch.unwrap_or(*first);
        let inputs = describe::relevant(self.world, &best.runs[EARLIER], &mismatch).concat();
        let mut mapped = best.tests_of_mapping(self.world);
        mapped.retain(|&it| self.world.holds(it));
        for (input, turn) in inputs.into_iter().take(SHRUNK).zip(1..) {
            let old = self.world.valuation.value(input);
            let smaller = [turn, turn << 16].into_iter();
            let better = smaller
                .filter(|&it| it < old.unsigned() as i128 || old.signed() < 0)
                .find_map(|small| {
                    self.world
                        .valuation
                        .give([(input, Number::new(small, old.bits()))]);
                    let is_mapped = mapped.iter().all(|&it| self.world.holds(it));
                    is_mapped.then(|| self.run()).filter(|it| it.repeats(first))
                });
            match better {
                Some(trial) => best = trial,
                None => self.world.valuation.give([(input, old)]),
            }
        }
        best
    }
}
