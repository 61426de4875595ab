//! Dependences through memory and side effects.
//!
//! Going up a region, LLVM keeps the accesses that it has passed and compares each new one with all
//! of them, until a barrier, or sheer number, makes it forget some. Only the edges to and from
//! barriers are stored here. For the rest, an access records how far up it was remembered, and its
//! edges are recomputed on demand, which keeps memory linear.

use std::collections::VecDeque;
use std::ops::Range;

use super::access::{Access, Effect, Memory, Pool};
use super::graph::Graph;
use super::latency::Node;

/// At this many remembered entries, a node in their middle becomes a barrier.
const HUGE_REGION: usize = 1000;
/// Where accesses are counted, the one with this number becomes a barrier, and the count starts again.
const BARRIER_INTERVAL: usize = 500;

/// A region's loads and stores, by node.
pub(super) struct Accesses {
    by_node: Vec<Option<Access>>,
    /// For each pool that a node is in, the first node that is compared with it there.
    compared_from: Vec<[u32; Pool::ALL.len()]>,
    single_accesses_only: bool,
    reads_never_alias: bool,
}

/// The nodes below that are still remembered, bottom first, each with its number of entries.
#[derive(Default)]
struct Remembered {
    nodes: VecDeque<(u32, usize)>,
    entries: usize,
}

struct Builder<'a, 'n> {
    nodes: &'a [Node<'n>],
    graph: &'a mut Graph,
    accesses: Accesses,
    barrier: Option<u32>,
    /// The accesses since the count last made a barrier, if this version counts them.
    count: Option<usize>,
    /// The two pools of accesses, then the instructions that may raise a floating-point exception.
    lists: [Remembered; 3],
}

const FP_EXCEPTIONS: usize = Pool::ALL.len();

pub(super) fn add<'a>(nodes: &[Node<'a>], memory: &mut Memory<'a>, graph: &mut Graph) -> Accesses {
    let mut builder = Builder {
        nodes,
        graph,
        accesses: Accesses {
            by_node: nodes.iter().map(|_| None).collect(),
            compared_from: vec![[u32::MAX; 2]; nodes.len()],
            single_accesses_only: memory.quirks.compares_single_accesses_only,
            reads_never_alias: memory.quirks.reads_never_alias,
        },
        barrier: None,
        count: memory.quirks.counts_accesses.then_some(0),
        lists: Default::default(),
    };
    for (index, node) in nodes.iter().enumerate().rev() {
        builder.visit(index as u32, memory.effect(node));
    }
    builder.accesses
}

impl Builder<'_, '_> {
    fn visit(&mut self, node: u32, effect: Effect) {
        if let Effect::Barrier = effect {
            self.precede_barrier(node, node);
            return self.become_barrier(node, 0..self.lists.len());
        }
        if self.nodes[node as usize].step.may_raise_fp_exception {
            self.precede_barrier(node, node);
            if self.count.is_some() && self.lists[FP_EXCEPTIONS].entries + 1 >= BARRIER_INTERVAL {
                self.become_barrier(node, FP_EXCEPTIONS..self.lists.len());
            } else {
                self.remember(node, FP_EXCEPTIONS, 1);
            }
        }
        if let Effect::Access(access) = effect {
            self.precede_barrier(node, node);
            self.count = self.count.map(|count| (count + 1) % BARRIER_INTERVAL);
            if self.count == Some(0) {
                return self.become_barrier(node, 0..FP_EXCEPTIONS);
            }
            let entries = Pool::ALL.map(|pool| access.entries(pool));
            self.accesses.by_node[node as usize] = Some(access);
            for (pool, entries) in entries.into_iter().enumerate() {
                if entries > 0 {
                    self.accesses.compared_from[node as usize][pool] = 0;
                    self.remember(node, pool, entries);
                }
            }
        }
    }

    fn become_barrier(&mut self, node: u32, lists: Range<usize>) {
        self.barrier = Some(node);
        lists.for_each(|list| self.forget_below(node, list, node));
    }

    fn precede_barrier(&mut self, node: u32, current: u32) {
        if let Some(barrier) = self.barrier.filter(|&barrier| barrier != node) {
            self.order(node, barrier, current);
        }
    }

    fn order(&mut self, from: u32, to: u32, current: u32) {
        let step = |node: u32| self.nodes[node as usize].step;
        let latency = u32::from(step(from).stores && step(to).loads);
        match from == current {
            true => self.graph.add_edge(from, to, latency),
            false => self.graph.add_late_edge(from, to, latency, current),
        }
    }

    fn remember(&mut self, node: u32, list: usize, entries: usize) {
        let remembered = &mut self.lists[list];
        remembered.nodes.push_back((node, entries));
        remembered.entries += entries;
        if self.count.is_some() || remembered.entries < HUGE_REGION {
            return;
        }
        let mut passed = 0;
        let middle = remembered.nodes.iter().find(|(_, entries)| {
            passed += entries;
            passed >= HUGE_REGION / 2
        });
        let middle = middle.map_or(node, |(middle, _)| *middle);
        let barrier = match self.barrier {
            Some(barrier) if barrier <= middle => barrier,
            _ => {
                self.precede_barrier(middle, node);
                middle
            }
        };
        self.barrier = Some(barrier);
        self.forget_below(barrier, list, node);
    }

    /// Orders the remembered nodes below `barrier` after it, and forgets them and it.
    fn forget_below(&mut self, barrier: u32, list: usize, current: u32) {
        while let Some(&(node, entries)) = self.lists[list].nodes.front()
            && node >= barrier
        {
            let access = self.accesses.by_node[node as usize].as_ref();
            let pool = Pool::ALL.get(list);
            // The barrier itself loses only one entry for each object, so a node that both reads
            // and writes an object stays.
            let lost = match access.zip(pool) {
                Some((access, pool)) if node == barrier => access.objects_in(*pool).min(entries),
                _ => entries,
            };
            self.lists[list].entries -= lost;
            if lost < entries {
                self.lists[list].nodes[0].1 -= lost;
                return;
            }
            self.lists[list].nodes.pop_front();
            if pool.is_some() {
                self.accesses.compared_from[node as usize][list] = current;
            }
            if node != barrier {
                self.order(barrier, node, current);
            }
        }
    }
}

impl Accesses {
    pub fn are_ordered(&self, earlier: usize, later: usize) -> bool {
        let (Some(first), Some(second)) = (&self.by_node[earlier], &self.by_node[later]) else {
            return false;
        };
        let mut pools = Pool::ALL.into_iter().zip(self.compared_from[later]);
        (first.stores || second.stores)
            && pools.any(|(pool, top)| earlier as u32 >= top && first.meets(second, pool))
            && first.may_alias(second, self.single_accesses_only, self.reads_never_alias)
    }

    /// The nearest of the longest memory edges into `node`, as its source and latency, if that is
    /// at least `to_match` long.
    pub fn deepest_before(
        &self,
        node: usize,
        mut to_match: u32,
        depths: &[u32],
        deepest_so_far: &[u32],
    ) -> Option<(u32, u32)> {
        let latency = u32::from(!self.by_node[node].as_ref()?.stores);
        let top = self.compared_from[node].into_iter().min()? as usize;
        // The path never follows an edge of length 0 unless it is an anti-dependence.
        to_match = to_match.max(1);
        let mut best = None;
        for earlier in (top..node).rev() {
            if deepest_so_far[earlier] + latency < to_match {
                break;
            }
            if depths[earlier] + latency >= to_match && self.are_ordered(earlier, node) {
                best = Some((earlier as u32, latency));
                to_match = depths[earlier] + latency + 1;
            }
        }
        best
    }
}
