//! Settles demands: that a term of the earlier version equals one of the later, on every path.
//!
//! A demand holds unless it is shown to fail, which is what makes loops converge. It fails when each
//! of its ways has a part that fails. A way is only opened when the one before it has failed.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::product::Product;
use super::reasoning::{Reasoner, Way};
use super::term::Term;

/// In steps of the budget, for the memory of a demand.
const NODE_COST: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Site {
    /// The terms speak of this segment's start.
    Segment(u32),
    /// The terms speak of the end of each segment that leads here. With `true`, only where the test held.
    Junction(u32, bool),
    /// The terms speak of the state in which the function is called.
    Call,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Demand {
    pub site: Site,
    /// Of the earlier version, then of the later.
    pub terms: [Term; 2],
}

/// How a demand comes from another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Link {
    /// The same value, from this bit up.
    Bits(u32),
    /// An input of the operation that makes the value.
    Input,
}

struct Node {
    demand: Demand,
    /// See [`Way::is_exact`].
    is_exact: bool,
    /// Which of its ways is open, and whether another follows.
    way: u8,
    has_more: bool,
    progress: Progress,
    drift: Drift,
    /// The part that made its first way fail.
    cause: Option<(u32, Link)>,
    /// The demands that have this one as a part, each with its way.
    users: SmallVec<[(u32, u8, Link); 1]>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Progress {
    Queued,
    /// Its users all failed before its turn.
    Dormant,
    Open,
    Failed,
}

/// A wrong pairing in a loop, such as of a counter with a constant, makes a new demand for each
/// turn. This counts how often a demand that is more than two cells has changed on its way.
#[derive(Clone, Copy, Default)]
struct Drift {
    changes: u8,
    outline: u32,
}

impl Drift {
    const MOST: u8 = 6;

    fn after(self, demand: Demand, reasoner: &Reasoner) -> Self {
        match (demand.site, reasoner.outline(demand)) {
            (Site::Junction(..), None) => Self::default(),
            (Site::Junction(..), Some(outline)) if outline != self.outline => Self {
                changes: self.changes.saturating_add(1),
                outline,
            },
            _ => self,
        }
    }
}

/// A need that cannot hold, and the demands that it led to, down to one that is false as it stands.
pub struct Failure {
    pub segment: usize,
    pub need: usize,
    pub chain: Vec<(Demand, Link)>,
}

pub enum Settled {
    Holds,
    Fails(Failure),
    TooMany,
}

#[derive(Default)]
struct Graph {
    nodes: Vec<Node>,
    ids: FxHashMap<(Demand, bool), u32>,
    queue: VecDeque<u32>,
    /// The segment and need that each root stands for.
    roots: FxHashMap<u32, (usize, usize)>,
    failed_root: Option<u32>,
    /// A sweep has left demands unopened that an open one is waiting for.
    has_set_aside: bool,
}

pub fn settle(product: &Product, reasoner: &mut Reasoner) -> Settled {
    let mut graph = Graph::default();
    let mut steps = 0;
    for (index, segment) in product.segments.iter().enumerate() {
        steps += segment.states[1].path.len();
        for (place, need) in segment.needs.iter().enumerate() {
            let demand = Demand {
                site: Site::Segment(index as u32),
                terms: need.terms,
            };
            if !(reasoner.is_trivial(demand) || need.is_guess && reasoner.is_lenient()) {
                let id = graph.node((demand, false), false, Drift::default());
                graph.roots.entry(id).or_insert((index, place));
            }
        }
    }
    // Each live value is a demand on each segment that it passes.
    let limit = 10_000 + 200 * steps + product.segments.len() * (steps / 8).min(2_000);
    let mut way = Way::default();
    let mut next_sweep = 4 * steps;
    loop {
        if graph.nodes.len() > next_sweep || graph.queue.is_empty() && graph.has_set_aside {
            graph.sweep();
            product.budget().spend(graph.nodes.len() / 4);
            next_sweep = graph.nodes.len() + (graph.nodes.len() / 4).max(steps);
        }
        let Some(id) = graph.queue.pop_front() else {
            return Settled::Holds;
        };
        let known = graph.nodes.len();
        graph.open(id, reasoner, &mut way);
        let kept = NODE_COST * (graph.nodes.len() - known);
        product.budget().spend(1 + way.parts.len() + kept);
        if let Some(root) = graph.failed_root {
            return Settled::Fails(graph.failure(root));
        }
        if graph.nodes.len() > limit || product.budget().is_spent() {
            return Settled::TooMany;
        }
    }
}

impl Graph {
    /// Demands on one segment go first, so that a wrong way is given up before it spreads.
    fn enqueue(&mut self, id: u32, is_urgent: bool) {
        self.nodes[id as usize].progress = Progress::Queued;
        match is_urgent {
            true => self.queue.push_front(id),
            false => self.queue.push_back(id),
        }
    }

    fn node(&mut self, (demand, is_exact): (Demand, bool), is_urgent: bool, drift: Drift) -> u32 {
        let new = self.nodes.len() as u32;
        let id = *self.ids.entry((demand, is_exact)).or_insert(new);
        if id == new {
            self.nodes.push(Node {
                demand,
                is_exact,
                way: 0,
                has_more: false,
                progress: Progress::Dormant,
                drift,
                cause: None,
                users: SmallVec::new(),
            });
        }
        if self.nodes[id as usize].progress == Progress::Dormant {
            self.enqueue(id, is_urgent);
        }
        id
    }

    /// Keeps just those demands in the queue that some need still depends on. What a way that was given
    /// up has started would otherwise go on by itself.
    fn sweep(&mut self) {
        let mut edges: Vec<(u32, u32)> = Vec::new();
        for (node, id) in self.nodes.iter().zip(0..) {
            let users = node
                .users
                .iter()
                .filter(|user| self.is_waiting(user.0, user.1));
            edges.extend(users.map(|user| (user.0, id)));
        }
        edges.sort_unstable();
        let mut is_needed = vec![false; self.nodes.len()];
        let mut stack: Vec<u32> = self.roots.keys().copied().collect();
        while let Some(id) = stack.pop() {
            if !std::mem::replace(&mut is_needed[id as usize], true) {
                let parts = edges[edges.partition_point(|edge| edge.0 < id)..].iter();
                stack.extend(parts.take_while(|edge| edge.0 == id).map(|edge| edge.1));
            }
        }
        for id in std::mem::take(&mut self.queue) {
            match is_needed[id as usize] {
                true => self.queue.push_back(id),
                false => {
                    self.nodes[id as usize].progress = Progress::Dormant;
                    self.has_set_aside = true;
                }
            }
        }
        for (is_needed, id) in is_needed.into_iter().zip(0..) {
            if is_needed && self.nodes[id as usize].progress == Progress::Dormant {
                self.enqueue(id, false);
            }
        }
    }

    fn is_waiting(&self, user: u32, way: u8) -> bool {
        let node = &self.nodes[user as usize];
        node.way == way && node.progress == Progress::Open
    }

    fn open(&mut self, id: u32, reasoner: &mut Reasoner, way: &mut Way) {
        let node = &self.nodes[id as usize];
        let is_wanted = node
            .users
            .iter()
            .any(|&(user, way, _)| self.is_waiting(user, way));
        if !is_wanted && !self.roots.contains_key(&id) {
            self.nodes[id as usize].progress = Progress::Dormant;
            return;
        }
        let (demand, number, mut drift) = (node.demand, node.way, node.drift);
        way.is_exact = node.is_exact;
        match drift.changes > Drift::MOST {
            true => {
                reasoner.as_garbage(demand, way);
                drift = Drift::default();
            }
            false => reasoner.way(demand, number, way),
        }
        let node = &mut self.nodes[id as usize];
        (node.progress, node.has_more) = (Progress::Open, way.has_more);
        if way.fails {
            return self.fail(id, None);
        }
        for &(part, link) in way.parts.iter().filter(|part| !reasoner.is_trivial(part.0)) {
            let part = self.node(
                (part, way.is_exact),
                part.site == demand.site,
                drift.after(part, reasoner),
            );
            self.nodes[part as usize].users.push((id, number, link));
            if self.nodes[part as usize].progress == Progress::Failed {
                return self.fail(id, Some((part, link)));
            }
        }
    }

    /// Gives up the open way of a demand, and passes the failure on if that was its last.
    fn fail(&mut self, id: u32, cause: Option<(u32, Link)>) {
        let mut failing = VecDeque::from([(id, self.nodes[id as usize].way, cause)]);
        while let Some((id, way, cause)) = failing.pop_front() {
            if !self.is_waiting(id, way) {
                continue;
            }
            let node = &mut self.nodes[id as usize];
            if way == 0 {
                node.cause = cause;
            }
            if node.has_more {
                node.way += 1;
                self.enqueue(id, true);
                continue;
            }
            node.progress = Progress::Failed;
            failing.extend(
                node.users
                    .iter()
                    .map(|&(user, way, link)| (user, way, Some((id, link)))),
            );
            if self.roots.contains_key(&id) {
                self.failed_root.get_or_insert(id);
            }
        }
    }

    fn failure(&self, root: u32) -> Failure {
        let (segment, need) = self.roots[&root];
        let causes = std::iter::successors(Some((root, Link::Bits(0))), |&(id, _)| {
            self.nodes[id as usize].cause
        });
        let chain = causes.map(|(id, link)| (self.nodes[id as usize].demand, link));
        Failure {
            segment,
            need,
            chain: chain.collect(),
        }
    }
}
