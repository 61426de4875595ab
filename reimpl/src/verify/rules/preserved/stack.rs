//! The stack: its pointers, its objects, its red zone, and the return address.

use super::Judge;
use crate::verify::effect::{Mark, Pops};
use crate::verify::fault::{Rule, quote};
use crate::verify::frame::{Base, Drift, ExitPoint, Value};

impl Judge<'_, '_> {
    pub fn frame_pointer(&mut self) {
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

    /// Returns whether the stack pointer is known to be right.
    pub fn stack_pointer(&mut self, exit: &ExitPoint) -> bool {
        let (machine, own) = (self.machine, self.caller.own_pops);
        let leaving = || quote(exit.instr, machine.target);
        let name = || machine.name(machine.stack_pointer);
        let message = match (exit.stack.height(machine), self.summary.drift(exit.stack)) {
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
        if let Some(site) = self.summary.unsigned {
            let message = format!(
                "{} authenticates a return address that was not signed with its key",
                self.quote(site)
            );
            return self.report(Rule::ReturnAddress, vec![machine.link], site, message);
        }
        for &(reg, mark, site) in &exit.marks {
            let (rule, what) = match mark {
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
