//! The loops in which a prologue probes the stack. The earlier version has nothing to pair them with.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Control, Graph, Node, NodeId, place};
use crate::mir::{Block, Instr};
use crate::verify::frame::StackAddresses;
use crate::verify::semantics::{Cell, Op, Scope};

/// The loops of one or two blocks that lower the stack pointer. Not every target flags them as frame code.
pub fn blocks(scope: &Scope, known: &StackAddresses) -> FxHashSet<usize> {
    let (blocks, machine) = (&scope.function.blocks, scope.machine);
    let successors = |block: usize| blocks[block].successors.iter().map(|next| next.index);
    let circles = (0..blocks.len()).flat_map(|one| {
        let returning = successors(one)
            .filter(move |&other| one <= other && successors(other).any(|next| next == one));
        returning.map(move |other| [one, other])
    });
    let is_probe = |circle: &[usize; 2]| {
        let instrs = || circle.iter().flat_map(|&block| &blocks[block].instrs);
        let mut defs = instrs().flat_map(|instr| instr.defs());
        // The loop of a dynamic `alloca` comes after the frame pointer is set.
        let has_frame_pointer = || {
            let mut pointers = known.at(circle[0], 0).iter();
            pointers.any(|pointer| machine.frame_pointers.first() == Some(&pointer.0))
        };
        instrs().all(|instr| !machine.is_call(instr))
            && defs.any(|def| machine.lanes.whole(def.reg) == machine.stack_cell())
            && instrs().all(|instr| instr.regs().all(|operand| !operand.flags.renamable))
            && !(scope.has_dynamic_stack() && has_frame_pointer())
    };
    circles.filter(is_probe).flatten().collect()
}

/// The block that calls for more stack, and then all that lead to it: they are the test of its limit.
pub fn limit_test(scope: &Scope) -> Vec<usize> {
    let (blocks, machine) = (&scope.function.blocks, scope.machine);
    let extends_stack = |instr| machine.isa.extends_stack(machine.opcode(instr));
    let mut all = blocks.iter();
    let call =
        all.position(|block| grows_stack(scope, block) || block.instrs.iter().any(extends_stack));
    let mut test = Vec::from_iter(call);
    for block in (0..test.first().copied().unwrap_or(0)).rev() {
        if blocks[block]
            .successors
            .iter()
            .any(|next| test.contains(&next.index))
        {
            test.push(block);
        }
    }
    test
}

/// The limit is the runtime's own: reading it is no access of the program, and gives no value of it.
fn skip_limit(graph: &mut Graph, limit_test: &[usize]) {
    let (terms, blocks) = (graph.scope.terms, &graph.scope.function.blocks);
    let test = Vec::from_iter(limit_test.iter().skip(1).map(|&it| blocks[it].number));
    for node in graph.nodes.iter_mut().filter(|it| test.contains(&it.block)) {
        let step = &mut node.step;
        let is_call = step.keeps.is_some();
        if !is_call && step.stores.is_empty() && (step.event.is_some() || !step.loads.is_empty()) {
            (step.loads, step.event) = (Vec::new(), None);
            for write in &mut step.writes {
                write.1 = terms.undefined(terms.bits(write.1));
            }
        }
    }
}

/// Whether it has the runtime of split stacks run the rest of the function on a new stack.
pub fn grows_stack(scope: &Scope, block: &Block) -> bool {
    let mut symbols = block.instrs.iter().filter_map(Instr::symbol);
    symbols.any(|it| it.external && matches!(&*it.name, "__morestack" | "__morestack_addr"))
        && scope.signature.has_attribute("split-stack")
}

/// Replaces each branch of a prologue by a step that overwrites all that the code behind it writes.
/// The earlier version has no such branch to pair it with.
pub fn skip_loops(graph: &mut Graph, limit_test: &[usize]) {
    skip_limit(graph, limit_test);
    let is_loop = |&id: &NodeId| graph.node(id).builds_frame && !graph.legs(id).is_empty();
    let forks = (0..graph.nodes.len() as NodeId).filter(is_loop);
    let summaries: Vec<_> = forks.map(|fork| (fork, summarize(graph, fork))).collect();
    for (fork, (written, exits)) in summaries {
        let (terms, node) = (graph.scope.terms, &mut graph.nodes[fork as usize]);
        let garbage = |(cell, bits)| (cell, terms.undefined(bits));
        node.step.writes = written.into_iter().map(garbage).collect();
        node.control = match exits[..] {
            [exit] => Control::Goto(exit),
            _ => Control::Stuck("branches in a prologue, and does not come back to one place"),
        };
    }
}

/// The cells that the frame code from `start` on writes, and the first nodes after it. That code
/// has no event, and stores only on the stack. A flag alone excuses no access and no loop, so there is
/// no way out of code that has either and no probing loop.
fn summarize(graph: &Graph, start: NodeId) -> (Vec<(Cell, u32)>, Vec<NodeId>) {
    let (scope, terms) = (graph.scope, graph.scope.terms);
    let stack_pointer = Op::Entry(Cell::Register(scope.machine.stack_cell()));
    let is_on_stack = |address| {
        let mut found = terms.traits(address).has_address;
        terms.visit(&[address], |part| {
            found |= terms.op(part) == stack_pointer;
            true
        });
        found
    };
    let is_top = |node: &Node, address| match node.stack {
        Some(top) => place(terms, address) == Some(top),
        None => is_on_stack(address),
    };
    let (mut written, mut exits) = (FxHashMap::default(), Vec::new());
    let (mut has_probe, mut needs_probe) = (false, false);
    let (mut seen, mut stack) = (FxHashSet::from_iter([start]), vec![start]);
    while let Some(id) = stack.pop() {
        let (node, step) = (graph.node(id), &graph.node(id).step);
        let stores = || step.stores.iter().map(|store| store.0.extent.key());
        let mut keys = stores().chain(step.loads.iter().map(|load| load.extent.key()));
        // The accesses of a prologue behind its loops are followed as any others.
        let only_probes = step.event.is_none()
            && match node.probes {
                true => stores().all(is_on_stack),
                false => keys.all(|key| is_top(node, key)),
            };
        let is_edge = node.instr.is_none() && step.writes.len() <= 1 && scope.has_dynamic_stack();
        let is_empty = step.writes.is_empty() && step.uses().next().is_none();
        let is_inside = match node.control {
            Control::Goto(_) => node.builds_frame || is_edge || is_empty,
            Control::Fork { .. } => node.builds_frame,
            _ => false,
        };
        if !is_inside || !only_probes {
            exits.push(id);
            continue;
        }
        has_probe |= node.probes;
        needs_probe |= step.uses().next().is_some() || node.joins && leads_back(graph, id);
        written.extend(
            step.writes
                .iter()
                .map(|&(cell, value)| (cell, terms.bits(value))),
        );
        stack.extend(graph.successors(id).filter(|&next| seen.insert(next)));
    }
    if needs_probe && !has_probe {
        exits.clear();
    }
    (written.into_iter().collect(), exits)
}

/// Whether a block's head is reached from that block or from a later one.
fn leads_back(graph: &Graph, head: NodeId) -> bool {
    let later = graph.scope.function.blocks.iter().skip(head as usize);
    let mut successors = later.flat_map(|block| &block.successors);
    successors.any(|next| next.index == head as usize)
}
