//! What all tries of a search know of the earlier version's ways.

use std::collections::VecDeque;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::verify::equivalence::align::Waypoint;
use crate::verify::lower::{Graph, NodeId};
use crate::verify::semantics::scrambled;

pub const FAR: u32 = u32::MAX;

pub struct Atlas<'g> {
    pub graph: &'g Graph<'g>,
    /// By node, those that lead to it.
    sources: Vec<Vec<NodeId>>,
    distances: FxHashMap<Option<NodeId>, Rc<[u32]>>,
    /// By leg, how much farther it seems since tries that took it have come to nothing.
    worn: FxHashMap<NodeId, u64>,
}

impl<'g> Atlas<'g> {
    pub fn new(graph: &'g Graph<'g>) -> Self {
        let mut sources = vec![Vec::new(); graph.nodes.len()];
        for id in 0..graph.nodes.len() as NodeId {
            graph
                .successors(id)
                .for_each(|next| sources[next as usize].push(id));
        }
        Self {
            graph,
            sources,
            distances: FxHashMap::default(),
            worn: FxHashMap::default(),
        }
    }

    /// By node, how far it is to `target`, or without one to any event.
    pub fn distances(&mut self, target: Option<NodeId>) -> Rc<[u32]> {
        let Self { graph, sources, .. } = self;
        let measure = || {
            graph.scope.terms.budget().spend(graph.nodes.len());
            let is_target =
                |&id: &NodeId| target.map_or(graph.node(id).step.event.is_some(), |it| it == id);
            let mut queue = VecDeque::from_iter((0..graph.nodes.len() as NodeId).filter(is_target));
            let mut distances = vec![FAR; graph.nodes.len()];
            queue.iter().for_each(|&it| distances[it as usize] = 0);
            while let Some(id) = queue.pop_front() {
                for &source in &sources[id as usize] {
                    if distances[source as usize] == FAR {
                        distances[source as usize] = distances[id as usize] + 1;
                        queue.push_back(source);
                    }
                }
            }
            distances.into()
        };
        Rc::clone(self.distances.entry(target).or_insert_with(measure))
    }

    pub fn worn(&self, leg: NodeId) -> u64 {
        self.worn.get(&leg).copied().unwrap_or(0)
    }

    pub fn wear(&mut self, leg: NodeId, more: u64) {
        *self.worn.entry(leg).or_default() += more;
    }

    /// The waypoints of one try. The start of the trail is a guess, which may even shut out its end. So
    /// some tries keep only its end, and some of those come by a leg that none has taken yet.
    pub fn course(&mut self, trail: &[Waypoint], seed: u64) -> Vec<Waypoint> {
        let end = trail.last().copied();
        match seed % 5 {
            0 | 1 => trail.to_vec(),
            2 => Vec::from_iter(end),
            _ => {
                let distances = self.distances(end.map(|it| it.node));
                let legs = (0..self.graph.nodes.len() as NodeId)
                    .flat_map(|id| self.graph.legs(id))
                    .map(|leg| leg.1);
                let leads_there = legs.filter(|&leg| distances[leg as usize] != FAR);
                let fresh = leads_there.min_by_key(|&leg| {
                    (
                        self.worn.contains_key(&leg),
                        scrambled(seed << 32 ^ u64::from(leg)),
                    )
                });
                let fresh = fresh.map(|node| Waypoint { node, leg: None });
                fresh.into_iter().chain(end).collect()
            }
        }
    }
}
