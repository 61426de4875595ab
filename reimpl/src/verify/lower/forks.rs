//! Leaves out forks that add nothing, since passes add and remove such forks freely.

use rustc_hash::FxHashMap;

use super::{Control, Graph, Label, NodeId};
use crate::verify::semantics::{Cell, Op};

/// Those whose two legs lead to one place.
pub fn drop_idle(graph: &mut Graph) {
    for id in 0..graph.nodes.len() {
        if let Control::Fork { bits: 1, legs } = &graph.nodes[id].control
            && let [(_, one), (_, other)] = legs[..]
            && past_nothing(graph, one) == past_nothing(graph, other)
        {
            graph.nodes[id].control = Control::Goto(one);
        }
    }
}

/// The first node from `start` on that does anything, if that is near.
fn past_nothing(graph: &Graph, start: NodeId) -> NodeId {
    let acts = |&id: &NodeId| {
        let node = graph.node(id);
        node.joins
            || !node.step.writes.is_empty()
            || node.step.uses().next().is_some()
            || node.step.keeps.is_some()
            || !matches!(node.control, Control::Goto(_))
    };
    graph
        .straight_from(start)
        .take(3)
        .find(acts)
        .unwrap_or(start)
}

/// Turns a branch over one instruction that only computes into a choice, where the earlier version has
/// choices that become such branches. A row of them would else have too many ways through it.
pub fn fold_skips(graph: &mut Graph) {
    let (scope, machine, terms) = (graph.scope, graph.scope.machine, graph.scope.terms);
    let becomes_skip = |&it| machine.isa.becomes_skip(machine.tables.opcode_name(it));
    if scope.is_earlier || !scope.opcodes(true).iter().any(becomes_skip) {
        return;
    }
    for fork in 0..graph.nodes.len() as NodeId {
        let &[(Label::Test(skips), end), (_, head)] = graph.legs(fork) else {
            continue;
        };
        let way = Vec::from_iter(graph.straight_from(head).take(3));
        let is_plain = |id| {
            let node = graph.node(id);
            !node.joins
                && node.step.uses().next().is_none()
                && node.step.keeps.is_none()
                && node.releases.is_none()
        };
        let (&[_, only, last], Some(test)) = (&way[..], graph.test(fork)) else {
            continue;
        };
        if last != end
            || !is_plain(head)
            || !is_plain(only)
            || graph
                .node(only)
                .step
                .writes
                .iter()
                .any(|it| it.0 == Cell::Test)
        {
            continue;
        }
        for (cell, value) in &mut graph.nodes[only as usize].step.writes {
            let old = terms.leaf(Op::Entry(*cell), terms.bits(*value));
            *value = terms.choose(terms.is(test, skips), old, *value);
        }
        graph.nodes[fork as usize].control = Control::Goto(head);
    }
}

/// Each handler of an interpreter ends in a copy of one indirect jump. With a fork each, the ways
/// through it would be as many as the square of their number.
pub fn share(graph: &mut Graph) {
    let mut firsts = FxHashMap::default();
    for id in 0..graph.nodes.len() {
        let Control::Fork {
            bits: bits @ 2..,
            legs,
        } = &graph.nodes[id].control
        else {
            continue;
        };
        let mut legs = legs.clone();
        legs.sort_by_key(|leg| leg.1);
        let first = *firsts.entry((*bits, legs)).or_insert(id);
        if first != id {
            graph.nodes[first].joins = true;
            graph.nodes[id].control = Control::Goto(first as NodeId);
        }
    }
}
