//! The ways into an outlined function and out of it. It is a piece of its caller, so they are no events.

use super::Lifter;
use crate::mir::Instr;
use crate::verify::semantics::step::{Note, Step};
use crate::verify::semantics::term::{Op, Term};

impl Lifter<'_> {
    /// For a call that is to come back to `resume`, or else for a jump.
    pub fn enter_outlined(self, resume: Option<Term>) -> Step {
        let (machine, bytes) = (self.scope.machine, self.scope.machine.word);
        // The jump itself may need a scratch register.
        let mut writes = Lifter::new(self.scope, self.instr, &[]).lift().writes;
        writes.retain(|write| self.is_undefined(write.1));
        self.out.borrow_mut().step.writes = writes;
        // So may a thunk that the linker puts in between.
        for name in machine.roles.thunk_scratch {
            self.set_named(name, self.undefined(self.word()));
        }
        match resume {
            Some(address) if machine.roles.call_pushes_return_address => {
                let top = self.offset(self.register(machine.stack_pointer), -bytes);
                self.store(top, address);
                self.set_register(machine.stack_pointer, top);
            }
            Some(address) => {
                let named = self.instr.defs().find(|def| !def.flags.implicit);
                self.set_register(named.map_or(machine.link, |def| def.reg), address);
            }
            None => {}
        }
        self.out.into_inner().step
    }

    /// For a return, or a tail call whose callee is to return in its stead. Gives what it does on the
    /// way, and where it goes.
    pub fn leave_outlined(self) -> (Step, Term) {
        let (machine, terms) = (self.scope.machine, self.scope.terms);
        let mut own = Lifter::new(self.scope, self.instr, self.addresses).lift();
        let stated = own.notes.iter().find_map(|note| match *note {
            Note::ReturnsTo(address) => Some(address),
            _ => None,
        });
        if let Some(destination) = stated {
            let is_outcome = |it: Term| matches!(terms.op(terms.unsliced(it).0), Op::Outcome(_));
            (own.writes).retain(|write| !terms.parts(write.1).any(|part| is_outcome(part.1)));
            (own.event, own.keeps) = (None, None);
            return (own, destination);
        }
        let destination = match machine.roles.call_pushes_return_address {
            true => {
                let top = self.register(machine.stack_pointer);
                if (own.notes.iter()).any(|it| matches!(it, Note::Releases(1..))) {
                    self.cannot_follow("pops more than its return address");
                }
                self.set_register(machine.stack_pointer, self.offset(top, machine.word));
                self.load(top, self.word())
            }
            false => self.register(machine.link),
        };
        (self.out.into_inner().step, destination)
    }

    /// Whether the instruction is a return that its opcode does not show to be one.
    pub fn jumps_back(self) -> bool {
        let is_return = |note: &Note| matches!(note, Note::ReturnsTo(_));
        !self.desc().is_return() && self.lift().notes.iter().any(is_return)
    }
}

/// The place of the operand that names a call's callee.
pub fn callee_operand(call: &Instr) -> Option<usize> {
    call.operands.iter().position(|it| match it.reg_flags() {
        Some(flags) => {
            let is_absent = it.as_reg().is_some_and(|it| it.reg.0 == 0);
            !flags.def && !flags.implicit && !is_absent
        }
        None => it.as_symbol().is_some(),
    })
}
