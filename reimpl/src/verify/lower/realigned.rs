//! How a realigned frame lies against the stack pointer on entry. The proof takes addresses from the
//! two for different bytes, which they are if all that is used of the one lies below the other.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Graph, Node, NodeId, Place, Span, locate, place};
use crate::verify::semantics::{Area, Cell, Op, Scope, Term};

/// The constants and stack addresses in cells, and the starts of realigned areas, in terms of the entry's stack pointer.
type Known = FxHashMap<Op, Term>;

impl Graph<'_> {
    /// Whether its stores and these objects keep to their sides of the realignment. That is taken on
    /// trust for an area whose [`ceiling`] is not known.
    pub fn keeps_areas_apart(&self, objects: impl Iterator<Item = Span>) -> bool {
        if self.ceilings.is_empty() {
            return true;
        }
        let nodes = || self.nodes.iter().filter(|node| !node.probes);
        // What is stored before the realignment is a save or a probe.
        let later = nodes().filter(|node| node.stack.is_none_or(|it| it.0 != Area::Incoming));
        let stores = later.flat_map(|node| &node.step.stores);
        let stored = stores.filter_map(|it| locate(self.scope, &it.0, it.0.extent.key()).1);
        let spans = Vec::from_iter(stored.chain(objects));
        let spans_in = |area| spans.iter().filter(move |it| it.area == area);
        let start = spans_in(Area::Incoming).fold(0, |start, it| it.start.min(start));
        self.ceilings.iter().all(|&(area, ceiling)| {
            let tops = nodes().filter_map(|node| node.top);
            let lowest = tops.filter(|it| it.0 == area).map(|it| it.1).min();
            let end = spans_in(area).map(|it| it.end).chain(lowest).max();
            end.is_none_or(|end| ceiling.saturating_add(end) <= start)
        })
    }

    /// It needs the loops of the prologue, and so comes before they are skipped.
    pub(super) fn find_ceilings(&self) -> Vec<Place> {
        let heads = 0..self.scope.function.blocks.len() as NodeId;
        let mut seen = FxHashSet::default();
        let heads = heads.filter(|_| self.scope.is_realigned());
        let mut found = heads.map(|head| self.ceilings_from(head, &mut seen));
        found.find(|it| !it.is_empty()).unwrap_or_default()
    }

    /// Runs each step from the head of a block once, up to an event or a fork of the program's. A probing
    /// loop without a limit is trusted to lead to the same stack pointer after any number of turns.
    fn ceilings_from(&self, head: NodeId, seen: &mut FxHashSet<NodeId>) -> Vec<Place> {
        let (scope, terms) = (self.scope, self.scope.terms);
        let stack_pointer = Op::Entry(Cell::Register(scope.machine.stack_cell()));
        let (mut ceilings, mut pending) = (Vec::new(), vec![(head, Known::default())]);
        while let Some((id, mut known)) = pending.pop() {
            let node = self.node(id);
            if !seen.insert(id) {
                continue;
            }
            match node.top {
                Some((area @ Area::Realigned(_), offset)) => {
                    let is_new = !known.contains_key(&Op::Address(area));
                    let first = known.get(&stack_pointer).copied().filter(|_| is_new);
                    let limit = limit_of_loop(scope, node, &known);
                    if let Some(pointer) = limit.or(first) {
                        let start = terms
                            .offset(terms.resize(pointer, scope.word()), offset.wrapping_neg());
                        known.insert(Op::Address(area), start);
                        // The area of a loop starts lower with each turn.
                        let is_final = limit.is_some() || !node.probes;
                        let highest = ceiling(scope, start)
                            .filter(|_| is_final && place(terms, start).is_none());
                        ceilings.extend(highest.map(|it| (area, it)));
                    }
                }
                Some((area, offset)) => {
                    _ = known.insert(stack_pointer, scope.address(area, offset))
                }
                None => {}
            }
            let written = {
                let read = |term, _: &[Term]| known.get(&terms.op(term)).copied();
                let mut rewriter = terms.rewriter(|_, it| it.is_open || it.has_address, read);
                let writes = node.step.writes.iter();
                Vec::from_iter(writes.map(|it| (Op::Entry(it.0), rewriter.rewrite(it.1))))
            };
            for (entry, value) in written {
                match terms.traits(value).is_open {
                    true => known.remove(&entry),
                    false => known.insert(entry, value),
                };
            }
            if node.step.event.is_none() && (node.builds_frame || self.legs(id).is_empty()) {
                pending.extend(self.successors(id).map(|next| (next, known.clone())));
            }
        }
        ceilings
    }
}

/// The address with which a probing loop compares the stack pointer, and at which it is trusted to end.
fn limit_of_loop(scope: &Scope, node: &Node, known: &Known) -> Option<Term> {
    let machine = scope.machine;
    let instr = node
        .instr
        .filter(|_| node.probes && node.step.stores.is_empty())?;
    instr.uses().find(|it| machine.is_stack(it.reg))?;
    let other = instr.uses().find(|it| !machine.is_stack(it.reg))?.reg;
    let limit = known.get(&Op::Entry(Cell::Register(machine.lanes.whole(other))))?;
    Some(*limit).filter(|&it| scope.terms.traits(it).has_address)
}

/// The highest that an address can lie above the stack pointer on entry, if it is made from that by
/// adding constants, and by clearing or subtracting low bits.
fn ceiling(scope: &Scope, address: Term) -> Option<i64> {
    let (terms, entry) = (scope.terms, scope.address(Area::Incoming, 0));
    let (base, offset) = terms.unoffset(address);
    if let (Op::Concat, &[zeros, high]) = (terms.op(base), &terms.arguments(base)[..]) {
        let (whole, low) = terms.unsliced(high);
        let is_cleared = terms.as_constant(zeros) == Some(0) && low == terms.bits(zeros);
        let above = is_cleared.then(|| ceiling(scope, whole))??;
        return Some(above.wrapping_add(offset));
    }
    let distance = |address| place(terms, address).filter(|it| it.0 == Area::Incoming);
    let restored = || {
        let low = terms.resize(entry, scope.realignment()?.ilog2().min(scope.word()));
        distance(terms.add(address, terms.zero_extend(low, scope.word())))
    };
    distance(address).or_else(restored).map(|it| it.1)
}
