//! The stack: its pointers, its objects, its red zone, and the return address.

use super::Judge;
use crate::verify::fault::{Rule, quote};
use crate::verify::frame::{Base, Drift, ExitPoint, FailedCheck, Skew, Value};
use crate::verify::semantics::{Kind, Mark, Pops};

impl Judge<'_, '_> {
    /// Reports a frame or base pointer that is lost to inline assembly, or else one that is lost to a call.
    pub fn frame_pointer(&mut self, to_assembly: bool) {
        let is_assembly = |site| self.machine.kind(self.summary.instr(site)) == Kind::InlineAsm;
        let stale = self.summary.stale_frame.as_ref();
        let Some(stale) = stale.filter(|it| is_assembly(it.writer) == to_assembly) else {
            return;
        };
        let message = format!(
            "{} holds the frame's address, {}{} clobbers it and nothing saves it, yet {} then uses it",
            self.machine.name(stale.reg),
            if to_assembly { "" } else { "the mask of " },
            self.quote(stale.writer),
            self.quote(stale.reader),
        );
        self.report(Rule::FramePointer, vec![stale.reg], stale.writer, message);
    }

    pub fn stack_objects(&mut self) {
        let Some((site, height)) = self.summary.stray else {
            return;
        };
        let stack_pointer = self.machine.stack_pointer;
        let message = format!(
            "{} goes {height:+} bytes from where {} was on entry, outside the stack object that its memory operand names",
            self.quote(site),
            self.machine.name(stack_pointer),
        );
        self.report(Rule::StackObject, vec![stack_pointer], site, message);
    }

    pub fn red_zone(&mut self) {
        let Some((site, value)) = self.summary.exposed_load else {
            return;
        };
        let reg = match value {
            Value::At(Base::Entry(reg), 0) => reg,
            _ => self.machine.stack_pointer,
        };
        let limit = match self.caller.red_zone {
            0 => String::new(),
            bytes => format!(" and its red zone of {bytes} bytes"),
        };
        let message = format!(
            "{} reloads a value that has lain below the stack pointer{limit}, where a signal handler may overwrite it",
            self.quote(site),
        );
        self.report(Rule::BelowStack, vec![reg], site, message);
    }

    pub fn alignment(&mut self) {
        let stack_pointer = self.machine.stack_pointer;
        for found in &self.summary.misaligned {
            let (asked, place) = (found.asked, self.quote(found.site));
            let (rule, demand) = match &found.object {
                Some(object) => (
                    Rule::ObjectAlignment,
                    format!("{object} asks for an alignment of {asked} bytes"),
                ),
                None => (
                    Rule::StackAlignment,
                    format!("a callee counts on a stack that is aligned to {asked} bytes"),
                ),
            };
            let subject = match (&found.object, found.site) {
                (Some(_), 0) => "its address".to_owned(),
                (Some(_), _) => format!("at {place} its address"),
                (None, _) => format!("at {place} {}", self.machine.name(stack_pointer)),
            };
            let truth = match found.skew {
                Skew::Past(bytes, multiple) => {
                    format!("is {bytes} bytes past a multiple of {multiple}")
                }
                Skew::Only(multiple) => format!("need only be a multiple of {multiple}"),
                Skew::Unfollowed => {
                    self.obstacle
                        .get_or_insert(format!("{demand}, and {subject} cannot be followed"));
                    continue;
                }
            };
            self.report(
                rule,
                vec![stack_pointer],
                found.site,
                format!("{demand}, but {subject} {truth}"),
            );
            if rule == Rule::StackAlignment
                && asked > self.caller.stack_alignment.at_calls
                && let Some(fault) = self.faults.last_mut()
            {
                fault.cause = "byval".to_owned();
            }
        }
    }

    /// Returns whether the return address is still to be judged, as it is with the right stack pointer.
    pub fn stack_pointer(&mut self, exit: &ExitPoint) -> bool {
        let (machine, allowed) = (self.machine, self.caller.own_pops);
        // Where the types leave a choice, a tail call has to agree with the returns.
        let popped = self
            .summary
            .popped(machine)
            .filter(|&bytes| allowed.allows(bytes));
        let own = popped.map_or(allowed, Pops::exactly);
        let leaving = || quote(exit.instr, machine.target);
        let name = || machine.name(machine.stack_pointer);
        // A tail call of a function that pops moves the return address, and to lose that says more.
        let misses_return_address = machine.roles.call_pushes_return_address
            && machine.is_call(exit.instr)
            && own != Pops::NOTHING
            && ![Value::entry(machine.link), Value::Untracked].contains(&exit.destination);
        let message = match (exit.stack.height(machine), self.summary.drift(exit.stack)) {
            (Some(_), _) if misses_return_address => return true,
            (Some(height), _) if height != 0 && self.caller.pops_alike(exit.instr) => format!(
                "the target of {} has the function's own arguments, but {} is {height:+} bytes from its entry value",
                leaving(),
                name()
            ),
            (Some(height), _) if exit.allows(height, own) => return true,
            (Some(height), _) if (own, exit.releases) == (Pops::NOTHING, Pops::NOTHING) => {
                format!(
                    "at {}, {} is {height:+} bytes from its entry value",
                    leaving(),
                    name()
                )
            }
            (Some(height), _) => format!(
                "at {}, {} is {height:+} bytes from its entry value and {} more are popped, but the convention has the function pop {own}",
                leaving(),
                name(),
                exit.releases,
            ),
            (None, Some(Drift::Dynamic(site))) => format!(
                "{} moves {} by an amount that is settled at run time, and it is not set back before {}",
                self.quote(site),
                name(),
                leaving(),
            ),
            (None, Some(Drift::Foreign(site))) => format!(
                "{} sets {} to a value that is no address in the frame, and it is not set back before {}",
                self.quote(site),
                name(),
                leaving(),
            ),
            (None, Some(Drift::Paths(block, gap))) => format!(
                "paths reach %bb.{} with values of {} that are {gap} bytes apart, and it is not set back before {}",
                self.caller.function.blocks[block].number,
                name(),
                leaving(),
            ),
            (None, None) => {
                self.obstacle = Some(format!(
                    "the stack pointer cannot be followed to {}",
                    leaving()
                ));
                return false;
            }
        };
        self.report(
            Rule::StackPointer,
            vec![machine.stack_pointer],
            exit.site,
            message,
        );
        false
    }

    pub fn return_address(&mut self, exit: &ExitPoint) {
        let machine = self.machine;
        if exit.destination == Value::entry(machine.link) {
            return;
        }
        let leaving = quote(exit.instr, machine.target);
        match (
            exit.destination,
            exit.link_lost
                .filter(|_| !machine.roles.call_pushes_return_address),
        ) {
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

    /// A pointer must leave without the signature or tag that the function gave it.
    pub fn marks(&mut self, exit: &ExitPoint) {
        let machine = self.machine;
        if let Some((site, failure)) = self.summary.failed_check {
            let what = match failure {
                FailedCheck::NotSigned => {
                    "authenticates a return address that was not signed with its key"
                }
                FailedCheck::OtherModifier => {
                    "checks the return address with another stack pointer than it was protected with"
                }
                FailedCheck::NoHash => {
                    "checks the return address against a place that does not hold its hash"
                }
                FailedCheck::NotPushed => "checks a value that is not on top of the shadow stack",
            };
            let message = format!("{} {what}", self.quote(site));
            return self.report(Rule::ReturnAddress, vec![machine.link], site, message);
        }
        for made in &exit.marks {
            let (reg, site) = (made.reg, made.site);
            let (rule, what) = match made.mark {
                Mark::Shadow => (Rule::ReturnAddress, "makes a shadow copy of"),
                Mark::Signature(_) => (Rule::ReturnAddress, "signs"),
                Mark::Tag => (Rule::CalleeSaved, "tags"),
            };
            let message = format!(
                "{} {what} {}, and that is not undone before {}",
                self.quote(site),
                machine.name(reg),
                self.quote(exit.site),
            );
            self.report(rule, vec![reg], site, message);
        }
    }
}
