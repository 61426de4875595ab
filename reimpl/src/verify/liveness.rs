//! Which units a function still needs after each of its calls.

use super::semantics::{Kind, Machine, UnitSet};
use crate::mir::flow::reverse_post_order;
use crate::mir::{Block, Function, Instr};

/// One set for each call, in the order of [`Function::instrs`].
pub(crate) fn live_after_calls(function: &Function, machine: &Machine) -> Vec<UnitSet> {
    let blocks = &function.blocks;
    let mut live_in = vec![machine.no_units(); blocks.len()];
    let live_out = |block: &Block, live_in: &[UnitSet]| {
        let mut live = machine.no_units();
        block
            .successors
            .iter()
            .for_each(|successor| live.union_with(&live_in[successor.index]));
        live
    };
    let order = reverse_post_order(function);
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &index in order.iter().rev() {
            let mut live = live_out(&blocks[index], &live_in);
            blocks[index]
                .instrs
                .iter()
                .rev()
                .for_each(|instr| step_back(instr, &mut live, machine));
            // Where llc lists a block's live-ins, a read of anything else is of an undefined part.
            if function.tracks_liveness {
                live.intersect_with(
                    &machine.units_of(blocks[index].live_ins.iter().map(|live_in| live_in.reg)),
                );
            }
            changed |= live != live_in[index];
            live_in[index] = live;
        }
    }
    let mut after_calls = Vec::new();
    for block in blocks.iter().rev() {
        let mut live = live_out(block, &live_in);
        for instr in block.instrs.iter().rev() {
            if machine.tables.desc(instr.opcode).is_call() {
                after_calls.push(live.clone());
            }
            step_back(instr, &mut live, machine);
        }
    }
    after_calls.reverse();
    after_calls
}

fn step_back(instr: &Instr, live: &mut UnitSet, machine: &Machine) {
    if machine.kind(instr) == Kind::Bundle {
        return;
    }
    instr
        .defs()
        .flat_map(|def| machine.units.written_by(def.reg))
        .for_each(|unit| live.remove(unit.index()));
    if let Some(mask) = instr
        .masks()
        .next()
        .filter(|_| !machine.tables.desc(instr.opcode).is_return())
    {
        live.intersect_with(&machine.claimed_by_operand(mask));
    }
    if !machine.is_annotation(instr) {
        live.extend(
            machine
                .reads(instr)
                .flat_map(|reg| machine.units.of(reg))
                .map(|unit| unit.index()),
        );
    }
}
