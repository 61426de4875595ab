//! Where the stack pointer is one of the program's values: after an `alloca` or a `stackrestore`.
//!
//! `frame` may still know it there, as when it is reloaded from a local. The earlier version does
//! not, so the proof follows the instructions in both.

use super::addresses::is_prologue;
use crate::mir::Successor;
use crate::verify::semantics::{PARENT, Scope};

/// For each block, the first place from which that holds. It lies past the end if there is none.
pub fn first_places(scope: &Scope, realigns: impl Fn(usize, usize) -> bool) -> Vec<usize> {
    let (blocks, machine) = (&scope.function.blocks, scope.machine);
    let mut places = vec![usize::MAX; blocks.len()];
    if !scope.has_dynamic_stack() {
        return places;
    }
    let is_stack = |reg| machine.lanes.whole(reg) == machine.stack_cell();
    let holds_values = |reg| !is_stack(reg) && machine.tables.in_allocatable_class(reg);
    let mut reached: Vec<&Successor> = Vec::new();
    for (index, block) in blocks.iter().enumerate() {
        let sets_from_value = |&place: &usize| {
            let instr = &block.instrs[place];
            let desc = machine.tables.desc(instr.opcode);
            instr.reg(0).is_some_and(is_stack)
                && desc.def_count > 0
                && !desc.may_store()
                && instr.uses().any(|it| holds_values(it.reg))
                && !instr.frame_destroy
                && !realigns(index, place)
                && !is_prologue(instr, block.instrs[..place].iter(), scope)
        };
        if let Some(place) = (0..block.instrs.len()).find(sets_from_value) {
            places[index] = place + 1;
            reached.extend(&block.successors);
        }
    }
    while let Some(next) = reached.pop() {
        if std::mem::replace(&mut places[next.index], 0) != 0 {
            reached.extend(&blocks[next.index].successors);
        }
    }
    // A funclet has a stack of its own.
    for (index, place) in places.iter_mut().enumerate() {
        if (scope.funclets.as_ref()).is_some_and(|it| it.part_of(index) != PARENT) {
            *place = usize::MAX;
        }
    }
    places
}
