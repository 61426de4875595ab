//! Chooses the earlier version's legs, so that it passes the waypoints and then has some events.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::record::Visit;
use super::world::World;
use crate::verify::equivalence::align::Waypoint;
use crate::verify::lower::{Graph, Label, NodeId};
use crate::verify::semantics::{Op, Term, scrambled};

const MOST_SOLVER_CALLS: usize = 250;
/// A difference shows soon after the last waypoint, if it does.
const EVENTS_AFTER: usize = 8;
const FAR: u32 = u32::MAX;

/// By node, how far it is to each waypoint, and last to any event.
pub struct Distances(Vec<Vec<u32>>);

impl Distances {
    pub fn new(graph: &Graph, trail: &[Waypoint]) -> Self {
        let ids = 0..graph.nodes.len() as NodeId;
        let mut sources = vec![Vec::new(); graph.nodes.len()];
        ids.clone().for_each(|id| {
            graph
                .successors(id)
                .for_each(|next| sources[next as usize].push(id))
        });
        let to = |targets: Vec<NodeId>| {
            let mut distances = vec![FAR; graph.nodes.len()];
            targets.iter().for_each(|&it| distances[it as usize] = 0);
            let mut queue = VecDeque::from(targets);
            while let Some(id) = queue.pop_front() {
                for &source in &sources[id as usize] {
                    if distances[source as usize] == FAR {
                        distances[source as usize] = distances[id as usize] + 1;
                        queue.push_back(source);
                    }
                }
            }
            distances
        };
        let events = ids
            .filter(|&id| graph.node(id).step.event.is_some())
            .collect();
        Self(
            trail
                .iter()
                .map(|it| vec![it.node])
                .chain([events])
                .map(to)
                .collect(),
        )
    }
}

pub struct Steering<'s> {
    pub graph: &'s Graph<'s>,
    pub trail: &'s [Waypoint],
    pub distances: &'s Distances,
    /// The first try takes the shortest way, and later ones stray from it.
    pub seed: u64,
    /// It keeps to its way even where no values take it there.
    pub forces: bool,
    pub passed: usize,
    pub wanted: Option<Label>,
    pub taken: FxHashMap<NodeId, u32>,
}

impl Steering<'_> {
    pub fn has_arrived(&self) -> bool {
        self.passed == self.trail.len()
    }

    pub fn pass(&mut self, node: NodeId, events: usize, most_events: &mut usize) {
        if let Some(waypoint) = self.trail.get(self.passed).filter(|it| it.node == node) {
            self.wanted = waypoint.leg;
            self.passed += 1;
        }
        if self.has_arrived() && *most_events == usize::MAX {
            *most_events = events + EVENTS_AFTER * (1 + self.seed as usize % 3);
        }
    }

    pub fn choose(
        &mut self,
        world: &mut World,
        fork: NodeId,
        test: Option<Term>,
        visits: &[Visit],
    ) -> Option<Label> {
        let (terms, distances) = (world.terms, &self.distances.0[self.passed]);
        let wanted = self
            .wanted
            .take()
            .filter(|&it| self.graph.legs(fork).iter().any(|leg| leg.0 == it));
        let mut legs = self.graph.legs(fork).to_vec();
        legs.retain(|leg| distances[leg.1 as usize] != FAR || Some(leg.0) == wanted);
        legs.sort_by_cached_key(|&(label, node)| {
            let noise = scrambled(self.seed << 40 ^ (visits.len() as u64) << 20 ^ u64::from(node))
                % (1 + 12 * self.seed * self.seed);
            let worn = 16 * u64::from(self.taken.get(&node).copied().unwrap_or(0));
            (
                Some(label) != wanted,
                u64::from(distances[node as usize]) + noise + worn,
            )
        });
        let condition = |label| match label {
            Label::Test(truth) => Some(terms.is(test?, truth)),
            Label::Entry { table, index } => entry_test(terms, visits, table, index),
            _ => None,
        };
        let mut chosen = None;
        for &(label, node) in legs.iter().take(4) {
            let is_funded = world.solver_calls < MOST_SOLVER_CALLS;
            let holds = condition(label)
                .is_none_or(|test| (is_funded || world.holds(test)) && world.assume(test));
            let forced = condition(label).filter(|&test| {
                !holds
                    && self.forces
                    && terms.as_truth(test).is_none()
                    && !world.forced.contains(&terms.not(test))
            });
            if holds || forced.is_some() {
                world.forced.extend(forced);
                chosen = Some((label, node));
                break;
            }
        }
        let (label, node) = chosen?;
        *self.taken.entry(node).or_default() += 1;
        world
            .choices
            .extend((!matches!(label, Label::Test(_))).then_some(label));
        Some(label)
    }
}

/// The test that the last load from a jump table took this entry, if that load is plain to see.
fn entry_test(
    terms: &crate::verify::semantics::Terms,
    visits: &[Visit],
    table: u32,
    index: u32,
) -> Option<Term> {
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
