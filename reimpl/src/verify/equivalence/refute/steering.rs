//! Chooses the earlier version's legs, so that it passes some waypoints and then has some events.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::atlas::{Atlas, FAR};
use super::record::Visit;
use super::world::World;
use crate::verify::equivalence::align::Waypoint;
use crate::verify::lower::{Label, NodeId};
use crate::verify::semantics::{Op, Term, Terms, scrambled};

const MOST_SOLVER_CALLS: usize = 250;
/// Forks that constants decide do not count, so that a loop may fill a large table.
const MOST_OPEN_FORKS: usize = 1500;
/// A difference shows soon after the last waypoint, if it does.
const EVENTS_AFTER: usize = 8;
const MOST_REFUSALS: u32 = 33;
/// How often it comes back to a waypoint whose leg it could not take.
const MOST_RETURNS: u32 = 3;

#[derive(Clone, Copy, Default)]
struct Wear {
    taken: u32,
    refused: u32,
    /// That on which it was last taken.
    test: Option<Term>,
}

pub struct Steering<'s, 'g> {
    atlas: &'s mut Atlas<'g>,
    course: Vec<Waypoint>,
    /// The first try takes the shortest way, and later ones stray from it.
    seed: u64,
    /// It keeps to its way even where no values take it there.
    forces: bool,
    /// How many times it takes the long way at each fork, so that loops count up.
    lingering: u32,
    /// How many more times it follows the course, since a loop may have to carry a difference round.
    rounds: u64,
    passed: usize,
    /// How many events came before it first got to the end of the course.
    pub arrival: Option<usize>,
    /// The leg that the last waypoint asks for at the next fork.
    wanted: Option<Label>,
    is_finished: bool,
    returns: u32,
    open_forks: usize,
    legs: FxHashMap<NodeId, Wear>,
    /// The last test that no values satisfied.
    refused: Option<Term>,
}

impl<'s, 'g> Steering<'s, 'g> {
    pub fn new(atlas: &'s mut Atlas<'g>, course: Vec<Waypoint>, seed: u64, forces: bool) -> Self {
        Self {
            atlas,
            course,
            seed,
            forces,
            lingering: [0, 0, 0, 2, 0, 1, 3][seed as usize % 7],
            rounds: seed % 3,
            passed: 0,
            arrival: None,
            wanted: None,
            is_finished: false,
            returns: 0,
            open_forks: 0,
            legs: FxHashMap::default(),
            refused: None,
        }
    }

    pub fn pass(&mut self, node: NodeId, events: usize, most_events: &mut usize) {
        if let Some(waypoint) = self.course.get(self.passed).filter(|it| it.node == node) {
            self.wanted = waypoint.leg;
            self.passed += 1;
        }
        if self.passed == self.course.len() && self.wanted.is_none() && !self.is_finished {
            self.arrival.get_or_insert(events);
            *most_events = events + EVENTS_AFTER * (1 + self.seed as usize % 4);
            match self.rounds.checked_sub(1) {
                Some(rounds) => (self.rounds, self.passed) = (rounds, 0),
                None => self.is_finished = true,
            }
        }
    }

    /// Makes later tries take other legs, and above all avoid those that made a test impossible.
    pub fn learn(&mut self, world: &World) {
        let inputs = world.inputs(self.refused.as_slice(), false);
        for (&leg, wear) in self.legs.iter().filter(|it| it.1.taken > 0) {
            let is_related = self.arrival.is_none()
                && (world.inputs(wear.test.as_slice(), false).iter()).any(|it| inputs.contains(it));
            let most = if is_related { 400 } else { 40 };
            self.atlas
                .wear(leg, scrambled(self.seed << 32 ^ u64::from(leg)) % most);
        }
    }

    /// How far each node is from what it heads for next.
    fn heading(&mut self, fork: NodeId) -> Rc<[u32]> {
        let next = self.course.get(self.passed).map(|it| it.node);
        let distances = self.atlas.distances(next);
        if self.arrival.is_some() && next.is_some() && distances[fork as usize] == FAR {
            (self.passed, self.is_finished) = (self.course.len(), true);
            return self.atlas.distances(None);
        }
        distances
    }

    /// The legs of a fork, the best first.
    fn ranked(&mut self, fork: NodeId, wanted: Option<Label>, step: usize) -> Vec<(Label, NodeId)> {
        let distances = self.heading(fork);
        let mut legs = self.atlas.graph.legs(fork).to_vec();
        let taken = |node| self.legs.get(&node).map_or(0, |it| it.taken);
        let dice =
            |node: NodeId| scrambled(self.seed << 40 ^ (step as u64) << 20 ^ u64::from(node));
        let lingers = self.arrival.is_none()
            && legs.iter().map(|leg| taken(leg.1)).sum::<u32>() < self.lingering
            && dice(fork) % 8 > 0;
        legs.retain(|leg| {
            distances[leg.1 as usize] != FAR
                || Some(leg.0) == wanted
                || self.arrival.is_some()
                || wanted.is_some()
        });
        legs.sort_by_cached_key(|&(label, node)| {
            let distance = i64::from(distances[node as usize]);
            let noise = dice(node) % (1 + 12 * (self.seed % 8).pow(2));
            let worn = 16 * u64::from(taken(node)) + self.atlas.worn(node);
            let cost = if lingers && distances[node as usize] != FAR {
                -distance
            } else {
                distance + (noise + worn) as i64
            };
            (Some(label) != wanted, cost)
        });
        legs
    }

    pub fn choose(
        &mut self,
        world: &mut World,
        fork: NodeId,
        test: Option<Term>,
        visits: &[Visit],
    ) -> Option<Label> {
        let (terms, all) = (world.terms, self.atlas.graph.legs(fork));
        let wanted = self
            .wanted
            .take()
            .filter(|&it| all.iter().any(|leg| leg.0 == it));
        self.open_forks += usize::from(test.is_none_or(|it| terms.as_truth(it).is_none()));
        // Most tries leave the budget to others once a loop will not end.
        let is_caught = self.seed % 4 != 3
            && all.iter().any(|leg| {
                self.legs
                    .get(&leg.1)
                    .is_some_and(|it| it.refused > MOST_REFUSALS)
            });
        if self.open_forks > MOST_OPEN_FORKS || is_caught {
            return None;
        }
        let condition = |label| match label {
            Label::Test(truth) => Some(terms.is(test?, truth)),
            Label::Entry { table, index } => entry_test(terms, visits, table, index),
            _ => None,
        };
        let mut legs = self.ranked(fork, wanted, visits.len()).into_iter().take(4);
        let (label, node) = legs.find(|&(label, node)| {
            condition(label).is_none_or(|test| self.satisfies(world, node, test))
        })?;
        if wanted.is_some_and(|it| it != label)
            && self.returns < MOST_RETURNS
            && self.arrival.is_none()
            && !self.forces
        {
            self.returns += 1;
            self.passed -= 1;
        }
        let wear = self.legs.entry(node).or_default();
        (wear.taken, wear.test) = (wear.taken + 1, condition(label));
        world
            .choices
            .extend((!matches!(label, Label::Test(_))).then_some(label));
        Some(label)
    }

    /// Tries to make the test of a leg hold.
    fn satisfies(&mut self, world: &mut World, leg: NodeId, test: Term) -> bool {
        if let Some(truth) = world.terms.as_truth(test) {
            return truth;
        }
        let refused = &mut self.legs.entry(leg).or_default().refused;
        // The solver is asked less and less often for the exit of a loop that has to run on.
        let is_funded =
            world.solver_calls < MOST_SOLVER_CALLS && (*refused < 8 || refused.is_power_of_two());
        if (is_funded || world.holds(test)) && world.assume(test) {
            return true;
        }
        *refused += 1;
        self.refused = Some(test);
        let forces = self.forces && !world.forced.contains(&world.terms.not(test));
        world.forced.extend(forces.then_some(test));
        forces
    }
}

/// The test that the last load from a jump table took this entry, if that load is plain to see.
fn entry_test(terms: &Terms, visits: &[Visit], table: u32, index: u32) -> Option<Term> {
    let name = format!("%jump-table.{table}");
    let is_table = |root: Term| {
        let mut found = false;
        terms.visit(&[root], |part| {
            found |= matches!(terms.op(part), Op::Symbol(symbol) if terms.spelling(symbol) == name);
            !found
        });
        found
    };
    let loads = visits.iter().rev().take(16).flat_map(|visit| &visit.loads);
    let load = loads
        .filter(|it| it.access.extent.count() > 0)
        .find(|it| is_table(it.key))?;
    let mut offset = terms.linear(load.key);
    offset.parts.retain(|part| !is_table(part.0));
    let bits = terms.bits(load.key);
    Some(terms.equal(
        terms.total(&offset, bits),
        terms.constant((index * load.access.extent.count()).into(), bits),
    ))
}
