//! Is a register spilled, or called clobbered, for no reason?

use crate::mir::{Instr, MaskOperand};
use crate::reg::PhysReg;
use crate::verify::calls::Caller;
use crate::verify::fault::{Fault, Judgement, Rule, quote};
use crate::verify::frame::{Fate, Summary};
use crate::verify::program::Program;

impl Program<'_> {
    /// Judges the function at `index` in the module.
    pub fn waste(&self, index: usize) -> Judgement {
        let caller = self.caller(index);
        let Some(summary) = self
            .summary(index)
            .filter(|_| self.has_prologue(caller.function))
        else {
            return Judgement::NoBearing;
        };
        let masks = caller
            .function
            .instrs()
            .filter_map(|instr| self.kept_but_clobbered(&caller, instr));
        Judgement::of(
            masks
                .chain(self.link_register_spill(&caller, summary))
                .collect(),
            None,
        )
    }

    /// A leaf whose only save is of the link register, which the allocator picked although a
    /// scratch register was free throughout.
    fn link_register_spill(&self, caller: &Caller, summary: &Summary) -> Option<Fault> {
        let (machine, function) = (&self.callees.machine, caller.function);
        let (tables, link) = (machine.tables, machine.link);
        let is_call = |instr: &Instr| {
            tables.desc(instr.opcode).is_call() && !tables.desc(instr.opcode).is_return()
        };
        let saved: Vec<PhysReg> = function.frame.saved_registers().collect();
        // A frame record, or a push that serves other registers too, would be there anyway.
        let is_padding = |reg: PhysReg| {
            !function.instrs().any(|instr| {
                !instr.frame_destroy
                    && !tables.desc(instr.opcode).is_return()
                    && instr.defs().any(|def| tables.overlaps(def.reg, reg))
            })
        };
        if !saved.contains(&link)
            || saved.iter().any(|&reg| reg != link && !is_padding(reg))
            || function.instrs().any(is_call)
        {
            return None;
        }
        let is_restore = |instr: &Instr| {
            instr.frame_destroy
                || summary
                    .exits
                    .iter()
                    .flat_map(|exit| &exit.restores)
                    .any(|restore| std::ptr::eq(summary.instr(restore.site), instr))
        };
        let mut writes = Vec::new();
        for instr in function
            .instrs()
            .filter(|instr| !machine.is_annotation(instr) && !is_restore(instr))
        {
            for (index, operand) in instr.operands.iter().enumerate() {
                match operand
                    .as_reg()
                    .filter(|operand| operand.flags.def && tables.overlaps(operand.reg, link))
                {
                    Some(def) if def.flags.renamable => writes.push((
                        instr,
                        tables
                            .desc(instr.opcode)
                            .operands
                            .get(index)?
                            .class(machine.target.triple.is_64_bit())?,
                    )),
                    Some(_) => return None,
                    None => {}
                }
            }
        }
        let mut taken = machine.units_written(
            function
                .instrs()
                .flat_map(Instr::regs)
                .map(|operand| operand.reg),
        );
        taken.union_with(&caller.convention_of(caller.ir));
        taken.union_with(&caller.reserved.by_user);
        let fits = |reg: PhysReg| {
            writes.iter().all(|&(_, class)| {
                tables
                    .class(class)
                    .members
                    .iter()
                    .any(|member| tables.overlaps(member, reg))
            })
        };
        let scratch = machine
            .roles
            .scratch
            .iter()
            .filter_map(|name| tables.reg(name));
        let free = scratch
            .filter(|&reg| !machine.touches(reg, &taken))
            .find(|&reg| fits(reg))?;
        let &(first, _) = writes.first()?;
        let message = format!(
            "this leaf spills {} only because {} was allocated to it, while {} is never used",
            machine.name(link),
            quote(first, machine.target),
            machine.name(free),
        );
        Some(Fault {
            rule: Rule::LinkRegisterSpill,
            registers: vec![link],
            line: first.line,
            cause: String::new(),
            message,
        })
    }

    /// A collected mask that clobbers what the callee goes to the trouble of saving and restoring.
    fn kept_but_clobbered(&self, caller: &Caller, instr: &Instr) -> Option<Fault> {
        let machine = &self.callees.machine;
        let Some(MaskOperand::Custom(mask)) = instr.masks().next() else {
            return None;
        };
        let index = self
            .callees
            .body(instr)
            .filter(|_| caller.cause_of_call(instr) == "ipra")?;
        let (callee, summary) = (&self.module.functions[index], self.summary(index)?);
        let ir = self.module.ir_function(callee);
        if summary.obstacle.is_some()
            || summary.exits.is_empty()
            || caller.replaceable(ir).is_some()
        {
            return None;
        }
        let mut kept = summary.units(|fate| fate == Fate::Kept);
        kept.union_with(&machine.units_of([machine.stack_pointer]));
        // Arguments, results and a thunk's scratch are clobbered around the call, not in the callee.
        let around = machine.reads(instr).chain(
            summary
                .exits
                .iter()
                .flat_map(|exit| machine.reads(exit.instr)),
        );
        kept.difference_with(
            &machine.units_of(
                around.filter(|&reg| reg != machine.link && reg != machine.stack_pointer),
            ),
        );
        kept.difference_with(&machine.thunk_scratch);
        let mut regs: Vec<PhysReg> = callee
            .frame
            .saved_registers()
            .filter(|&reg| mask.clobbers(reg) && machine.lies_within(reg, &kept))
            .collect();
        regs.sort_unstable();
        let message = format!(
            "the mask of {} clobbers {}, which @{} saves and restores",
            quote(instr, machine.target),
            machine.names(&regs),
            callee.name,
        );
        (!regs.is_empty()).then(|| Fault {
            rule: Rule::KeptButClobbered,
            registers: regs,
            line: instr.line,
            cause: String::new(),
            message,
        })
    }
}
