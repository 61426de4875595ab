//! Puts the code of an outlined function in the place of each call to it.

use super::blocks::{BlockBuilder, Located};
use super::{Control, Label, NodeId};
use crate::mir::{Instr, Operand};
use crate::verify::calls::MOST_NESTED_BODIES;
use crate::verify::semantics::{Cell, Lifter, Scope, Step, Term, callee_operand};

/// What the returns of some outlined code lead to.
#[derive(Clone, Copy, Default)]
pub struct Return {
    /// The return address that they need, and where the code then goes on. `None` if they are exits.
    resume: Option<(Term, NodeId)>,
    /// Its last call may unwind to the block's landing pad.
    unwinds: bool,
    depth: u32,
}

impl<'v> BlockBuilder<'_, 'v> {
    /// Whether an instruction calls a function, by itself or in the outlined code that it leads to.
    pub(super) fn calls(&self, instr: &Instr, depth: u32) -> bool {
        let (scope, machine) = (self.scope(), self.scope().machine);
        match scope
            .outlined_body(instr)
            .filter(|_| depth < MOST_NESTED_BODIES)
        {
            Some(body) => body.iter().any(|it| self.calls(it, depth + 1)),
            None => machine.is_call(instr) && !Lifter::new(scope, instr, &[]).jumps_back(),
        }
    }

    pub(super) fn inline(
        &mut self,
        call: Located<'v>,
        body: &'v [Instr],
        next: Control,
        unwinds: bool,
    ) -> Control {
        let way = Return {
            unwinds,
            ..Return::default()
        };
        self.enter(call, body, next, way)
    }

    fn enter(
        &mut self,
        call: Located<'v>,
        body: &'v [Instr],
        next: Control,
        outer: Return,
    ) -> Control {
        let (scope, machine, terms) = (self.scope(), self.scope().machine, self.scope().terms);
        terms.budget().spend(body.len());
        let is_predicated = machine.isa.predicate(call.instr, machine.tables).is_some();
        if outer.depth == MOST_NESTED_BODIES || terms.budget().is_spent() || is_predicated {
            return Control::Stuck("calls outlined code in a way that is not followed");
        }
        let lifter = Lifter::new(scope, call.instr, call.known);
        let address = (!lifter.desc().is_return())
            .then(|| lifter.symbol(&format!("the end of line {}", call.instr.line)));
        let mut way = Return {
            resume: match address {
                Some(address) => Some((address, self.push_control(next))),
                None => outer.resume,
            },
            depth: outer.depth + 1,
            ..outer
        };
        let mut control = Control::Stuck("leads to code that runs past the end of its function");
        let mut after = call.after;
        for instr in body.iter().rev() {
            if self.is_skipped(instr) {
                continue;
            }
            let (known, top) = self.addresses.inside(self.index, call.place, instr);
            let located = Located {
                instr,
                known,
                top,
                after,
                ..call
            };
            let unwinds = way.unwinds && self.calls(instr, 0);
            way.unwinds &= !unwinds;
            control = self.inner(located, control, Return { unwinds, ..way });
            after = top.or(after);
        }
        let step = lifter.enter_outlined(address);
        self.link(Located { after, ..call }, step, control)
    }

    fn inner(&mut self, at: Located<'v>, mut next: Control, way: Return) -> Control {
        let scope = self.scope();
        if let Some(body) = scope.outlined_body(at.instr) {
            return self.enter(at, body, next, way);
        }
        let lifter = || Lifter::new(scope, at.instr, at.known);
        let desc = lifter().desc();
        let leaves = desc.is_return() || lifter().jumps_back();
        let Some((address, resume)) = way.resume.filter(|_| leaves) else {
            if way.unwinds {
                next = self.unwinding(next, at.place);
            }
            return self.instruction(at, next);
        };
        // From here on, nothing is an exit of the function.
        let mut control = Control::Goto(resume);
        if desc.is_return() && desc.is_call() {
            if way.unwinds {
                control = self.unwinding(control, at.place);
            }
            control = self.call_in_place_of(at, control);
        }
        let (mut step, destination) = lifter().leave_outlined();
        if let Some(reason) = step.obstacle {
            return Control::Stuck(reason);
        }
        let (terms, returns) = (scope.terms, self.push_control(control));
        step.writes
            .push((Cell::Test, terms.equal(destination, address)));
        let elsewhere = Control::Stuck("does not return to where its function was called");
        let legs = vec![
            (Label::Test(true), returns),
            (
                Label::Test(false),
                self.push_node(at, Step::default(), elsewhere),
            ),
        ];
        let fork = self.push_implied_fork(at, legs);
        Control::Goto(self.push_node(at, step, Control::Goto(fork)))
    }

    /// The outliner turns a call at the end into a jump, which lists no arguments, results or mask.
    fn call_in_place_of(&mut self, jump: Located<'v>, next: Control) -> Control {
        let (scope, machine) = (self.scope(), self.scope().machine);
        let Some(call) = like_call(scope, jump.instr) else {
            return Control::Stuck("calls a function that the earlier version does not call");
        };
        // The callee takes the return address that is on the stack for its own.
        let pushed = machine.word * i64::from(machine.roles.call_pushes_return_address);
        let popped = |&(reg, address): &(_, Term)| match reg == machine.stack_cell() {
            true => (reg, scope.terms.offset(address, pushed)),
            false => (reg, address),
        };
        let known = Vec::from_iter(jump.known.iter().map(popped));
        let step = Lifter::new(scope, &call, &known).lift();
        let top = jump.top.map(|(area, top)| (area, top.wrapping_add(pushed)));
        let at = Located { top, ..jump };
        let next = self.push_control(next);
        Control::Goto(self.push_node(at, step, Control::Goto(next)))
    }
}

/// A call to where a jump goes, with the registers of all of the earlier version's calls to there.
fn like_call(scope: &Scope, jump: &Instr) -> Option<Instr> {
    let (machine, callee) = (scope.machine, &jump.operands[callee_operand(jump)?]);
    let is_alike = |call: &&Instr| {
        let other = callee_operand(call).map(|it| call.operands[it].as_symbol());
        machine.is_call(call)
            && machine.isa.is_plain_call(machine.opcode(call))
            && other == Some(callee.as_symbol())
    };
    let mut calls = scope.first_function.instrs().filter(is_alike);
    let mut call = calls.next()?.clone();
    let place = callee_operand(&call)?;
    call.operands[place] = callee.clone();
    for operand in calls.flat_map(|it| &it.operands) {
        let is_new = |new: &Operand| {
            let key = |it: &Operand| it.as_reg().map(|it| (it.reg, it.flags.def));
            new.is_implicit() && !call.operands.iter().any(|old| key(old) == key(new))
        };
        call.operands
            .extend(Some(operand).filter(|it| is_new(it)).cloned());
    }
    Some(call)
}
