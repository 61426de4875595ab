//! Looks for a witness: inputs on which both versions run from their entries, the earlier one stays
//! defined, and an event or the memory at it differs.
//!
//! The search follows the earlier version to where the proof failed, and asks the solver for inputs
//! whenever a branch would go the other way. Then both versions run on those inputs alone, with no
//! help from the alignment. An opaque operation that only one version has may be another spelling of
//! something, so no path may rest on it, and a difference only if the later value lacks an input.

mod compare;
mod describe;
mod execution;
mod explain;
mod record;
mod steering;
mod world;

use super::align::Waypoint;
use super::prove::{EARLIER, Layout, Placement};
use crate::verify::lower::Graph;
use crate::verify::semantics::Number;
use compare::{Census, Mismatch, RunComparison};
use execution::{Executor, Shared};
use explain::Explainer;
pub use explain::{Cause, LostOperand, Origin};
use record::Execution;
use steering::{Distances, Steering};
use world::World;

const TRIES: u64 = 16;
/// How many hidden differences the solver is asked to bring out on one path.
const WISHES: usize = 3;
/// How many inputs of a witness are tried with small values.
const SHRUNK: usize = 6;

pub struct Difference<'a> {
    pub cause: Cause<'a>,
    /// Without one, the path may be impossible, or the difference one of spelling.
    pub witness: Option<String>,
}

struct Trial {
    runs: [Execution; 2],
    mismatch: Option<Mismatch>,
    is_witness: bool,
}

pub fn refute<'a>(
    graphs: &'a [Graph<'a>; 2],
    placement: &'a Placement,
    layout: &'a Layout,
    trail: &[Waypoint],
) -> Option<Difference<'a>> {
    let (census, distances) = (
        compare::census_of(graphs),
        Distances::new(&graphs[EARLIER], trail),
    );
    let mut suspicion = None;
    for seed in 0..=TRIES {
        let forces = seed == TRIES;
        if forces && suspicion.is_some() || graphs[EARLIER].scope.terms.budget().is_spent() {
            break;
        }
        let mut world = World::new(graphs, placement, layout, seed);
        let mut steering = Steering {
            graph: &graphs[EARLIER],
            trail,
            distances: &distances,
            seed: seed % TRIES,
            forces,
            passed: 0,
            wanted: None,
            taken: Default::default(),
        };
        let mut guide = Executor {
            world: &mut world,
            shared: &mut Shared::default(),
            steering: Some(&mut steering),
            earlier: None,
            most_events: usize::MAX,
        };
        let events = guide.run().intervals.len() - 1;
        let (mut trial, mut wishes) = try_values(&mut world, events, &census);
        wishes.dedup();
        wishes.retain(|&wish| world.terms.as_truth(wish).is_none());
        for wish in wishes.into_iter().take(WISHES) {
            if trial.mismatch.is_none() && world.assume(wish) {
                trial = try_values(&mut world, events, &census).0;
            }
        }
        if trial.is_witness {
            trial = shrink(&mut world, trial, events, &census);
        }
        let Some(mismatch) = trial.mismatch else {
            continue;
        };
        let Some(cause) = (Explainer {
            world: &world,
            runs: trial.runs.each_ref(),
        })
        .explain(&mismatch) else {
            continue;
        };
        if trial.is_witness {
            let witness = Some(describe::describe(&world, &trial.runs[EARLIER], &mismatch));
            return Some(Difference { cause, witness });
        }
        suspicion = suspicion.or(Some(cause).filter(|_| steering.has_arrived()));
    }
    suspicion.map(|cause| Difference {
        cause,
        witness: None,
    })
}

/// Runs both versions on the world's values, up to this many events.
fn try_values(
    world: &mut World,
    events: usize,
    census: &Census,
) -> (Trial, Vec<crate::verify::semantics::Term>) {
    let shared = &mut Shared::default();
    let mut run = |earlier: Option<&Execution>| {
        Executor {
            world,
            shared,
            steering: None,
            earlier,
            most_events: events,
        }
        .run()
    };
    let earlier = run(None);
    let later = run(Some(&earlier));
    let mut comparison = RunComparison::new(world, [&earlier, &later], census);
    let mismatch = comparison.first();
    let is_witness =
        world.forced.is_empty() && mismatch.is_some_and(|it| comparison.is_convincing(&it));
    let wishes = comparison.wishes;
    (
        Trial {
            runs: [earlier, later],
            mismatch,
            is_witness,
        },
        wishes,
    )
}

/// Small numbers are easier to check by hand.
fn shrink(world: &mut World, mut best: Trial, events: usize, census: &Census) -> Trial {
    let Some(first) = best.mismatch else {
        return best;
    };
    let inputs = describe::relevant(world, &best.runs[EARLIER], &first).concat();
    for (input, turn) in inputs.into_iter().take(SHRUNK).zip(1..) {
        let old = world.valuation.value(input);
        let is_better = [turn, turn << 16]
            .into_iter()
            .filter(|&it| it < old.unsigned() as i128 || old.signed() < 0)
            .any(|small| {
                world
                    .valuation
                    .give([(input, Number::new(small, old.bits()))]);
                let trial = try_values(world, events.min(first.interval + 1), census).0;
                let is_same = trial.is_witness
                    && trial
                        .mismatch
                        .is_some_and(|it| (it.symptom, it.visits) == (first.symptom, first.visits));
                is_same.then(|| best = trial).is_some()
            });
        if !is_better {
            world.valuation.give([(input, old)]);
        }
    }
    best
}
