//! A push and a pop that only load a constant. Outside the frame's lifetime they may borrow the bytes of a local.

use super::{Control, Graph, NodeId, place};
use crate::verify::semantics::{Access, Cell, Framing, Op, Term};

/// Gives a load the constant that the step just before it has pushed to the same bytes.
pub fn forward_constants(graph: &mut Graph) {
    let terms = graph.scope.terms;
    for push in 0..graph.nodes.len() as NodeId {
        if let Some((pop, constant)) = pair_from(graph, push) {
            let step = &mut graph.nodes[pop as usize].step;
            let loaded = |term, _: &[Term]| (terms.op(term) == Op::Loaded(0)).then_some(constant);
            let mut rewriter = terms.rewriter(|_, traits| traits.is_open, loaded);
            for write in &mut step.writes {
                write.1 = rewriter.rewrite(write.1);
            }
            step.loads.clear();
            // Nothing reads those bytes again, and they must not pass for an argument with the same value.
            if graph.scope.framing == Framing::Built {
                graph.nodes[push as usize].step.stores[0].1 = terms.undefined(terms.bits(constant));
            }
        }
    }
}

/// Only the head of a block can have a second predecessor, and that loads nothing.
fn pair_from(graph: &Graph, push: NodeId) -> Option<(NodeId, Term)> {
    let (terms, node) = (graph.scope.terms, graph.node(push));
    let (&[(store, value)], &Control::Goto(pop)) = (&node.step.stores[..], &node.control) else {
        return None;
    };
    let (next, bytes) = (&graph.node(pop).step, |it: &Access| {
        (it.extent.key(), it.extent.count(), it.bits)
    });
    // After an `alloca`, the two addresses count from different values of the stack pointer.
    let pointer = Cell::Register(graph.scope.machine.stack_cell());
    let (key, count, bits) = bytes(&store);
    let top = match node.stack {
        Some(top) => Some(key).filter(|&it| place(terms, it) == Some(top))?,
        None if node.step.writes.contains(&(pointer, key)) => {
            terms.leaf(Op::Entry(pointer), terms.bits(key))
        }
        None => return None,
    };
    let is_pair = !terms.traits(value).is_open
        && node.step.event.is_none()
        && matches!(&next.loads[..], [load] if bytes(load) == (top, count, bits))
        && next.uses().count() == 1;
    let is_spare = |id| {
        graph
            .node(id)
            .instr
            .is_some_and(|it| it.mem_operands.is_empty())
    };
    (is_pair && is_spare(push) && is_spare(pop)).then_some((pop, value))
}
