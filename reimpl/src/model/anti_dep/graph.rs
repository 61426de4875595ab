//! A region's dependence graph and its critical path.
//!
//! LLVM merges repeated edges and keeps each node's edges in the order in which it found them, from
//! the bottom of the region up. The path depends only on which node an edge was found at, so
//! repeats are simply kept.

use super::Candidate;
use super::latency::Node;
use super::memory_edges::Accesses;
use crate::reg::PhysReg;

#[derive(Clone, Copy)]
struct Edge {
    from: u32,
    latency: u32,
    /// The register that the later node writes, on an anti-dependence.
    anti: Option<PhysReg>,
    /// Greater for an edge that LLVM finds sooner.
    rank: u32,
    /// The next edge into the same node.
    next: Option<u32>,
}

impl Edge {
    fn new(from: u32, latency: u32) -> Self {
        Self {
            from,
            latency,
            anti: None,
            rank: 2 * from + 1,
            next: None,
        }
    }

    /// Among edges of one length the last anti-dependence wins, and otherwise the first edge.
    fn preference(&self) -> (bool, i64) {
        match self.anti {
            Some(_) => (true, -i64::from(self.rank)),
            None => (false, i64::from(self.rank)),
        }
    }
}

#[derive(Default)]
pub(super) struct Graph {
    /// The first edge into each node.
    heads: Vec<Option<u32>>,
    edges: Vec<Edge>,
    has_anti_edge: bool,
}

impl Graph {
    pub fn reset(&mut self, nodes: usize) {
        self.heads.clear();
        self.heads.resize(nodes, None);
        self.edges.clear();
        self.has_anti_edge = false;
    }

    pub fn has_anti_edge(&self) -> bool {
        self.has_anti_edge
    }

    pub fn add_edge(&mut self, from: u32, to: u32, latency: u32) {
        self.link(to, Edge::new(from, latency));
    }

    pub fn add_anti_edge(&mut self, from: u32, to: u32, reg: PhysReg) {
        self.has_anti_edge = true;
        let mut edge = Edge::new(from, 0);
        edge.anti = Some(reg);
        self.link(to, edge);
    }

    /// An edge that is found only after those of `found_at`, a node above `from`.
    pub fn add_late_edge(&mut self, from: u32, to: u32, latency: u32, found_at: u32) {
        let mut edge = Edge::new(from, latency);
        edge.rank = 2 * found_at;
        self.link(to, edge);
    }

    fn link(&mut self, to: u32, mut edge: Edge) {
        edge.next = self.heads[to as usize].replace(self.edges.len() as u32);
        self.edges.push(edge);
    }

    fn edges_into(&self, node: usize) -> impl Iterator<Item = &Edge> {
        let edge = |index: Option<u32>| Some(&self.edges[index? as usize]);
        std::iter::successors(edge(self.heads[node]), move |last| edge(last.next))
    }

    /// Appends the anti-dependences of the critical path, bottom first.
    pub fn critical_path(&self, nodes: &[Node], accesses: &Accesses, out: &mut Vec<Candidate>) {
        let mut depths: Vec<u32> = Vec::with_capacity(nodes.len());
        let mut deepest_so_far: Vec<u32> = Vec::with_capacity(nodes.len());
        let mut steps_up: Vec<Option<Edge>> = Vec::with_capacity(nodes.len());
        for node in 0..nodes.len() {
            let length = |edge: &Edge| depths[edge.from as usize] + edge.latency;
            let priority = |edge: &Edge| (length(edge), edge.preference());
            let stored = self.edges_into(node).copied().max_by_key(priority);
            let to_match = stored.as_ref().map_or(0, length);
            let memory = accesses
                .deepest_before(node, to_match, &depths, &deepest_so_far)
                .map(|(from, latency)| Edge::new(from, latency));
            let best = stored.into_iter().chain(memory).max_by_key(priority);
            let depth = best.as_ref().map_or(0, length);
            steps_up.push(best.filter(|edge| depth > 0 || edge.anti.is_some()));
            depths.push(depth);
            deepest_so_far.push(depth.max(deepest_so_far.last().copied().unwrap_or(0)));
        }

        // In reverse, `max_by_key` gives the first of equals.
        let finish = |node: &usize| depths[*node] + nodes[*node].latency;
        let Some(mut node) = (0..nodes.len()).rev().max_by_key(finish) else {
            return;
        };
        // The breaker skips a KILL before it looks at the path, and so never follows it further.
        while let Some(edge) = steps_up[node].filter(|_| nodes[node].step.role.is_scanned()) {
            let from = edge.from as usize;
            let keeps_order = |other: &Edge| other.from == edge.from && other.anti != edge.anti;
            if let Some(reg) = edge.anti {
                out.push(Candidate {
                    writer: nodes[node].step.index,
                    reg,
                    is_ordered: self.edges_into(node).any(keeps_order)
                        || accesses.are_ordered(from, node),
                });
            }
            node = from;
        }
    }
}
