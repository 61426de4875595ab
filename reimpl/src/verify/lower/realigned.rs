//! How a realigned frame lies against the stack pointer on entry. The proof takes addresses from the
//! two for different bytes, which they are if all that is used of the one lies below the other.

use rustc_hash::FxHashMap;

use super::{Control, Graph, NodeId, Place, Span, locate, place};
use crate::verify::semantics::{Area, Cell, Op, Term};

impl Graph<'_> {
    /// Whether its stores and these objects keep to their sides of the realignment. That is taken on
    /// trust where the stack pointer is realigned in another way than by clearing its low bits.
    pub fn keeps_areas_apart(&self, objects: impl Iterator<Item = Span>) -> bool {
        let Some((area, ceiling)) = self.realignment() else {
            return true;
        };
        // What is stored before the realignment is a save or a probe.
        let later = self.nodes.iter();
        let later = later.filter(|node| node.stack.is_none_or(|it| it.0 != Area::Incoming));
        let stores = later.flat_map(|node| &node.step.stores);
        let stored = stores.filter_map(|it| locate(self.scope, &it.0, it.0.extent.key()).1);
        let tops = self.nodes.iter().filter_map(|node| node.top);
        let lowest = tops.filter(|it| it.0 == area).min();
        let (mut end, mut start) = (lowest.map_or(i64::MIN, |it| it.1), 0);
        for span in stored.chain(objects) {
            if span.area == area {
                end = end.max(span.end);
            } else if span.area == Area::Incoming {
                start = start.min(span.start);
            }
        }
        ceiling.saturating_add(end) <= start
    }

    /// The realigned area, and the highest distance from the stack pointer on entry at which it can start.
    fn realignment(&self) -> Option<Place> {
        let heads = 0..self.scope.function.blocks.len() as NodeId;
        let mut heads = heads.filter(|_| self.scope.is_realigned());
        heads.find_map(|head| self.realignment_from(head))
    }

    /// Runs the steps from the head of a block up to its first fork or its end.
    fn realignment_from(&self, head: NodeId) -> Option<Place> {
        let (scope, terms) = (self.scope, self.scope.terms);
        let next = |&id: &NodeId| match self.node(id).control {
            Control::Goto(next) if next as usize >= scope.function.blocks.len() => Some(next),
            _ => None,
        };
        let mut held = FxHashMap::<Cell, Term>::default();
        for node in std::iter::successors(Some(head), next).map(|id| self.node(id)) {
            if let Some((area @ Area::Realigned(_), offset)) = node.top {
                let pointer = held.get(&Cell::Register(scope.machine.stack_cell()))?;
                let &[zeros, high] = &terms.arguments(*pointer)[..] else {
                    return None;
                };
                let (whole, low) = terms.unsliced(high);
                let is_cleared = terms.as_constant(zeros) == Some(0) && low == terms.bits(zeros);
                let from = place(terms, whole).filter(|it| is_cleared && it.0 == Area::Incoming)?;
                return Some((area, from.1.wrapping_sub(offset)));
            }
            let read = |term, _: &[Term]| match terms.op(term) {
                Op::Entry(cell) => held.get(&cell).copied(),
                _ => None,
            };
            let mut rewriter = terms.rewriter(|_, traits| traits.is_open, read);
            let writes = node.step.writes.iter();
            let written = Vec::from_iter(writes.map(|it| (it.0, rewriter.rewrite(it.1))));
            held.extend(written);
        }
        None
    }
}
