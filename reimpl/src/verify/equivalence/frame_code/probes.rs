//! The loops in which a prologue probes the stack. The earlier version has nothing to pair them with.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::mir::{Block, Instr};
use crate::verify::equivalence::code::Code;
use crate::verify::equivalence::step::{Control, StepId};
use crate::verify::equivalence::term::Cell;
use crate::verify::equivalence::version::Version;
use crate::verify::frame::StackAddresses;

/// The loops of one or two blocks that lower the stack pointer. Not every target flags them as frame code.
pub fn blocks(version: &Version, known: &StackAddresses) -> FxHashSet<usize> {
    let (blocks, prover) = (&version.function.blocks, version.prover);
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
            pointers.any(|pointer| prover.machine.frame_pointers.first() == Some(&pointer.0))
        };
        instrs().all(|instr| instr.masks().next().is_none())
            && defs.any(|def| prover.lanes.whole(def.reg) == prover.stack_pointer())
            && instrs().all(|instr| instr.regs().all(|operand| !operand.flags.renamable))
            && !(version.has_dynamic_stack() && has_frame_pointer())
    };
    let mut found: FxHashSet<usize> = circles.filter(is_probe).flatten().collect();
    // All that leads to a split stack's call for more is the test of its limit.
    let mut test = Vec::from_iter(blocks.iter().position(grows_stack));
    for block in (0..test.first().copied().unwrap_or(0)).rev() {
        if successors(block).any(|next| test.contains(&next)) {
            test.push(block);
        }
    }
    found.extend(test);
    found
}

/// Whether it has the runtime of split stacks run the rest of the function on a new stack.
pub fn grows_stack(block: &Block) -> bool {
    let mut symbols = block.instrs.iter().filter_map(Instr::symbol);
    symbols.any(|it| it.external && matches!(&*it.name, "__morestack" | "__morestack_addr"))
}

/// Replaces each branch of a prologue by a step that overwrites all that the code behind it writes.
/// The earlier version has no such branch to pair it with.
pub fn skip_loops(code: &mut Code) {
    let is_loop = |id: &usize| {
        code.steps[*id].builds_frame && matches!(code.steps[*id].control, Control::Fork { .. })
    };
    let forks: Vec<usize> = (0..code.steps.len()).filter(is_loop).collect();
    let summaries: Vec<_> = forks
        .iter()
        .map(|&fork| summarize(code, fork as StepId))
        .collect();
    for (fork, (written, exits)) in forks.into_iter().zip(summaries) {
        let terms = code.version.terms;
        let step = &mut code.steps[fork];
        step.writes = written
            .into_iter()
            .map(|(cell, bits)| (cell, terms.undefined(bits)))
            .collect();
        step.control = match exits[..] {
            [exit] => Control::Goto(exit),
            _ => Control::Stuck("branches in a prologue, and does not come back to one place"),
        };
    }
}

/// The cells that the frame code from `start` on writes, and the first steps after it.
fn summarize(code: &Code, start: StepId) -> (Vec<(Cell, u32)>, Vec<StepId>) {
    let (mut written, mut exits) = (FxHashMap::default(), Vec::new());
    let (mut seen, mut stack) = (FxHashSet::from_iter([start]), vec![start]);
    while let Some(id) = stack.pop() {
        let step = code.step(id);
        let is_inside = step.barrier.is_none()
            && (step.builds_frame
                || step.instr.is_none() && step.writes.len() <= 1
                || step.terms().next().is_none());
        let next = match &step.control {
            Control::Goto(next)
                if is_inside
                    && (step.builds_frame
                        || step.writes.is_empty()
                        || code.version.has_dynamic_stack()) =>
            {
                vec![*next]
            }
            Control::Fork { legs, .. } if step.builds_frame => {
                legs.iter().map(|leg| leg.1).collect()
            }
            _ => {
                exits.push(id);
                continue;
            }
        };
        written.extend(
            step.writes
                .iter()
                .map(|&(cell, value)| (cell, code.version.terms.bits(value))),
        );
        stack.extend(next.into_iter().filter(|&next| seen.insert(next)));
    }
    (written.into_iter().collect(), exits)
}
