//! What the code around a cut says of how its values may be related.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::verify::lower::{Graph, NodeId};
use crate::verify::semantics::{Cell, Op, Term};

/// What the first few steps on each way from a node compute, in terms of the cells there.
pub fn upcoming(graph: &Graph, start: NodeId) -> Rc<[Term]> {
    const STEPS: usize = 40;
    let (terms, mut all) = (graph.scope.terms, Vec::new());
    let legs = graph.legs(start).iter().take(2).map(|leg| leg.1);
    for first in legs.chain(graph.legs(start).is_empty().then_some(start)) {
        let mut held = FxHashMap::default();
        for id in graph.straight_from(first).take(STEPS) {
            let read = |term, _: &[Term]| match terms.op(term) {
                Op::Entry(cell) => held.get(&cell).copied(),
                _ => None,
            };
            let mut rewriter = terms.rewriter(|_, traits| traits.is_open, read);
            let writes = graph.node(id).step.writes.iter();
            let writes: Vec<_> = writes
                .map(|&(cell, value)| (cell, rewriter.rewrite(value)))
                .collect();
            all.extend(writes.iter().map(|write| write.1));
            held.extend(writes);
        }
    }
    all.into()
}

/// By its entry, each virtual register that one step computes from other cells alone. The
/// allocator may repeat that step in place of a reload.
pub fn formulas(graph: &Graph) -> FxHashMap<Term, Term> {
    let (terms, mut all) = (graph.scope.terms, FxHashMap::default());
    for node in &graph.nodes {
        let is_pure = node.instr.is_some() && node.step.uses().next().is_none();
        for &(cell, value) in node
            .step
            .writes
            .iter()
            .filter(|it| matches!(it.0, Cell::Virtual { .. }))
        {
            let entry = terms.leaf(Op::Entry(cell), terms.bits(value));
            all.entry(entry)
                .and_modify(|it| *it = None)
                .or_insert(is_pure.then_some(value));
        }
    }
    all.into_iter()
        .filter_map(|(entry, value)| Some((entry, value?)))
        .collect()
}
