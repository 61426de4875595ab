//! Which units a function still needs after an instruction.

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

fn forget_written(instr: &Instr, live: &mut UnitSet, machine: &Machine) {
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
}

fn step_back(instr: &Instr, live: &mut UnitSet, machine: &Machine) {
    if machine.kind(instr) == Kind::Bundle {
        return;
    }
    forget_written(instr, live, machine);
    if !machine.is_annotation(instr) {
        live.extend(
            machine
                .reads(instr)
                .flat_map(|reg| machine.units.of(reg))
                .map(|unit| unit.index()),
        );
    }
}

/// Those of `units` that some way from the instruction at `site` reads before it writes them. An exit reads what
/// the function has promised to preserve.
pub(crate) fn needed_after(
    function: &Function,
    site: usize,
    units: UnitSet,
    promise: &UnitSet,
    machine: &Machine,
) -> UnitSet {
    let (blocks, mut needed) = (
        &function.blocks,
        machine.units_of(
            [machine.stack_pointer]
                .into_iter()
                .chain(machine.lanes.fixed.iter()),
        ),
    );
    needed.intersect_with(&units);
    let mut places = blocks
        .iter()
        .enumerate()
        .flat_map(|(index, block)| (0..block.instrs.len()).map(move |it| (index, it)));
    let Some((first, place)) = places.nth(site) else {
        return needed;
    };
    let at_exit = |exit: &Instr| {
        let keeps_link = !machine.roles.call_pushes_return_address
            && !machine.tables.desc(exit.opcode).may_load();
        let mut units = machine.units_of(keeps_link.then_some(machine.link));
        units.union_with(promise);
        units
    };
    let own = &blocks[first].instrs[place];
    if machine.tables.desc(own.opcode).is_return() {
        needed.extend(at_exit(own).intersection(&units));
    }
    let (mut seen, mut pending) = (
        vec![machine.no_units(); blocks.len()],
        vec![(first, place + 1, units)],
    );
    while let Some((index, start, mut units)) = pending.pop() {
        for instr in blocks[index].instrs[start..]
            .iter()
            .filter(|it| machine.kind(it) != Kind::Bundle)
        {
            let mut read = machine.no_units();
            step_back(instr, &mut read, machine);
            needed.extend(read.intersection(&units));
            let mut kept = machine.all_units();
            forget_written(instr, &mut kept, machine);
            units.intersect_with(&kept);
            if machine.tables.desc(instr.opcode).is_return() {
                needed.extend(at_exit(instr).intersection(&units));
            }
        }
        for successor in &blocks[index].successors {
            let mut new = units.clone();
            new.difference_with(&seen[successor.index]);
            seen[successor.index].union_with(&new);
            pending.extend((!new.is_clear()).then_some((successor.index, 0, new)));
        }
    }
    needed
}
