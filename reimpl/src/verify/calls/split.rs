//! Direct calls whose callee is named by the instructions before them.

use crate::mir::{Function, Instr, Symbol};
use crate::target::Target;

/// Each such call of the function, with its callee.
pub fn split_calls<'f>(function: &'f Function, target: &Target) -> Vec<(&'f Instr, &'f Symbol)> {
    let ((isa, _), tables) = (target.triple.arch.checker(), &target.tables);
    let mut calls = Vec::new();
    for block in function.blocks.iter().filter(|_| isa.splits_direct_calls()) {
        for (place, instr) in block.instrs.iter().enumerate() {
            if tables.desc(instr.opcode).is_call() && instr.symbol().is_none() {
                let callee = isa.callee_before(instr, &block.instrs[..place], tables);
                calls.extend(callee.map(|callee| (instr, callee)));
            }
        }
    }
    calls
}
