//! Which bits of which cells a version may still use, wherever a cut can be.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::mir::flow::post_order;
use crate::verify::lower::{self, Control, Graph, NodeId};
use crate::verify::semantics::{
    Access, Area, Cell, Extent, Framing, List, Op, Scope, Term, stack_cells,
};

/// The entries of cells in order, each with a mask of its granules.
pub type Live = Rc<[(Term, u64)]>;

/// How many bits one bit of a cell's mask stands for.
fn granule(bits: u32) -> u32 {
    bits.div_ceil(64).next_power_of_two()
}

fn mask(cell_bits: u32, low: u32, bits: u32) -> u64 {
    let size = granule(cell_bits);
    let (first, end) = (low / size, (low + bits).div_ceil(size).min(64));
    (u64::MAX
        .checked_shr(64 - end.saturating_sub(first))
        .unwrap_or(0))
        << first.min(63)
}

/// The lowest bit and the length of each run in a mask.
pub fn runs(cell_bits: u32, mut mask: u64) -> impl Iterator<Item = (u32, u32)> {
    let size = granule(cell_bits);
    std::iter::from_fn(move || {
        let first = (mask != 0).then(|| mask.trailing_zeros())?;
        let end = first + (mask >> first).trailing_ones();
        mask &= u64::MAX.checked_shl(end).unwrap_or(0);
        Some((first * size, (end * size).min(cell_bits) - first * size))
    })
}

/// Whether each bit of a cell has a meaning of its own, as flags do.
pub fn is_status(scope: &Scope, entry: Term) -> bool {
    match scope.terms.op(entry) {
        Op::Entry(Cell::Register(reg)) if !scope.machine.tables.in_allocatable_class(reg) => true,
        _ => scope.terms.bits(entry) <= 4,
    }
}

/// A step, with its spills and reloads as moves between cells.
struct Flow {
    writes: SmallVec<[(Term, Term); 2]>,
    uses: List,
}

pub struct Liveness {
    /// Before each fork and each join, and after each event.
    before: FxHashMap<NodeId, Live>,
    /// By node, the mask of what is used of each write.
    used: Vec<SmallVec<[u64; 2]>>,
    /// By node, its place in an order in which all edges go forwards that close no loop.
    pub ranks: Vec<u32>,
    /// By rank, the last rank of the loops that overlap there.
    pub loop_ends: Vec<u32>,
}

impl Liveness {
    /// The bits of an ordinary register are live in groups of `unit`.
    pub fn new(graph: &Graph, unit: u32) -> Self {
        let successors = |id: usize| graph.successors(id as NodeId).map(|it| it as usize);
        let order = post_order(graph.nodes.len(), [0], successors);
        let mut ranks = vec![0; graph.nodes.len()];
        let mut sources = vec![0; graph.nodes.len()];
        let mut is_start = vec![false; graph.nodes.len()];
        is_start[0] = true;
        for (&id, rank) in order.iter().rev().zip(1..) {
            let node = &graph.nodes[id];
            let is_fork = matches!(node.control, Control::Fork { .. });
            ranks[id] = rank;
            is_start[id] |= is_fork || node.joins;
            for next in successors(id) {
                sources[next] += 1;
                is_start[next] |= is_fork || node.step.event.is_some() || sources[next] > 1;
            }
        }
        let loop_ends = loop_ends(graph, &ranks);
        let chain = |&first: &usize| {
            let next = |&id: &usize| successors(id).next().filter(|&next| !is_start[next]);
            Vec::from_iter(std::iter::successors(Some(first), next))
        };
        let chains: Vec<_> = order
            .iter()
            .filter(|&&id| is_start[id])
            .map(chain)
            .collect();
        let mut solver = Solver {
            graph,
            unit,
            flows: (0..graph.nodes.len() as NodeId)
                .map(|id| flow(graph, id))
                .collect(),
            needs: FxHashMap::default(),
            live: FxHashMap::default(),
            liveness: Self {
                before: FxHashMap::default(),
                used: vec![SmallVec::new(); ranks.len()],
                ranks,
                loop_ends,
            },
        };
        solver.solve(&chains);
        solver.liveness
    }

    /// It may also only be ranked among the nodes of one.
    pub fn is_in_loop(&self, node: NodeId) -> bool {
        let rank = self.ranks[node as usize] as usize;
        self.loop_ends[rank] as usize > rank
            || self.loop_ends[rank.saturating_sub(1)] as usize >= rank
    }

    pub fn before(&self, node: NodeId) -> Live {
        self.before.get(&node).cloned().unwrap_or_default()
    }

    pub fn is_used(&self, graph: &Graph, node: NodeId, write: usize, low: u32, bits: u32) -> bool {
        let cell_bits = graph
            .scope
            .terms
            .bits(graph.node(node).step.writes[write].1);
        let used = self.used[node as usize].get(write);
        used.is_none_or(|used| used & mask(cell_bits, low, bits) != 0)
    }
}

fn loop_ends(graph: &Graph, ranks: &[u32]) -> Vec<u32> {
    let mut ends = Vec::from_iter(0..=ranks.len() as u32);
    for (&rank, id) in ranks.iter().zip(0..).filter(|it| *it.0 > 0) {
        for next in graph.successors(id) {
            let end = &mut ends[ranks[next as usize] as usize];
            *end = rank.max(*end);
        }
    }
    let mut start = 0;
    while start < ends.len() {
        let (mut end, mut rank) = (start, start);
        while rank <= end {
            (end, rank) = (end.max(ends[rank] as usize), rank + 1);
        }
        ends[start..=end].fill(end as u32);
        start = end + 1;
    }
    ends
}

fn flow(graph: &Graph, id: NodeId) -> Flow {
    let (scope, step) = (graph.scope, &graph.node(id).step);
    let terms = scope.terms;
    let cells = |access: &Access| {
        let Extent::Bytes { address, count } = access.extent else {
            return None;
        };
        let place = lower::place(terms, address)?;
        let is_spill = match place.0 {
            Area::Object(_) => scope.is_spill_area(place.0),
            _ => scope.framing == Framing::Built && !graph.node(id).names_object(scope),
        };
        is_spill.then(|| stack_cells(scope, place, count, access.bits))
    };
    let mut flow = Flow {
        writes: SmallVec::new(),
        uses: step.uses().chain(graph.test(id)).collect(),
    };
    flow.writes.extend(
        step.writes
            .iter()
            .map(|&(cell, value)| (terms.leaf(Op::Entry(cell), terms.bits(value)), value)),
    );
    for (place, (access, value)) in step.stores.iter().enumerate() {
        let mut start = 0;
        for (entry, low, bits) in cells(access).unwrap_or_default() {
            let earlier = flow.writes.iter().position(|write| write.0 == entry);
            let old = earlier.map_or(entry, |place| flow.writes.remove(place).1);
            flow.writes.push((
                entry,
                terms.insert(
                    old,
                    low,
                    terms.slice(*value, start % access.bits.max(1), bits),
                ),
            ));
            start += bits;
        }
        // A memory operand that names a spill slot is taken at its word, as all here may be.
        if start > 0 && graph.node(id).names_slot(scope) {
            flow.uses[step.loads.len() + 2 * place + 1] = access.extent.key();
        }
    }
    for (access, place) in step.loads.iter().zip(0..) {
        let Some(cells) = cells(access) else { continue };
        let word = terms.concat(&List::from_iter(
            cells
                .iter()
                .map(|&(entry, low, bits)| terms.slice(entry, low, bits)),
        ));
        if terms.bits(word) != access.bits {
            flow.uses.push(word);
            continue;
        }
        let replace = |term, _: &[Term]| (terms.op(term) == Op::Loaded(place)).then_some(word);
        let mut rewriter = terms.rewriter(|_, traits| traits.is_open, replace);
        let all = flow
            .writes
            .iter_mut()
            .map(|write| &mut write.1)
            .chain(&mut flow.uses);
        all.for_each(|term| *term = rewriter.rewrite(*term));
    }
    flow
}

type Needs = Rc<[(Term, u64)]>;

struct Solver<'s> {
    graph: &'s Graph<'s>,
    unit: u32,
    flows: Vec<Flow>,
    /// What these granules of a term are made of.
    needs: FxHashMap<(Term, u64), Needs>,
    /// What the nodes of the current chain change in what is live after it.
    live: FxHashMap<Term, u64>,
    liveness: Liveness,
}

impl Solver<'_> {
    /// `chains` are runs of nodes without a fork or a join, each after those that it leads to.
    fn solve(&mut self, chains: &[Vec<usize>]) {
        let (graph, terms) = (self.graph, self.graph.scope.terms);
        let mut sources = FxHashMap::<NodeId, SmallVec<[usize; 2]>>::default();
        let last = |chain: &[usize]| chain[chain.len() - 1] as NodeId;
        for (index, chain) in chains.iter().enumerate() {
            graph
                .successors(last(chain))
                .for_each(|next| sources.entry(next).or_default().push(index));
        }
        let memory = graph
            .scope
            .is_earlier
            .then(|| (terms.leaf(Op::Entry(Cell::Memory), 64), u64::MAX));
        let always: Live = memory.into_iter().collect();
        let mut is_stale = vec![true; chains.len()];
        while is_stale.contains(&true) && !terms.budget().is_spent() {
            for (index, chain) in chains.iter().enumerate() {
                if !std::mem::take(&mut is_stale[index]) {
                    continue;
                }
                let later = graph
                    .successors(last(chain))
                    .filter_map(|next| self.liveness.before.get(&next));
                let after = later.fold(Rc::clone(&always), |all, more| {
                    union(&all, more, |a, b| a | b)
                });
                let before = self.through(chain, &after);
                terms.budget().spend(chain.len() + before.len() / 16);
                let first = chain[0] as NodeId;
                if self.liveness.before.get(&first) != Some(&before) {
                    self.liveness.before.insert(first, before);
                    sources
                        .get(&first)
                        .into_iter()
                        .flatten()
                        .for_each(|&it| is_stale[it] = true);
                }
            }
        }
    }

    fn through(&mut self, chain: &[usize], after: &Live) -> Live {
        let terms = self.graph.scope.terms;
        let at_end = |entry| {
            after
                .binary_search_by_key(&entry, |it| it.0)
                .map_or(0, |place| after[place].1)
        };
        for &id in chain.iter().rev() {
            let flow = &self.flows[id];
            let used = flow.writes.iter().map(|write| {
                self.live
                    .insert(write.0, 0)
                    .unwrap_or_else(|| at_end(write.0))
            });
            self.liveness.used[id] = used.collect();
            let written = flow
                .writes
                .iter()
                .map(|write| write.1)
                .zip(self.liveness.used[id].iter().copied());
            let read = flow
                .uses
                .iter()
                .map(|&term| (term, mask(terms.bits(term), 0, terms.bits(term))));
            for key in written
                .chain(read)
                .filter(|key| key.1 != 0 && terms.traits(key.0).is_open)
            {
                for &(entry, bits) in self
                    .needs
                    .entry(key)
                    .or_insert_with(|| needs(self.graph.scope, key, self.unit))
                    .iter()
                {
                    *self.live.entry(entry).or_insert_with(|| at_end(entry)) |= bits;
                }
            }
        }
        let mut changes: Vec<_> = self
            .live
            .drain()
            .filter(|it| it.1 != at_end(it.0))
            .collect();
        changes.sort_unstable();
        union(after, &changes.into(), |_, new| new)
    }
}

fn needs(scope: &Scope, (term, used): (Term, u64), unit: u32) -> Needs {
    let terms = scope.terms;
    let parts = runs(terms.bits(term), used).map(|(low, bits)| terms.slice(term, low, bits));
    let (mut found, mut stack) = (Vec::new(), Vec::from_iter(parts));
    let mut seen = SmallVec::<[Term; 16]>::new();
    while let Some(part) = stack.pop() {
        let (whole, low) = terms.unsliced(part);
        if let Op::Entry(_) = terms.op(whole) {
            let unit = if unit > 1 && is_status(scope, whole) {
                1
            } else {
                unit
            };
            let (start, end) = (
                low / unit * unit,
                (low + terms.bits(part))
                    .next_multiple_of(unit)
                    .min(terms.bits(whole)),
            );
            found.push((whole, mask(terms.bits(whole), start, end - start)));
        } else if terms.traits(part).is_open && !seen.contains(&part) {
            seen.push(part);
            stack.extend(terms.arguments(part));
        }
    }
    found.into()
}

/// Cells that only one has keep their masks, and empty masks go.
fn union(one: &Live, other: &Live, both: impl Fn(u64, u64) -> u64) -> Live {
    if other.is_empty() || Rc::ptr_eq(one, other) {
        return Rc::clone(one);
    }
    let (mut all, mut rest) = (
        Vec::with_capacity(one.len().max(other.len()) + 4),
        &other[..],
    );
    for &(entry, bits) in one.iter() {
        let earlier = rest.iter().take_while(|it| it.0 < entry).count();
        all.extend(&rest[..earlier]);
        rest = &rest[earlier..];
        match rest.split_first().filter(|it| it.0.0 == entry) {
            Some((same, later)) => {
                all.push((entry, both(bits, same.1)));
                rest = later;
            }
            None => all.push((entry, bits)),
        }
    }
    all.extend(rest);
    all.retain(|it| it.1 != 0);
    let same = [one, other].into_iter().find(|it| ***it == *all);
    same.map_or_else(|| all.into(), Rc::clone)
}
