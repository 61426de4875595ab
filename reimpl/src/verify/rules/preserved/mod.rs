//! Does each exit keep the return address, the stack pointer, the promised registers and the results?

mod funclets;
mod registers;
mod reserved;
mod stack;

use crate::reg::PhysReg;
use crate::verify::calls::Caller;
use crate::verify::fault::{Fault, Judgement, Rule, quote};
use crate::verify::frame::{Site, Summary};
use crate::verify::program::Program;
use crate::verify::semantics::Machine;

impl Program<'_> {
    /// Judges the function at `index` in the module.
    pub fn preserved(&self, index: usize) -> Judgement {
        let caller = self.caller(index);
        let is_bound = self.has_prologue(caller.function) && !caller.ir.attributes.has("naked");
        let Some(summary) = self.summary(index).filter(|_| is_bound) else {
            return Judgement::NoBearing;
        };
        if let Some(reason) = &summary.obstacle {
            return Judgement::Unproved(reason.clone());
        }
        let mut judge = Judge {
            program: self,
            caller: &caller,
            machine: &self.callees.machine,
            summary,
            faults: Vec::new(),
            obstacle: None,
        };
        judge.frame_pointer(false);
        // To return from a `noreturn` function is undefined, so it need not save anything.
        // Whatever goes wrong after the frame is lost follows from that.
        if !caller.ir.attributes.has("noreturn") && judge.faults.is_empty() {
            for exit in &summary.exits {
                if judge.stack_pointer(exit) {
                    judge.return_address(exit);
                }
                judge.marks(exit);
                judge.outgoing_values(exit);
            }
            judge.fixed_registers();
            if !self.answers_only_to_masks(caller.function) {
                judge.promised_registers(self.promise(&caller));
            }
        }
        judge.funclets();
        judge.stale_fixed_register();
        if !self.answers_only_to_masks(caller.function) {
            judge.frame_chain();
        }
        if judge.faults.is_empty() {
            judge.frame_pointer(true);
        }
        // An access that hits a save, or goes by a wrong stack pointer, has been reported by now.
        let may_follow_from_access = |fault: &Fault| {
            use Rule::{CalleeSaved, FramePointer, ReturnAddress, StackPointer};
            [CalleeSaved, FramePointer, ReturnAddress, StackPointer].contains(&fault.rule)
        };
        if !judge.faults.iter().any(may_follow_from_access) {
            judge.stack_objects();
            judge.red_zone();
            judge.alignment();
        }
        Judgement::of(judge.faults, judge.obstacle)
    }
}

struct Judge<'j, 'a> {
    program: &'j Program<'a>,
    caller: &'j Caller<'j, 'a>,
    machine: &'j Machine<'a>,
    summary: &'j Summary<'a>,
    faults: Vec<Fault>,
    obstacle: Option<String>,
}

impl Judge<'_, '_> {
    fn quote(&self, site: Site) -> String {
        quote(self.summary.instr(site), self.machine.target)
    }

    fn report(&mut self, rule: Rule, registers: Vec<PhysReg>, site: Site, message: String) {
        let dropped = self.caller.dropped_clobbers.of(self.summary.instr(site));
        let is_dropped = |&reg: &PhysReg| self.machine.tables.overlaps(reg, registers[0]);
        let cause = match rule {
            _ if dropped.iter().any(is_dropped) => "dropped-clobber".to_owned(),
            Rule::ReservedRestored => String::new(),
            Rule::FrameChain if self.is_named_clobber(registers[0], site) => "assembly".to_owned(),
            Rule::FrameChain => (self.caller.signature().frame_pointer_policy())
                .unwrap_or_default()
                .to_owned(),
            Rule::ReturnAddress => self.program.binding_name(self.caller),
            Rule::FramePointer if !self.machine.is_call(self.summary.instr(site)) => {
                "assembly".to_owned()
            }
            Rule::FramePointer => self.caller.cause_of_call(self.summary.instr(site)),
            Rule::LinkerThunk => "section".to_owned(),
            Rule::ReplaceableCallee => {
                let callee = self.caller.callee(self.summary.instr(site));
                callee
                    .and_then(|callee| self.caller.replaceable(callee))
                    .unwrap_or_default()
                    .to_owned()
            }
            _ => self.caller.convention_cause(self.caller.ir),
        };
        let cause = match (rule, self.machine.bank(registers[0])) {
            (Rule::CalleeSaved, Some(bank)) => format!("{cause}/{bank}"),
            _ => cause,
        };
        self.faults.push(Fault {
            rule,
            registers,
            line: self.summary.instr(site).line,
            cause,
            message,
        });
    }
}
