//! The registers at the exits: those that are promised, and those that carry values out.

use super::Judge;
use crate::mir::RegOperand;
use crate::mir::ir::CallConv;
use crate::reg::PhysReg;
use crate::verify::fault::{Rule, quote};
use crate::verify::frame::{ExitPoint, Fate, Loss, Restore};
use crate::verify::program::Stage;
use crate::verify::semantics::UnitSet;

impl Judge<'_, '_> {
    /// Whether the exit was meant to carry something other than the register's entry value. Later
    /// passes delete a copy that the restore makes dead, so the write itself may be gone.
    fn is_harmful(&self, restore: &Restore) -> bool {
        let (machine, function) = (self.machine, self.caller.function);
        let is_it = |operand: &RegOperand| machine.tables.overlaps(operand.reg, restore.reg);
        let is_argument = function
            .live_ins
            .iter()
            .any(|&reg| machine.tables.overlaps(reg, restore.reg));
        let entry_value_is_junk = self.program.stage == Stage::Final
            && !is_argument
            && !machine.is_left_undefined(restore.reg, function);
        entry_value_is_junk
            || restore.replaced.is_some_and(|write| {
                let between = self
                    .summary
                    .instrs
                    .get(write as usize + 1..restore.site as usize)
                    .unwrap_or_default();
                self.summary
                    .instr(write)
                    .defs()
                    .any(|def| is_it(def) && !def.flags.dead)
                    && !between
                        .iter()
                        .flat_map(|instr| instr.uses())
                        .any(|read| is_it(read) && read.flags.killed)
            })
    }

    pub fn outgoing_values(&mut self, exit: &ExitPoint) {
        let machine = self.machine;
        // Saves made by copying end as operands of the return, to keep them alive.
        if self.caller.ir.convention == CallConv::CXX_FAST_TLS {
            return;
        }
        let carried = machine.units_of(machine.carried_by(exit.instr));
        let harmful: Vec<&Restore> = (exit.restores.iter())
            .filter(|restore| machine.touches(restore.reg, &carried) && self.is_harmful(restore))
            .collect();
        let Some(restore) = harmful.first() else {
            return;
        };
        let (rule, what) = match machine.tables.desc(exit.instr.opcode).is_call() {
            true => (Rule::ArgumentOverwritten, "an operand"),
            false => (Rule::ResultOverwritten, "the result"),
        };
        let mut saved = self.caller.function.frame.saved_registers();
        let value = match saved.any(|reg| machine.tables.overlaps(reg, restore.reg)) {
            true => "its entry value",
            false => "an address on the stack",
        };
        let message = format!(
            "{} carries {what} of {}, but {} first restores {value} over it",
            machine.name(restore.reg),
            quote(exit.instr, machine.target),
            self.quote(restore.site),
        );
        let regs = harmful.iter().map(|restore| restore.reg).collect();
        self.report(rule, regs, restore.site, message);
    }

    pub fn promised_registers(&mut self, mut promise: UnitSet) {
        let (machine, summary) = (self.machine, self.summary);
        let results = self.program.results(self.caller, summary);
        promise.difference_with(&machine.units_written(results.iter()));
        let mut changed = summary.units(|fate| fate != Fate::Kept);
        changed.intersect_with(&promise);
        let losses = machine
            .registers(&changed, &promise)
            .into_iter()
            .flat_map(|reg| {
                let worst = summary.loss_of(reg, &changed, machine);
                let losses = worst.into_iter().chain(summary.rival_loss_of(reg, machine));
                losses.map(move |loss| (reg, loss))
            });
        let (untracked, lost): (Vec<_>, Vec<_>) =
            losses.partition(|(_, loss)| matches!(loss.fate, Fate::Untracked(_)));
        if let Some((reg, site)) = untracked
            .first()
            .and_then(|(reg, loss)| Some((*reg, loss.fate.site()?)))
        {
            self.obstacle = Some(format!(
                "what {} loads into {} cannot be followed",
                self.quote(site),
                machine.name(reg)
            ));
        }
        let rule_of = |loss: &Loss| match loss.fate {
            Fate::Replaced(_) => Rule::ReplaceableCallee,
            Fate::Thunk(_) => Rule::LinkerThunk,
            _ if loss.by_tail_callee => Rule::TailCallClobbers,
            _ => Rule::CalleeSaved,
        };
        for rule in [
            Rule::CalleeSaved,
            Rule::TailCallClobbers,
            Rule::ReplaceableCallee,
            Rule::LinkerThunk,
        ] {
            let group: Vec<_> = lost
                .iter()
                .filter(|(_, loss)| rule_of(loss) == rule)
                .collect();
            let Some((first, loss, site)) = group
                .first()
                .and_then(|(reg, loss)| Some((*reg, loss, loss.fate.site()?)))
            else {
                continue;
            };
            let mut regs: Vec<PhysReg> = group.iter().map(|(reg, _)| *reg).collect();
            regs.dedup();
            let leaving = quote(summary.exits[loss.exit as usize].instr, machine.target);
            let promised = format!(
                "{} promises to preserve {}",
                self.caller.convention_name(self.caller.ir),
                machine.names(&regs)
            );
            let message = match rule {
                Rule::ReplaceableCallee => format!(
                    "{promised}, and leaves that to the callee of {}, whose body may be replaced by one that uses any register that its convention allows",
                    self.quote(site)
                ),
                Rule::LinkerThunk => format!(
                    "{promised}, but the linker may send {} into the other section through a thunk that uses the register",
                    self.quote(site)
                ),
                Rule::TailCallClobbers => {
                    format!("{promised}, which the target of the tail call {leaving} need not keep")
                }
                _ if self.caller.is_lost_to_unwinder(summary.instr(site), first) => format!(
                    "{promised}, but the unwinder does not restore {} when {} throws, and its entry value is not back at {leaving}",
                    machine.name(first),
                    self.quote(site)
                ),
                _ => format!(
                    "{promised}, but {} overwrites {} and its entry value is not back at {leaving}",
                    self.quote(site),
                    machine.name(first)
                ),
            };
            self.report(rule, regs, site, message);
        }
    }
}
