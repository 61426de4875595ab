//! Follows the values that registers had on entry through a function's final code.
//!
//! **The idea.** Run the code on symbols. A register or stack slot holds some register's entry
//! value, an address at a known distance from the entry's stack pointer, a constant, or something
//! else. A register is preserved if it holds its own entry value at every exit. Nothing here knows
//! what a prologue looks like, so shrink-wrapping, outlining and saves in other registers need no
//! rules of their own.
//!
//! **The lattice.** Each unit has a [`Fate`], from kept to lost, and a join takes the worse. Copies
//! and slots survive a join only if both sides have them. All of that can only get worse, so the
//! walk ends.
//!
//! **Transfer.** `isa` describes the moves, additions, loads and stores of each architecture. Any
//! other instruction loses the registers that it defines. A call loses what its mask clobbers, and
//! the slots below the stack pointer.
//!
//! **What it cannot see.** Stores through pointers that are not stack addresses are taken to miss
//! the save slots. Inline assembly does what its operands say. Where the stack pointer moves by an
//! amount that the MIR does not state (a callee that pops, a probing loop), it is taken to be
//! balanced at the exit, and the restores are then checked against that.

mod paths;
mod sequence;
mod state;
mod step;
mod summary;
mod walk;

pub(crate) use state::{Base, Fate, Restore, Site, Value};
pub(crate) use step::Step;
pub(crate) use summary::{ExitPoint, Loss, Summary};

use super::calls::Caller;
use super::popping::pops_arguments;
use crate::target::Arch;
use walk::Walk;

pub(crate) fn summarize<'a>(caller: &Caller<'_, 'a>) -> Summary<'a> {
    let mut walk = Walk::new(caller);
    walk.run();
    let balanced = walk
        .summary
        .exits
        .iter()
        .filter(|exit| is_balanced(exit, caller));
    let at_exits = balanced.filter_map(|exit| match exit.stack {
        Value::At(base, offset) => Some((base, offset)),
        _ => None,
    });
    let implied = walk
        .meetings
        .iter()
        .map(|(&base, &offset)| (base, offset))
        .chain(at_exits);
    let anchors = implied.filter(|&(base, _)| may_anchor(base, &walk.summary, caller));
    walk.anchors = anchors
        .map(|(base, offset)| (base, offset.wrapping_neg()))
        .collect();
    if !walk.anchors.is_empty() {
        walk.run();
    }
    walk.summary
}

/// A function that pops its arguments leaves the stack pointer elsewhere, unless x86's `ret` does it.
fn is_balanced(exit: &ExitPoint, caller: &Caller) -> bool {
    let machine = caller.machine();
    let pops_on_return = machine.target.triple.arch == Arch::X86
        && !machine.tables.desc(exit.instr.opcode).is_call();
    pops_on_return || !pops_arguments(caller.ir.convention, machine.target)
}

/// A stack pointer that was realigned or lowered by an `alloca` must be set back by the code.
fn may_anchor(base: Base, summary: &Summary, caller: &Caller) -> bool {
    let is_fixed_size = !caller.function.frame.has_variable_sized_objects();
    match base {
        Base::Entry(_) => false,
        Base::Joined(_) => is_fixed_size,
        Base::Moved(site) => summary.instrs.get(site as usize).is_some_and(|instr| {
            let desc = caller.machine().tables.desc(instr.opcode);
            instr.frame_destroy
                || desc.may_load() && !desc.is_call()
                || is_fixed_size && (desc.is_call() || !instr.frame_setup)
        }),
    }
}
