//! Follows the registers that are not llc's to use.
//!
//! The *entry value* of such a register is whatever the program last put there. When the program
//! sets it, the register counts as intact and every copy of the old value goes stale. So a restore
//! of that copy loses the register, like any other write of llc's.

use super::lifted::Write;
use super::state::FrameState;
use super::transfer::Changes;
use super::value::{Base, Fate, Site, Value};
use super::walk::FrameWalk;
use crate::mir::Instr;
use crate::reg::PhysReg;
use crate::verify::semantics::units::Unit;
use crate::verify::semantics::{Kind, Machine, UnitSet};

/// Who gives a reserved register its new value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Writer {
    Program,
    /// The instruction lists the register, and hands it back as it was.
    Nobody,
    Llc,
}

impl FrameWalk<'_, '_, '_> {
    pub fn writer(&self, write: &Write, instr: &Instr, changes: &Changes) -> Writer {
        let (machine, reserved, reg) = (self.machine, &self.caller.reserved, write.reg);
        if !machine.touches(reg, &reserved.all) {
            return Writer::Llc;
        }
        let is_variable = machine.touches(reg, &reserved.variables);
        let is_output = || (instr.defs()).any(|def| def.reg == reg && !def.flags.early_clobber);
        let is_set = !write.values.is_empty();
        let is_frame_code = || {
            let is_on_stack = changes.reads.iter().any(|it| it.is_followed(machine));
            instr.frame_setup
                || instr.frame_destroy
                || is_on_stack
                    && (instr.mem_operands.is_empty() || self.caller.accesses_save_slot(instr))
        };
        match machine.kind(instr) {
            Kind::InlineAsm if is_variable || is_output() => Writer::Program,
            Kind::InlineAsm | Kind::LongJump => Writer::Nobody,
            // A call brings the platform's registers back, and a dead def only lists what a callee may do.
            _ if machine.is_call(instr) && !is_set && !is_variable => Writer::Nobody,
            _ if machine.is_call(instr) => Writer::Llc,
            _ if machine.touches(reg, &reserved.assigned) && !is_frame_code() => Writer::Program,
            _ => Writer::Llc,
        }
    }

    /// Notes the first write of llc's to a reserved register. A leaf may borrow one that the call
    /// sequence looks after, such as a TOC pointer, if it puts it back.
    pub fn note_stale_fixed(&mut self, instr: &Instr, site: Site, state: &FrameState) {
        let machine = self.machine;
        for unit in self.caller.reserved.all.ones() {
            let Fate::Lost(write) = state.fates[unit] else {
                continue;
            };
            let reg = machine.general(machine.units.owner(Unit(unit as u16)));
            let is_read = instr
                .uses()
                .any(|read| !read.flags.implicit && machine.tables.overlaps(read.reg, reg));
            let is_needed =
                self.function.frame.has_calls && (is_read || self.caller.callee(instr).is_some());
            // The pointer to a shadow call stack moves, and stays what it is.
            let has_moved = matches!(state.read(reg, machine), Value::At(Base::Entry(source), _) if source == reg);
            if !has_moved && (is_needed || !machine.exempt[unit]) {
                self.summary.stale_fixed.get_or_insert((reg, write, site));
            }
        }
    }

    /// Notes the first call at which a reserved frame pointer leads to no frame.
    pub fn note_broken_chain(&mut self, instr: &Instr, site: Site, state: &FrameState) {
        let (caller, machine) = (self.caller, self.machine);
        let Some(reg) = caller.reserved.frame_pointer else {
            return;
        };
        let desc = machine.tables.desc(instr.opcode);
        if !desc.is_call() || desc.is_return() || instr.masks().next().is_none() {
            return;
        }
        let (Fate::Lost(write) | Fate::FrameLost(write)) =
            state.fates[machine.units.of(reg)[0].index()]
        else {
            return;
        };
        let is_whole = match state.read(reg, machine) {
            Value::Untracked => true,
            frame if !frame.is_followed(machine) => false,
            _ if !machine.abi.has_frame_records(&caller.signature()) => true,
            frame => {
                [Value::entry(reg), Value::Untracked].contains(&state.fetch(frame, machine.word))
            }
        };
        // Some conventions take the register for an argument, or let the callee have it.
        let is_conventions = machine.is_call(self.summary.instr(write))
            || (instr.uses()).any(|it| it.flags.implicit && machine.tables.overlaps(it.reg, reg));
        if !is_whole && !is_conventions {
            self.summary.broken_chain.get_or_insert((reg, write, site));
        }
    }
}

impl FrameState {
    /// The program has set this reserved register.
    pub fn renew(&mut self, reg: PhysReg, machine: &Machine) {
        self.outdate_copies(&machine.units_written([reg]), machine);
        self.set_fate(machine.units.written_by(reg), Fate::Kept, machine);
    }

    /// The program may have set the registers of these units.
    pub fn outdate_copies(&mut self, units: &UnitSet, machine: &Machine) {
        let is_copy = |value: Value| matches!(value, Value::At(Base::Entry(source), _) if machine.touches(source, units));
        self.held.retain(|&(_, value)| !is_copy(value));
        for slot in self.slots.iter_mut().filter(|slot| is_copy(slot.value)) {
            slot.value = Value::Other;
        }
    }
}
