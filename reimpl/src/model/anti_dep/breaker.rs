//! Walks up a block, picks a new register for each anti-dependence that can be broken, and rewrites the
//! operands.

use rustc_hash::FxHashMap;

use super::liveness::{Constraint, Liveness, Reference, Tracker};
use super::registers::Registers;
use super::step::{Role, Step};
use super::{Candidate, Changes, Obstacle, Rename};
use crate::mir::{Function, Instr, Operand};
use crate::reg::PhysReg;
use crate::target::{Tables, Target};

pub(super) struct Breaker<'a> {
    tables: &'a Tables,
    registers: &'a Registers<'a>,
    tracker: Tracker<'a>,
    /// What each register was last renamed to in this region. Taking it again would only bring the
    /// dependence back.
    last_choice: FxHashMap<PhysReg, PhysReg>,
}

impl<'a> Breaker<'a> {
    pub fn new(target: &'a Target, registers: &'a Registers<'a>) -> Self {
        Self {
            tables: &target.tables,
            registers,
            tracker: Tracker::new(target, registers),
            last_choice: FxHashMap::default(),
        }
    }

    pub fn run(
        &mut self,
        function: &mut Function,
        block: usize,
        steps: &[Step],
        candidates: &[Candidate],
        changes: &mut Changes,
    ) {
        let size = function.blocks[block].instrs.len() as u32;
        let returns = steps.last().is_some_and(|step| step.is_return);
        let live_out = self.registers.live_out(function, block, returns);
        self.tracker.start_block(size, live_out);
        self.last_choice.clear();

        let instrs = &mut function.blocks[block].instrs;
        let mut candidates = candidates.iter().peekable();
        // LLVM counts a bundle's members when it numbers boundaries, but not inside a region.
        let (mut exact, mut position, mut region_end) = (size, size, size);
        let mut region = steps;
        for step in steps.iter().rev() {
            exact -= 1;
            position = if step.is_boundary {
                exact
            } else {
                position - 1
            };
            let candidate = candidates.next_if(|candidate| candidate.writer == step.index);
            if step.role.is_scanned() {
                if step.is_boundary {
                    self.tracker.leave_region(position, region_end);
                }
                let movable = candidate.map(|candidate| self.movable(candidate));
                self.tracker.constrain(&instrs[step.instr], step);
                let obstacles = &mut changes.obstacles;
                let choose = |from| Ok((from, self.choose(instrs, steps, step, from, obstacles)?));
                match movable.map(|from| from.and_then(choose)) {
                    Some(Ok((from, to))) => {
                        self.rename(instrs, steps, region, from, to);
                        changes.renames.push(Rename {
                            block,
                            from,
                            to,
                            writer: step.instr,
                        });
                    }
                    Some(Err(obstacle)) => changes.obstacles.push(obstacle),
                    None => {}
                }
                self.tracker.pass(&instrs[step.instr], step, position);
            }
            if candidates.peek().is_none() {
                return;
            }
            if step.is_boundary {
                (region, region_end) = (&steps[..step.index], position);
                self.last_choice.clear();
            }
            if let Role::Bundle(members) = step.role {
                exact -= members;
            }
        }
    }

    fn movable(&self, candidate: &Candidate) -> Result<PhysReg, Obstacle> {
        if !self.registers.is_allocatable(candidate.reg) {
            Err(Obstacle::Reserved)
        } else if self.tracker.get(candidate.reg).kept {
            Err(Obstacle::Kept)
        } else if candidate.is_ordered {
            Err(Obstacle::Ordered)
        } else {
            Ok(candidate.reg)
        }
    }

    /// The new register for the value that `step` writes to `from`.
    fn choose(
        &self,
        instrs: &[Instr],
        steps: &[Step],
        step: &Step,
        from: PhysReg,
        avoided: &mut Vec<Obstacle>,
    ) -> Result<PhysReg, Obstacle> {
        let (writer, value) = (&instrs[step.instr], self.tracker.get(from));
        let overlaps = |a, b| self.tables.overlaps(a, b);
        if step.has_fixed_defs {
            return Err(Obstacle::Kept);
        }
        if writer.uses().any(|operand| overlaps(operand.reg, from)) {
            return Err(Obstacle::SelfRead);
        }
        let Constraint::Class(class) = value.constraint else {
            return Err(Obstacle::Pinned);
        };
        let Liveness::Live { until: last_read } = value.liveness else {
            return Err(Obstacle::Unread);
        };
        let is_free = |&to: &PhysReg| {
            let state = self.tracker.get(to);
            to != from
                && matches!(state.liveness, Liveness::Dead { until } if until >= last_read)
                && state.constraint != Constraint::Pinned
        };
        for to in self.registers.allocation_order(class).filter(is_free) {
            let clobbers = |reference: &Reference| {
                let step = &steps[reference.step];
                self.clobbers(&instrs[step.instr], step, reference.operand, to)
            };
            avoided.push(if self.last_choice.get(&from) == Some(&to) {
                Obstacle::Repeat
            } else if writer
                .defs()
                .any(|def| def.reg != from && overlaps(def.reg, to))
            {
                Obstacle::OtherResult
            } else if value.references.iter().any(clobbers) {
                Obstacle::Clobber
            } else {
                return Ok(to);
            });
        }
        Err(Obstacle::NoRegister)
    }

    /// Whether an instruction rules out `to` for one of its own operands. LLVM compares registers
    /// here, not their aliases.
    fn clobbers(&self, instr: &Instr, step: &Step, operand: usize, to: PhysReg) -> bool {
        let flags = instr.operands[operand].reg_flags().unwrap_or_default();
        flags.def && flags.early_clobber
            || instr
                .masks()
                .any(|mask| !mask.mask(self.tables).preserves(to))
            || instr.defs().any(|def| {
                def.reg == to
                    && (flags.def || def.flags.early_clobber || step.role == Role::InlineAsm)
            })
    }

    /// `region` is the block's steps down to the end of the current region.
    fn rename(
        &mut self,
        instrs: &mut [Instr],
        steps: &[Step],
        region: &[Step],
        from: PhysReg,
        to: PhysReg,
    ) {
        let old = self.tracker.at(from);
        let mut references = std::mem::take(&mut old.references);
        let (liveness, constraint) = (old.liveness, old.constraint);
        let (Liveness::Live { until } | Liveness::Dead { until }) = liveness;
        (old.liveness, old.constraint) = (Liveness::Dead { until }, Constraint::Unseen);
        let new = self.tracker.at(to);
        (new.liveness, new.constraint) = (liveness, constraint);
        self.last_choice.insert(from, to);

        references.sort_unstable();
        references.dedup();
        for reference in &references {
            set_register(
                &mut instrs[steps[reference.step].instr].operands[reference.operand],
                to,
            );
            let following = region.iter().skip(reference.step + 1);
            for debug in following.take_while(|step| step.role == Role::DebugValue) {
                self.rename_debug_value(&mut instrs[debug.instr], from, to);
            }
        }
    }

    /// Only the first location follows; a list has its variable and expression before that.
    fn rename_debug_value(&self, instr: &mut Instr, from: PhysReg, to: PhysReg) {
        let is_list = self.tables.opcode_name(instr.opcode) == "DBG_VALUE_LIST";
        let location = if is_list { 2 } else { 0 };
        if instr.reg(location) == Some(from) {
            set_register(&mut instr.operands[location], to);
        }
    }
}

fn set_register(operand: &mut Operand, reg: PhysReg) {
    if let Operand::Reg(operand) = operand {
        operand.reg = reg;
        operand.flags.renamable = false;
    }
}
