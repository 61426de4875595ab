//! Leaves out forks that add nothing, since passes add and remove such forks freely.

use rustc_hash::FxHashMap;

use super::{Control, Graph, NodeId};

/// Those whose two legs lead to one place.
pub fn drop_idle(graph: &mut Graph) {
    for id in 0..graph.nodes.len() {
        if let Control::Fork { bits: 1, legs } = &graph.nodes[id].control
            && let [(_, one), (_, other)] = legs[..]
            && one == other
        {
            graph.nodes[id].control = Control::Goto(one);
        }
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
