//! Leaves out the fences that the other version need not have.

use super::{Control, Graph, Node, NodeId};
use crate::verify::semantics::Machine;

/// How many nodes may stand between two fences that count as one.
const MOST_BETWEEN: usize = 24;
const MOST_REPEATS: usize = 4;

/// A fence of a kind that the earlier version does not have only takes orders away. So does one that repeats the last.
pub fn drop_idle(graph: &mut Graph) {
    let scope = graph.scope;
    for id in 0..graph.nodes.len() {
        let node = &mut graph.nodes[id];
        let Some(instr) = node.instr.filter(|_| is_fence(node, scope.machine)) else {
            continue;
        };
        match scope.opcodes(true).contains(&instr.opcode) {
            true => _ = (0..MOST_REPEATS).try_for_each(|_| bypass_repeat(graph, id as NodeId)),
            false => node.step.event = None,
        }
    }
}

fn is_fence(node: &Node, machine: &Machine) -> bool {
    node.step.event.is_some()
        && node.step.writes.is_empty()
        && node
            .instr
            .is_some_and(|it| machine.isa.is_fence(machine.opcode(it), it))
}

/// Other ways may lead to the second fence too, so the first gets a copy of what lies between them.
fn bypass_repeat(graph: &mut Graph, fence: NodeId) -> Option<()> {
    let operation = |id| Some(graph.node(id).step.event.as_ref()?.operation);
    let is_quiet = |&id: &NodeId| {
        let node = graph.node(id);
        node.step.uses().next().is_none()
            || node.step.event.is_none() && node.names_slot(graph.scope)
    };
    let way = || graph.straight_from(fence).skip(1).take(MOST_BETWEEN);
    let between = Vec::from_iter(way().take_while(is_quiet));
    let repeat = way()
        .nth(between.len())
        .filter(|&it| it != fence && operation(it) == operation(fence))?;
    let Control::Goto(after) = graph.node(repeat).control else {
        return None;
    };
    graph.nodes[after as usize].joins |= between.iter().any(|&it| graph.node(it).joins);
    let next = graph.copy_way(&between, after);
    graph.nodes[fence as usize].control = Control::Goto(next);
    Some(())
}
