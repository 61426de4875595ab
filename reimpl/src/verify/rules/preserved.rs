//! Does each exit keep the return address, the stack pointer, the promised registers and the results?

use crate::mir::RegOperand;
use crate::mir::ir::CallConv;
use crate::reg::PhysReg;
use crate::target::Arch;
use crate::verify::calls::Caller;
use crate::verify::fault::{Fault, Judgement, Rule, quote};
use crate::verify::frame::{Base, ExitPoint, Fate, Loss, Restore, Site, Summary, Value};
use crate::verify::machine::{Machine, UnitSet};
use crate::verify::popping::pops_arguments;
use crate::verify::program::{Program, Stage};

impl Program<'_> {
    /// Judges the function at `index` in the module.
    pub fn preserved(&self, index: usize) -> Judgement {
        let caller = self.caller(index);
        let is_bound = self.has_prologue(caller.function) && !caller.ir.attributes.has("naked");
        let Some(summary) = self.summary(index).filter(|_| is_bound) else {
            return Judgement::NoBearing;
        };
        if let Some(reason) = &summary.obstacle {
            return Judgement::Unsupported(reason.clone());
        }
        let mut judge = Judge {
            caller: &caller,
            machine: &self.machine,
            summary,
            faults: Vec::new(),
            obstacle: None,
        };
        judge.frame_pointer();
        // To return from a `noreturn` function is undefined, so it need not save anything.
        // Whatever goes wrong after the frame is lost follows from that.
        if !caller.ir.attributes.has("noreturn") && judge.faults.is_empty() {
            for exit in &summary.exits {
                judge.stack_and_return_address(exit);
                judge.outgoing_values(exit);
            }
            if !self.answers_only_to_masks(caller.function) {
                judge.promised_registers(self.promise(&caller));
            }
        }
        Judgement::of(judge.faults, judge.obstacle)
    }
}

struct Judge<'j, 'a> {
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
        let cause = match rule {
            Rule::ReturnAddress => self.caller.program.binding_name(self.caller),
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

    fn frame_pointer(&mut self) {
        let Some(stale) = &self.summary.stale_frame else {
            return;
        };
        let message = format!(
            "{} holds the frame's address, the mask of {} clobbers it and nothing saves it, yet {} then uses it",
            self.machine.name(stale.reg),
            self.quote(stale.call),
            self.quote(stale.reader),
        );
        self.report(Rule::FramePointer, vec![stale.reg], stale.call, message);
    }

    fn stack_and_return_address(&mut self, exit: &ExitPoint) {
        let (machine, ir) = (self.machine, self.caller.ir);
        let leaving = quote(exit.instr, machine.target);
        let is_handler = ir.convention == CallConv::X86_INTR || ir.attributes.has("interrupt");
        let pops = is_handler || pops_arguments(ir.convention, machine.target);
        let Value::At(Base::Entry(_), offset) = exit.stack else {
            self.obstacle = Some(format!("the stack pointer cannot be followed to {leaving}"));
            return;
        };
        let returns_home = exit.destination == Value::entry(machine.link);
        if offset != 0 && !pops && !(returns_home && machine.target.triple.arch == Arch::X86) {
            let message = format!(
                "at {leaving}, {} is {offset:+} bytes from its entry value",
                machine.name(machine.stack_pointer)
            );
            return self.report(
                Rule::StackPointer,
                vec![machine.stack_pointer],
                exit.site,
                message,
            );
        }
        match (
            exit.destination,
            exit.link_lost
                .filter(|_| machine.target.triple.arch != Arch::X86),
        ) {
            _ if returns_home || ir.convention == CallConv::X86_INTR => {}
            (Value::Untracked, _) => {
                self.obstacle = Some(format!(
                    "the return address cannot be followed to {leaving}"
                ))
            }
            (_, Some(site)) => {
                let link = machine.name(machine.link);
                let message = format!(
                    "{} overwrites the return address in {link}, and it is not restored before {leaving}",
                    self.quote(site)
                );
                self.report(Rule::ReturnAddress, vec![machine.link], site, message);
            }
            (_, None) => {
                let message =
                    format!("{leaving} does not go back to the return address that came in");
                self.report(Rule::ReturnAddress, vec![machine.link], exit.site, message);
            }
        }
    }

    /// Whether the exit was meant to carry something other than the register's entry value. Later
    /// passes delete a copy that the restore makes dead, so the write itself may be gone.
    fn is_harmful(&self, restore: &Restore) -> bool {
        let (machine, function) = (self.machine, self.caller.function);
        let is_it = |operand: &RegOperand| machine.tables.overlaps(operand.reg, restore.reg);
        let is_argument = function
            .live_ins
            .iter()
            .any(|&reg| machine.tables.overlaps(reg, restore.reg));
        let entry_value_is_junk = self.caller.program.stage == Stage::Final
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

    fn outgoing_values(&mut self, exit: &ExitPoint) {
        let machine = self.machine;
        // Saves made by copying end as operands of the return, to keep them alive.
        if self.caller.ir.convention == CallConv::CXX_FAST_TLS {
            return;
        }
        let carried = machine.units_of(machine.carried_by(exit.instr));
        let Some(restore) = exit
            .restores
            .iter()
            .find(|restore| machine.touches(restore.reg, &carried) && self.is_harmful(restore))
        else {
            return;
        };
        let (rule, what) = match machine.tables.desc(exit.instr.opcode).is_call() {
            true => (Rule::ArgumentOverwritten, "an operand"),
            false => (Rule::ResultOverwritten, "the result"),
        };
        let message = format!(
            "{} carries {what} of {}, but {} first restores its entry value over it",
            machine.name(restore.reg),
            quote(exit.instr, machine.target),
            self.quote(restore.site),
        );
        self.report(rule, vec![restore.reg], restore.site, message);
    }

    fn promised_registers(&mut self, mut promise: UnitSet) {
        let (machine, summary) = (self.machine, self.summary);
        let results = self.caller.program.results(self.caller, summary);
        promise.difference_with(&machine.units_written(results.iter()));
        let mut changed = summary.units(|fate| fate != Fate::Kept);
        changed.intersect_with(&promise);
        let losses = machine
            .registers(&changed, &promise)
            .into_iter()
            .filter_map(|reg| Some((reg, summary.loss_of(reg, &changed, machine)?)));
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
            let regs: Vec<PhysReg> = group.iter().map(|(reg, _)| *reg).collect();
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
