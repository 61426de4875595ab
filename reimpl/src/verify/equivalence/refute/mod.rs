//! Looks for a witness: inputs on which both versions run from their entries, the earlier one stays
//! defined, and an event or the memory at it differs.
//!
//! The search follows the earlier version to where the proof failed, and asks the solver for inputs
//! whenever a branch would go the other way. Then both versions run on those inputs alone, with no
//! help from the alignment. An opaque operation that only one version has may be another spelling of
//! something, so no path may rest on it, and a difference only if the later value lacks an input.

mod atlas;
mod compare;
mod describe;
mod execution;
mod explain;
mod globals;
mod record;
mod steering;
mod trial;
mod witness;
mod world;

use super::align::Waypoint;
use super::prove::{EARLIER, Layout, Placement};
use crate::verify::lower::{Graph, NodeId};
use atlas::Atlas;
use execution::{Executor, Shared};
use explain::Explainer;
pub use explain::{Cause, LostOperand, Origin};
use steering::Steering;
use trial::Trials;
pub use witness::{Answered, Preset, Spot, Witness};
use world::World;

const TRIES: u64 = 60;
const MOST_STEPS: usize = 400_000;

pub struct Difference<'a> {
    pub cause: Cause<'a>,
    /// Without one, the path may be impossible, or the difference one of spelling.
    pub witness: Option<Box<Witness>>,
}

/// How many runs pass a line of the earlier version, or else how one of them differs.
pub fn through<'a>(
    graphs: &'a [Graph<'a>; 2],
    placement: &'a Placement,
    layout: &'a Layout,
    line: u32,
) -> Result<usize, Box<Difference<'a>>> {
    let mut nodes = graphs[EARLIER].nodes.iter();
    let Some(node) = nodes.position(|it| it.instr.is_some_and(|instr| instr.line == line)) else {
        return Ok(0);
    };
    let trail = [Waypoint {
        node: node as NodeId,
        leg: None,
    }];
    match refute(graphs, placement, layout, &trail) {
        (Some(difference), _) if difference.witness.is_some() => Err(Box::new(difference)),
        (_, alike) => Ok(alike),
    }
}

/// With the number of runs that followed the trail to its end and showed no difference.
pub fn refute<'a>(
    graphs: &'a [Graph<'a>; 2],
    placement: &'a Placement,
    layout: &'a Layout,
    trail: &[Waypoint],
) -> (Option<Difference<'a>>, usize) {
    let (census, arguments) = (compare::census_of(graphs), world::arguments_of(graphs));
    let (mut atlas, mut suspicion, mut alike) = (Atlas::new(&graphs[EARLIER]), None, 0);
    for turn in 0..=TRIES {
        // The last try only looks for something to say.
        let (forces, seed) = (turn == TRIES, turn % TRIES);
        if forces && suspicion.is_some() || graphs[EARLIER].scope.terms.budget().is_spent() {
            break;
        } else if forces {
            atlas = Atlas::new(&graphs[EARLIER]);
        }
        let mut world = World::new(graphs, placement, layout, arguments.clone(), turn);
        let course = atlas.course(trail, seed);
        let mut steering = Steering::new(&mut atlas, course, seed, forces);
        let mut guide = Executor {
            world: &mut world,
            shared: &mut Shared::default(),
            steering: Some(&mut steering),
            earlier: None,
            most_events: usize::MAX,
            most_steps: MOST_STEPS,
        };
        let guided = guide.run();
        steering.learn(&world);
        // Some runs that fell short are compared too, since the proof may have failed far behind the fault.
        if steering.arrival.is_none() && seed % 4 != 0 {
            continue;
        }
        let mut trials = Trials {
            world: &mut world,
            census: &census,
            events: guided.intervals.len() - 1,
            most_steps: 2 * guided.visits.len() + 1000,
        };
        let trial = trials.best(seed);
        let is_compared = steering.arrival.is_some_and(|events| {
            trial
                .runs
                .iter()
                .all(|run| run.intervals.len() > events + 1)
        });
        alike += usize::from(is_compared && !forces && trial.mismatch.is_none());
        let explainer = Explainer {
            world: &world,
            runs: trial.runs.each_ref(),
        };
        let Some(cause) = trial.mismatch.and_then(|it| explainer.explain(&it)) else {
            continue;
        };
        if trial.is_witness {
            let witness = trial.evidence(&world).map(|it| Box::new(it.witness()));
            return (Some(Difference { cause, witness }), alike);
        }
        suspicion = suspicion.or(Some(cause).filter(|_| steering.arrival.is_some()));
    }
    (
        suspicion.map(|cause| Difference {
            cause,
            witness: None,
        }),
        alike,
    )
}
