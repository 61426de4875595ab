//! The registers that are not llc's to use: the platform's, the user's and a reserved frame pointer.

use super::Judge;
use crate::reg::PhysReg;
use crate::verify::fault::Rule;
use crate::verify::frame::{Fate, Site};
use crate::verify::semantics::Kind;

impl Judge<'_, '_> {
    pub fn stale_fixed_register(&mut self) {
        if let Some((reg, write, reader)) = self.summary.stale_fixed {
            let harm = format!("it holds something else at {}", self.quote(reader));
            self.report_reserved(reg, write, &harm);
        }
    }

    pub fn fixed_registers(&mut self) {
        let (machine, summary, reserved) = (self.machine, self.summary, &self.caller.reserved.all);
        let mut changed = summary.units(|fate| fate >= Fate::Untracked(0));
        changed.intersect_with(reserved);
        for reg in machine.registers(&changed, reserved) {
            let Some(loss) = summary.loss_of(reg, &changed, machine) else {
                continue;
            };
            let site = loss.fate.site().unwrap_or_default();
            if let Fate::Untracked(_) = loss.fate {
                let (load, name) = (self.quote(site), machine.name(reg));
                self.obstacle = Some(format!("what {load} loads into {name} cannot be followed"));
                continue;
            }
            let exit = self.quote(summary.exits[loss.exit as usize].site);
            self.report_reserved(reg, site, &format!("its entry value is not back at {exit}"));
        }
    }

    fn report_reserved(&mut self, reg: PhysReg, write: Site, harm: &str) {
        let (machine, caller) = (self.machine, self.caller);
        let (name, writer, instr) = (
            machine.name(reg),
            self.quote(write),
            self.summary.instr(write),
        );
        let is_programs = [&caller.reserved.variables, &caller.reserved.assigned]
            .iter()
            .any(|units| machine.touches(reg, units));
        let is_saved = (caller.function.frame.saved_registers())
            .any(|saved| machine.tables.overlaps(saved, reg));
        let desc = machine.tables.desc(instr.opcode);
        let (rule, message) = if is_programs
            && (desc.is_return() && instr.masks().next().is_none()
                || desc.may_load() && (is_saved || instr.frame_destroy))
        {
            let message = format!(
                "{name} is reserved for the program, which may have set it here or in a callee, but {writer} puts an older value back"
            );
            (Rule::ReservedRestored, message)
        } else if machine.touches(reg, &caller.reserved.variables) {
            let message =
                format!("the user reserves {name}, but {writer} overwrites it and {harm}");
            (Rule::FixedRegister, message)
        } else {
            let message = format!(
                "the ABI has every function leave {name} as it is, but {writer} overwrites it and {harm}"
            );
            (Rule::FixedRegister, message)
        };
        self.report(rule, vec![reg], write, message);
    }

    /// Whether assembly overwrites the register by the program's choice, and not by the allocator's.
    pub fn is_named_clobber(&self, reg: PhysReg, site: Site) -> bool {
        let (machine, instr) = (self.machine, self.summary.instr(site));
        machine.kind(instr) == Kind::InlineAsm
            && (instr.defs())
                .all(|def| def.flags.implicit || !machine.tables.overlaps(def.reg, reg))
    }

    pub fn frame_chain(&mut self) {
        let Some((reg, write, call)) = self.summary.broken_chain else {
            return;
        };
        // A function that need not save its caller's frame pointer keeps no chain.
        if self
            .machine
            .lies_within(reg, &self.program.promise(self.caller))
        {
            let message = format!(
                "{} is reserved as the frame pointer, but after {} it leads neither to the caller's frame nor to this one at {}",
                self.machine.name(reg),
                self.quote(write),
                self.quote(call),
            );
            self.report(Rule::FrameChain, vec![reg], write, message);
        }
    }
}
