//! A graph without the bits that nothing reads, which would only make terms grow.

use smallvec::SmallVec;

use super::{Graph, NodeId};
use crate::verify::semantics::{Cell, List, Op, Term};

/// A graph whose writes are cut down to what is used. Forgetting too much only makes a proof fail.
pub struct Version<'v> {
    pub graph: &'v Graph<'v>,
    /// By node, the entry of each cell that it writes, and what it writes there.
    writes: Vec<SmallVec<[(Term, Term); 2]>>,
}

impl<'v> Version<'v> {
    /// `is_used` is asked about a node, the place of one of its writes, and a range of bits.
    pub fn new(graph: &'v Graph<'v>, is_used: impl Fn(NodeId, usize, u32, u32) -> bool) -> Self {
        let terms = graph.scope.terms;
        let writes = graph.nodes.iter().zip(0..).map(|(node, id)| {
            let cut_down = |(place, &(cell, value)): (usize, &(Cell, Term))| {
                let bits = terms.bits(value);
                let is_kept = |&(low, part): &(u32, Term)| {
                    !terms.traits(part).is_open || is_used(id, place, low, terms.bits(part))
                };
                let part = |it| {
                    if is_kept(&it) {
                        it.1
                    } else {
                        terms.leaf(Op::Forgotten, terms.bits(it.1))
                    }
                };
                let value = match terms.parts(value).all(|it| is_kept(&it)) {
                    true => value,
                    false => terms.concat(&List::from_iter(terms.parts(value).map(part))),
                };
                (terms.leaf(Op::Entry(cell), bits), value)
            };
            node.step.writes.iter().enumerate().map(cut_down).collect()
        });
        Self {
            graph,
            writes: writes.collect(),
        }
    }

    pub fn writes(&self, node: NodeId) -> &[(Term, Term)] {
        &self.writes[node as usize]
    }
}
