//! Notices a frame or base pointer that is used after a call or inline assembly has overwritten it.

use super::lifted::Lifted;
use super::objects::Aim;
use super::state::FrameState;
use super::summary::StaleFrame;
use super::value::{Fate, Site};
use super::walk::FrameWalk;
use crate::mir::{Instr, RegOperand};
use crate::reg::PhysReg;
use crate::verify::semantics::Kind;

impl FrameWalk<'_, '_, '_> {
    /// The registers that may serve as frame or base pointers, and hold an address in the frame.
    pub fn held_frames(&self, state: &FrameState) -> Vec<PhysReg> {
        let machine = self.machine;
        let held = (state.held.iter())
            .filter(|it| machine.frame_pointers.contains(&it.0) && it.1.is_followed(machine));
        held.map(|it| it.0).collect()
    }

    /// Marks those of `frames` that the instruction at `site` has just overwritten.
    pub fn lose_frames(&self, frames: &[PhysReg], site: Site, state: &mut FrameState) {
        let kept = self.held_frames(state);
        let lost = frames.iter().filter(|reg| !kept.contains(reg));
        for unit in lost.flat_map(|&reg| self.machine.units.of(reg)) {
            if state.fates[unit.index()] == Fate::Lost(site) {
                state.fates[unit.index()] = Fate::FrameLost(site);
            }
        }
    }

    pub fn note_stale_frame(&mut self, lifted: &Lifted, reader: Site, state: &FrameState) {
        let machine = self.machine;
        let reads = lifted.instr.uses().filter(|it| {
            !it.flags.implicit && !it.flags.undef && machine.frame_pointers.contains(&it.reg)
        });
        for read in reads {
            let reg = read.reg;
            let Fate::FrameLost(writer) = state.fates[machine.units.of(reg)[0].index()] else {
                continue;
            };
            let assembly = Some(self.summary.instr(writer))
                .filter(|writer| machine.kind(writer) == Kind::InlineAsm);
            if assembly.is_none_or(|it| self.wants_frame(it, read, lifted)) {
                self.summary.stale_frame.get_or_insert(StaleFrame {
                    reg,
                    writer,
                    reader,
                });
            }
        }
    }

    /// Whether an instruction reads the register for what it held before the assembly, and not for an output.
    fn wants_frame(&self, assembly: &Instr, read: &RegOperand, lifted: &Lifted) -> bool {
        let overlaps = |reg| self.machine.tables.overlaps(reg, read.reg);
        let mut outputs = (assembly.asm_groups())
            .filter(|group| !group.is_clobber())
            .flat_map(|group| group.operands)
            .filter_map(|index| assembly.operands.get(index)?.as_reg());
        if !outputs.any(|it| it.flags.def && overlaps(it.reg)) {
            // What the allocator has placed there may be undefined on the path through the assembly.
            return !read.flags.renamable;
        }
        let is_local = |access| matches!(self.caller.aim(access), Aim::Inside(_) | Aim::SomeLocal);
        let addresses = Vec::from_iter(lifted.accesses().map(|access| access.0));
        let is_base = |&address| {
            (lifted.registers_in(address, &self.body.terms, self.machine)).contains(&read.reg)
        };
        matches!(&lifted.instr.mem_operands[..], [access] if is_local(access))
            && matches!(&addresses[..], [address] if is_base(address))
    }
}
