//! The comparison of what each read sees, within blocks and across them.

use std::collections::BTreeMap;

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashSet;

use super::FunctionFacts;
use super::fault::{RenameFault, RenameRule};
use super::matching::Matching;
use super::report::{Need, WrongContent};
use super::values::{BlockRunner, Exit, UnitValue};
use crate::mir::{Block, Instr};
use crate::reg::PhysReg;
use crate::target::Target;
use crate::verify::semantics::units::{Unit, Units};

/// Unit `before` of the first version must enter `block` equal to unit `after` of the second.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Obligation {
    block: usize,
    before: Unit,
    after: Unit,
    /// A return asks less than a read does, so its demand cannot stand for a read's.
    is_for_return: bool,
}

struct Obligations<'a> {
    matching: &'a Matching<'a>,
    facts: &'a FunctionFacts,
    units: &'a Units,
    target: &'a Target,
    predecessors: Vec<Vec<usize>>,
    /// For each block, the units that hold something when it begins.
    defined: Vec<FixedBitSet>,
    exits: Vec<(Exit, Exit)>,
    demanded: FxHashSet<Obligation>,
    pending: Vec<(Obligation, Need)>,
    losses: BTreeMap<Need, WrongContent>,
}

pub(super) fn faults(
    matching: &Matching,
    facts: &FunctionFacts,
    units: &Units,
    target: &Target,
) -> Vec<RenameFault> {
    let blocks = &matching.before.blocks;
    let mut predecessors = vec![Vec::new(); blocks.len()];
    for (index, block) in blocks.iter().enumerate() {
        for successor in &block.successors {
            predecessors[successor.index].push(index);
        }
    }
    // i386 reserves sil for want of an encoding, which says nothing of what esi holds.
    let is_whole = |reg: &PhysReg| {
        let mut wholes = target.tables.super_regs(*reg).iter();
        wholes.all(|whole| facts.reserved.contains(*whole))
    };
    let reserved = facts.reserved.iter().filter(is_whole);
    let always = unit_set(
        reserved.chain(facts.callee_saved.pristine.iter().copied()),
        units,
    );
    let defined = |block: &Block| {
        let mut defined = &always | &unit_set(block.live_ins.iter().map(|live| live.reg), units);
        if !matching.before.tracks_liveness {
            defined.insert_range(..);
        }
        defined
    };
    let mut flow = Obligations {
        matching,
        facts,
        units,
        target,
        predecessors,
        defined: blocks.iter().map(defined).collect(),
        exits: Vec::with_capacity(blocks.len()),
        demanded: FxHashSet::default(),
        pending: Vec::new(),
        losses: BTreeMap::new(),
    };
    let mut machine = BlockRunner::new(units, &target.tables);
    (0..blocks.len()).for_each(|block| flow.run_block(block, &mut machine));
    flow.settle();
    flow.demand_unread_live_ins();
    flow.settle();
    let losses = flow.losses.iter();
    losses
        .map(|(need, loss)| need.fault(loss, matching, units, target))
        .collect()
}

fn unit_set(regs: impl Iterator<Item = PhysReg>, units: &Units) -> FixedBitSet {
    let mut set = FixedBitSet::with_capacity(units.count());
    set.extend(regs.flat_map(|reg| units.of(reg)).map(|unit| unit.index()));
    set
}

impl Obligations<'_> {
    fn run_block(&mut self, block: usize, machine: &mut BlockRunner) {
        let original = &self.matching.before.blocks[block].instrs;
        let mut seen = Vec::new();
        let mut starts = Vec::with_capacity(original.len());
        for (place, instr) in original.iter().enumerate() {
            starts.push(seen.len());
            for (_, reg, _) in reads(instr, instr, self.facts, self.target) {
                seen.extend(machine.read(reg));
            }
            machine.execute_original(instr, place);
        }
        let exit_before = machine.finish();

        let changed = self.matching.after.blocks[block].instrs.iter().enumerate();
        for ((position, instr), origin) in changed.zip(self.matching.origins(block)) {
            let Some(place) = *origin else { continue };
            let mut expected = &seen[starts[place]..];
            for (rule, old, reg) in reads(&original[place], instr, self.facts, self.target) {
                let need = Need {
                    block,
                    position,
                    rule,
                    reg,
                };
                let (lanes, rest) = expected.split_at(self.units.of(old).len());
                expected = rest;
                let found = self.units.of(reg).iter().zip(machine.read(reg));
                for (wanted, (unit, found)) in lanes.iter().zip(found) {
                    if self.matters(need, *wanted) {
                        self.compare(
                            need,
                            WrongContent {
                                block,
                                end: position,
                                unit: *unit,
                                wanted: *wanted,
                                found,
                            },
                        );
                    }
                }
            }
            machine.execute(instr, place);
        }
        self.exits.push((exit_before, machine.finish()));
    }

    /// Before the prologue is in, a function that writes a callee-saved register will save it.
    fn matters(&self, need: Need, wanted: UnitValue) -> bool {
        need.rule != RenameRule::CalleeSaved
            || self.facts.callee_saved.knows_saves
            || matches!(wanted, UnitValue::Entry(_))
    }

    fn compare(&mut self, need: Need, loss: WrongContent) {
        let block = loss.block;
        match (loss.wanted, loss.found) {
            (UnitValue::Undefined, _) => {}
            (UnitValue::Entry(unit), _)
                if need.rule != RenameRule::CalleeSaved
                    && !self.defined[block].contains(unit.index()) => {}
            (UnitValue::Entry(before), UnitValue::Entry(after)) => {
                // Earlier blocks may use a callee-saved register freely unless it is pristine.
                let demand = Obligation {
                    block,
                    before,
                    after,
                    is_for_return: need.rule == RenameRule::CalleeSaved,
                };
                if self.defined[block].contains(before.index()) && self.demanded.insert(demand) {
                    self.pending.push((demand, need));
                }
            }
            (wanted, found) if wanted == found => {}
            _ => drop(self.losses.entry(need).or_insert(loss)),
        }
    }

    fn settle(&mut self) {
        while let Some((demand, need)) = self.pending.pop() {
            let (block, before, after) = (demand.block, demand.before, demand.after);
            if block == 0 && before != after {
                let (wanted, found) = (UnitValue::Entry(before), UnitValue::Entry(after));
                self.losses.entry(need).or_insert(WrongContent {
                    block,
                    end: 0,
                    unit: after,
                    wanted,
                    found,
                });
            }
            for index in 0..self.predecessors[block].len() {
                let block = self.predecessors[block][index];
                let (old, new) = &self.exits[block];
                let loss = WrongContent {
                    block,
                    end: self.matching.after.blocks[block].instrs.len(),
                    unit: after,
                    wanted: old.value(before),
                    found: new.value(after),
                };
                if self.matters(need, loss.wanted) {
                    self.compare(need, loss);
                }
            }
        }
    }

    /// A live-in that both versions list stays in place, unless a read has shown where it went.
    fn demand_unread_live_ins(&mut self) {
        let sides =
            |demand: &Obligation| [(demand.block, demand.before), (demand.block, demand.after)];
        let read: FxHashSet<(usize, Unit)> = self
            .demanded
            .iter()
            .filter(|demand| !demand.is_for_return)
            .flat_map(sides)
            .collect();
        let blocks = self
            .matching
            .before
            .blocks
            .iter()
            .zip(&self.matching.after.blocks);
        for (block, (old, new)) in blocks.enumerate() {
            for reg in old
                .live_ins
                .iter()
                .filter(|live| new.live_ins.contains(live))
                .map(|live| live.reg)
            {
                let need = Need {
                    block,
                    position: 0,
                    rule: RenameRule::LiveOut,
                    reg,
                };
                for &unit in self
                    .units
                    .of(reg)
                    .iter()
                    .filter(|unit| !read.contains(&(block, **unit)))
                {
                    let entry = UnitValue::Entry(unit);
                    self.compare(
                        need,
                        WrongContent {
                            block,
                            end: 0,
                            unit,
                            wanted: entry,
                            found: entry,
                        },
                    );
                }
            }
        }
    }
}

/// What an instruction needs: the rule that asks for it, and the register before and after.
fn reads<'a>(
    before: &'a Instr,
    after: &'a Instr,
    facts: &'a FunctionFacts,
    target: &Target,
) -> impl Iterator<Item = (RenameRule, PhysReg, PhysReg)> + use<'a> {
    let operands = before
        .operands
        .iter()
        .zip(&after.operands)
        .filter_map(|(old, new)| {
            let old = old
                .as_reg()
                .filter(|old| !old.flags.def && !old.flags.undef)?;
            Some((RenameRule::ChangedValue, old.reg, new.as_reg()?.reg))
        });
    let returns = target.tables.desc(before.opcode).is_return();
    let kept = if returns {
        &facts.callee_saved.all[..]
    } else {
        &[]
    };
    operands.chain(kept.iter().map(|&reg| (RenameRule::CalleeSaved, reg, reg)))
}
