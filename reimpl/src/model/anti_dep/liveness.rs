//! What the breaker knows of each register as it walks up a block.
//!
//! Positions count instructions from the top of the block.

use super::registers::Registers;
use super::step::Step;
use crate::dialect::AntiDepQuirks;
use crate::mir::{Instr, Operand, RegOperand};
use crate::reg::{PhysReg, RegMask};
use crate::target::{ClassId, Tables, Target};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Liveness {
    /// Its value is last read there.
    Live { until: u32 },
    /// Free down to its next def.
    Dead { until: u32 },
}

/// What the operands of a register's current value allow it to be renamed to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Constraint {
    Unseen,
    Class(ClassId),
    Pinned,
}

/// An operand, by the index of its step and its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Reference {
    pub step: usize,
    pub operand: usize,
}

#[derive(Clone, Debug)]
pub(super) struct RegState {
    pub liveness: Liveness,
    pub constraint: Constraint,
    /// In the keep set: an instruction below needs exactly this register.
    pub kept: bool,
    /// The operands of its current value. They stop mattering once it is pinned.
    pub references: Vec<Reference>,
}

impl RegState {
    fn free_until(&mut self, position: u32) {
        self.liveness = Liveness::Dead { until: position };
        self.constraint = Constraint::Unseen;
        self.references.clear();
    }

    fn constrain(&mut self, class: Option<ClassId>) {
        self.constraint = match (self.constraint, class) {
            (Constraint::Unseen, Some(class)) => Constraint::Class(class),
            (Constraint::Class(old), Some(class)) if old == class => Constraint::Class(class),
            _ => Constraint::Pinned,
        };
    }

    fn refer(&mut self, step: &Step, operand: usize) {
        if self.constraint != Constraint::Pinned {
            let step = step.index;
            self.references.push(Reference { step, operand });
        }
    }
}

pub(super) struct Tracker<'a> {
    tables: &'a Tables,
    quirks: &'a AntiDepQuirks,
    registers: &'a Registers<'a>,
    states: Vec<RegState>,
}

impl<'a> Tracker<'a> {
    pub fn new(target: &'a Target, registers: &'a Registers<'a>) -> Self {
        let unused = RegState {
            liveness: Liveness::Dead { until: 0 },
            constraint: Constraint::Unseen,
            kept: false,
            references: Vec::new(),
        };
        Self {
            tables: &target.tables,
            quirks: &target.dialect.anti_dep,
            registers,
            states: vec![unused; target.tables.reg_count()],
        }
    }

    pub fn get(&self, reg: PhysReg) -> &RegState {
        &self.states[usize::from(reg.0)]
    }

    pub fn at(&mut self, reg: PhysReg) -> &mut RegState {
        &mut self.states[usize::from(reg.0)]
    }

    pub fn start_block(&mut self, end: u32, live_out: impl Iterator<Item = PhysReg>) {
        for state in &mut self.states {
            state.free_until(end);
            state.kept = false;
        }
        for reg in live_out {
            for alias in with(reg, self.tables.aliases(reg)) {
                self.at(alias).liveness = Liveness::Live { until: end };
                self.at(alias).constraint = Constraint::Pinned;
            }
        }
    }

    /// Forgets the order of the region between `top` and `end`, which the scheduler may change.
    pub fn leave_region(&mut self, top: u32, end: u32) {
        for state in &mut self.states {
            state.liveness = match state.liveness {
                Liveness::Live { .. } => Liveness::Live { until: top },
                Liveness::Dead { until } if (top..end).contains(&until) => {
                    Liveness::Dead { until: end }
                }
                Liveness::Dead { .. } => continue,
            };
            state.constraint = Constraint::Pinned;
        }
    }

    /// Adds an instruction's operands to the values below it, before any of them is renamed.
    pub fn constrain(&mut self, instr: &Instr, step: &Step) {
        let tables = self.tables;
        for (index, operand) in registers(instr) {
            let reg = operand.reg;
            let class = self.registers.operand_class(instr.opcode, index);
            self.at(reg).constrain(class);
            for &alias in tables.aliases(reg) {
                if self.get(alias).constraint != Constraint::Unseen {
                    self.at(alias).constraint = Constraint::Pinned;
                    self.at(reg).constraint = Constraint::Pinned;
                }
            }
            self.at(reg).refer(step, index);
            if self.quirks.tie_ignores_later_operands {
                self.keep_if_tied(instr, index, reg);
            }
            if !operand.flags.def && (step.is_call || step.has_fixed_uses) && !self.get(reg).kept {
                with(reg, tables.sub_regs(reg)).for_each(|part| self.at(part).kept = true);
            }
        }
        if !self.quirks.tie_ignores_later_operands {
            registers(instr)
                .for_each(|(index, operand)| self.keep_if_tied(instr, index, operand.reg));
        }
    }

    fn keep_if_tied(&mut self, instr: &Instr, index: usize, reg: PhysReg) {
        if self.get(reg).constraint == Constraint::Pinned && is_tied_def(instr, index) {
            let tables = self.tables;
            for relative in
                with(reg, tables.sub_regs(reg)).chain(tables.super_regs(reg).iter().copied())
            {
                self.at(relative).kept = true;
            }
        }
    }

    /// Moves above an instruction: what it writes becomes free, and what it reads live.
    pub fn pass(&mut self, instr: &Instr, step: &Step, position: u32) {
        for (index, operand) in instr.operands.iter().enumerate() {
            match operand {
                Operand::Mask(mask) => self.pass_mask(mask.mask(self.tables), position),
                Operand::Reg(def)
                    if def.flags.def && def.reg != PhysReg::NONE && !is_tied_def(instr, index) =>
                {
                    self.pass_def(def.reg, position);
                }
                _ => {}
            }
        }
        for (index, operand) in registers(instr).filter(|(_, operand)| !operand.flags.def) {
            let class = self.registers.operand_class(instr.opcode, index);
            self.at(operand.reg).constrain(class);
            self.at(operand.reg).refer(step, index);
            for alias in with(operand.reg, self.tables.aliases(operand.reg)) {
                if let Liveness::Dead { .. } = self.get(alias).liveness {
                    self.at(alias).liveness = Liveness::Live { until: position };
                }
            }
        }
    }

    fn pass_mask(&mut self, mask: &RegMask, position: u32) {
        for (number, state) in self.states.iter_mut().enumerate() {
            let reg = PhysReg(number as u16);
            let keeps_part = || {
                self.tables
                    .sub_regs(reg)
                    .iter()
                    .any(|part| mask.preserves(*part))
            };
            if !mask.preserves(reg) && (self.quirks.mask_frees_partly_kept || !keeps_part()) {
                state.free_until(position);
                state.kept = false;
            }
        }
    }

    fn pass_def(&mut self, reg: PhysReg, position: u32) {
        let kept = self.get(reg).kept;
        if kept && self.quirks.kept_def_skips_liveness {
            return;
        }
        for part in with(reg, self.tables.sub_regs(reg)) {
            self.at(part).free_until(position);
            self.at(part).kept &= kept;
        }
        for &whole in self.tables.super_regs(reg) {
            self.at(whole).constraint = Constraint::Pinned;
        }
    }
}

fn with(reg: PhysReg, others: &[PhysReg]) -> impl Iterator<Item = PhysReg> {
    std::iter::once(reg).chain(others.iter().copied())
}

fn registers(instr: &Instr) -> impl Iterator<Item = (usize, &RegOperand)> {
    let operands = instr.operands.iter().enumerate();
    operands
        .filter_map(|(index, operand)| Some((index, operand.as_reg()?)))
        .filter(|(_, operand)| operand.reg != PhysReg::NONE)
}

fn is_tied_def(instr: &Instr, index: usize) -> bool {
    let mut operands = instr.operands.iter().filter_map(Operand::as_reg);
    operands.any(|operand| operand.tied_def.map(usize::from) == Some(index))
}
