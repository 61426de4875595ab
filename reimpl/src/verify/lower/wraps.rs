//! A sum that is flagged `nsw` may be anything if it overflows. A late pass believes that of a sum
//! which is compared, and takes the condition from the addition. So the version forks at such a sum,
//! and on one leg the comparison's result is undefined.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Control, Graph, Label, Node, NodeId, Purpose};
use crate::verify::semantics::{Cell, Op, Step, Term};

/// How far from its sum a comparison is looked for.
const MOST_STEPS: usize = 200;

pub fn fork_on_overflow(graph: &mut Graph) {
    let (terms, mut comparisons) = (graph.scope.terms, FxHashSet::default());
    for id in 0..graph.nodes.len() as NodeId {
        let Some(&[sum, overflows]) = graph.node(id).step.wraps.as_deref() else {
            continue;
        };
        let (Some(comparison), &Control::Goto(next)) =
            (comparison_of(graph, id, sum), &graph.node(id).control)
        else {
            continue;
        };
        // It is set only between the sum and the comparison.
        let has_wrapped = Cell::spare(comparison);
        if comparisons.insert(comparison) {
            let writes = &mut graph.nodes[comparison as usize].step.writes;
            let (test, flags) = (terms.leaf(Op::Entry(has_wrapped), 1), writes[0].1);
            writes[0].1 = terms.choose(test, terms.undefined(terms.bits(flags)), flags);
            for node in [comparison, 0] {
                let writes = &mut graph.nodes[node as usize].step.writes;
                writes.push((has_wrapped, terms.truth(false)));
            }
        }
        let (fork, origin) = (graph.nodes.len() as NodeId, &mut graph.nodes[id as usize]);
        origin.step.writes.push((Cell::Test, overflows));
        origin.control = Control::Goto(fork);
        let (instr, block) = (origin.instr, origin.block);
        let legs = vec![(Label::Test(false), next), (Label::Test(true), fork + 1)];
        graph.nodes.push(Node {
            instr,
            block,
            purpose: Purpose::Promise,
            control: Control::Fork { bits: 1, legs },
            ..Node::default()
        });
        graph.nodes.push(Node {
            block,
            step: Step {
                writes: [(has_wrapped, terms.truth(true))].into_iter().collect(),
                ..Step::default()
            },
            control: Control::Goto(next),
            ..Node::default()
        });
    }
}

/// The first step after `start`, before any fork or event, that only sets the flags from the sign of a copy of `sum`.
fn comparison_of(graph: &Graph, start: NodeId, sum: Term) -> Option<NodeId> {
    let (terms, tables) = (graph.scope.terms, graph.scope.machine.tables);
    let marker = terms.leaf(Op::Symbol(terms.name("the sum")), terms.bits(sum));
    let tests_sign = |flags: Term| terms.parts(flags).any(|part| part.1 == terms.sign(marker));
    let mut held = FxHashMap::<Cell, Term>::default();
    for id in graph.straight_from(start).take(MOST_STEPS) {
        let step = &graph.node(id).step;
        step.event.is_none().then_some(())?;
        let read = |term, _: &[Term]| match terms.op(term) {
            _ if id == start => (term == sum).then_some(marker),
            Op::Entry(cell) => held.get(&cell).copied(),
            _ => None,
        };
        let mut rewriter = terms.rewriter(|_, traits| traits.is_open, read);
        let writes = step.writes.iter();
        let writes = Vec::from_iter(writes.map(|&(cell, value)| (cell, rewriter.rewrite(value))));
        if let [(Cell::Register(reg), flags)] = writes[..]
            && !tables.in_allocatable_class(reg)
            && tests_sign(flags)
        {
            return Some(id).filter(|_| id != start);
        }
        for (cell, value) in writes {
            match terms.parts(value).any(|part| part.1 == marker) {
                true => held.insert(cell, value),
                false => held.remove(&cell),
            };
        }
    }
    None
}
