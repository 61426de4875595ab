//! Runs straight-line code on a state: its predicates, calls, outlined bodies and exits.

use std::ops::Range;
use std::rc::Rc;

use super::FramePoint;
use super::lifted::Lifted;
use super::paths::Paths;
use super::stack::StackMove;
use super::state::FrameState;
use super::summary::ExitPoint;
use super::value::{Base, Fate, Site, Value};
use super::walk::FrameWalk;
use crate::mir::Instr;
use crate::verify::calls::{CallFacts, MOST_NESTED_BODIES};
use crate::verify::semantics::{Kind, Machine, Note, Pops, UnitSet};

/// The call that an outlined body runs for, and how many such bodies are to return first.
#[derive(Clone, Copy)]
pub struct Inlined {
    site: Site,
    returns: u32,
    depth: u32,
}

impl<'a> FrameWalk<'_, '_, 'a> {
    /// From a predicated instruction until the flags next change, the code is followed twice: with
    /// the condition true and with it false.
    pub fn sequence(
        &mut self,
        code: &[Lifted<'a>],
        range: Range<usize>,
        inlined: Option<Inlined>,
        state: FrameState,
    ) -> Option<FrameState> {
        let machine = self.machine;
        let mut paths = Paths {
            fork: None,
            states: [Some(state), None],
        };
        for index in range.filter(|&index| !machine.is_annotation(code[index].instr)) {
            let instr = code[index].instr;
            let desc = machine.tables.desc(instr.opcode);
            let place = inlined.unwrap_or(Inlined {
                site: index as Site,
                returns: 0,
                depth: 0,
            });
            let predicate = machine.isa.predicate(instr, machine.tables);
            let may_fall_through =
                predicate.is_none() && desc.is_return() && !desc.is_barrier() && place.returns == 0;
            for path in paths.under(predicate) {
                let Some(state) = path else { continue };
                match inlined {
                    _ if !self.is_replaying => {}
                    None => self.show(FramePoint::Before(place.site), state),
                    Some(_) => self.show_outlined(place.site, &code[index], state),
                }
                let untaken = may_fall_through.then(|| state.clone());
                if !self.instr(&code[index], place, state) {
                    *path = untaken;
                }
            }
            let changes_flags = |flags| desc.is_call() || instr.defs().any(|def| def.reg == flags);
            if paths.fork.is_some_and(|fork| changes_flags(fork.flags)) {
                paths.merge();
            }
        }
        paths.merge();
        paths.states[0].take()
    }

    /// Runs an instruction, and returns whether the code goes on after it.
    fn instr(&mut self, lifted: &Lifted<'a>, place: Inlined, state: &mut FrameState) -> bool {
        let (machine, site, instr) = (self.machine, place.site, lifted.instr);
        let desc = machine.tables.desc(instr.opcode);
        if self.is_replaying {
            self.note_stale_frame(lifted, site, state);
        }
        if let Some(body) = self
            .caller
            .outlined_body(instr)
            .filter(|_| place.depth < MOST_NESTED_BODIES)
        {
            return self.inline(lifted, body, place, state);
        }
        // A routine that takes something off the stack, as a profiler's may, has a convention of its own.
        if desc.is_call() && !desc.is_return() && lifted.new_stack(machine).is_none() {
            self.inspect_call(instr, site, state);
        }
        let changes = self.apply(lifted, site, state);
        let is_return = desc.is_return() || lifted.step.notes.contains(&Note::Leaves);
        if !is_return && (place.returns == 0 || changes.destination.is_none()) {
            let is_call = desc.is_call() || instr.masks().next().is_some();
            return !is_call || self.call(instr, place, state);
        }
        let destination = changes
            .destination
            .unwrap_or_else(|| return_address(state, machine));
        let is_tail_call = desc.is_call() && changes.destination.is_none();
        if is_tail_call && place.returns == 0 {
            self.inspect_call(instr, site, state);
        }
        let facts = is_tail_call.then(|| self.facts(instr));
        let (before, restores) = (state.fates.clone(), state.restores.clone());
        if let Some(facts) = &facts {
            self.clobber(facts, site, state);
        }
        if place.returns > 0 && destination == resume_address(place.returns) {
            // Outlined code has left by a tail call, whose target returns in its stead.
            if let Some(facts) = &facts {
                self.pop_arguments(facts.pops, place, state);
            }
            return true;
        }
        if self.is_replaying && machine.kind(instr) != Kind::UnwinderReturn && !self.is_guest() {
            let mut link = machine.units.of(machine.link).iter();
            let exit = ExitPoint {
                instr,
                site,
                destination,
                link_lost: link.find_map(|unit| before[unit.index()].site()),
                stack: state.stack,
                releases: facts.map_or(Pops::exactly(changes.released), |facts| facts.pops),
                restores,
                marks: state.marks.clone(),
            };
            self.summary.note_exit(exit, &before, &state.fates);
        }
        false
    }

    /// Outlined code works on its caller's frame and registers, so it is run in place.
    fn inline(
        &mut self,
        lifted: &Lifted<'a>,
        body: &'a [Instr],
        mut place: Inlined,
        state: &mut FrameState,
    ) -> bool {
        let (machine, call) = (self.machine, lifted.instr);
        let desc = machine.tables.desc(call.opcode);
        let code = &self.body.outlined[&body.as_ptr()];
        let lose = |reg, state: &mut FrameState| {
            state.set_fate(
                machine.units.written_by(reg),
                Fate::Lost(place.site),
                machine,
            )
        };
        let mut pushed = 0;
        if desc.is_return() {
            // The jump itself may need a scratch register.
            let unlisted = lifted.writes.iter().filter(|write| !write.is_listed);
            desc.implicit_defs
                .iter()
                .chain(unlisted.map(|write| &write.reg))
                .for_each(|&reg| lose(reg, state));
        } else if machine.roles.call_pushes_return_address {
            pushed = machine.word;
            state.stack = state.stack.plus(-pushed);
            state.store(
                state.stack,
                pushed,
                resume_address(place.returns + 1),
                machine,
            );
        } else {
            let named = call.defs().find(|def| !def.flags.implicit);
            let link = named.map_or(machine.link, |def| def.reg);
            lose(link, state);
            state.held.push((link, resume_address(place.returns + 1)));
        }
        place.returns += u32::from(!desc.is_return());
        place.depth += 1;
        let Some(after) = self.sequence(code, 0..body.len(), Some(place), state.clone()) else {
            return false;
        };
        *state = after;
        state.stack = state.stack.plus(pushed);
        true
    }

    fn facts(&mut self, instr: &'a Instr) -> Rc<CallFacts> {
        let facts = self.calls.entry(instr);
        Rc::clone(facts.or_insert_with(|| Rc::new(self.caller.facts(instr))))
    }

    /// Applies what the callee, or the mask on any other instruction, does. Returns whether it comes back.
    fn call(&mut self, instr: &'a Instr, place: Inlined, state: &mut FrameState) -> bool {
        let (facts, site) = (self.facts(instr), place.site);
        self.clobber(&facts, site, state);
        if facts.uses_stack && !self.caller.reserved.variables.is_clear() {
            state.outdate_copies(&self.caller.reserved.variables, self.machine);
        }
        if let (Value::At(base, top), true) = (state.stack, facts.uses_stack) {
            state
                .slots
                .retain(|slot| slot.base != base || slot.offset >= top);
            state.in_epilogue = false;
        }
        if facts.is_call {
            self.follow_jumps(facts.returns_twice, site, state);
        }
        if self.is_replaying && facts.is_call && instr.masks().next().is_some() {
            self.note_homeless_frame(site, state);
        }
        if self.invoke == Some(site) {
            let mut thrown = state.clone();
            // The MIR does not say how much the unwinder drops, so it is taken to be all of the arguments.
            if self.body.drops_arguments && !self.function.frame.has_variable_sized_objects() {
                thrown.stack = self.without_arguments(state.stack, site);
            }
            if let Some(restored) = self.caller.restored_by_unwinder(instr) {
                keep_only(&restored, site, &mut thrown, self.machine);
            }
            self.thrown = Some(thrown);
        }
        self.pop_arguments(facts.pops, place, state);
        !facts.ends_path
    }

    fn clobber(&self, facts: &CallFacts, site: Site, state: &mut FrameState) {
        let frames = self.held_frames(state);
        keep_only(&facts.survives, site, state, self.machine);
        if facts.is_call {
            self.lose_frames(&frames, site, state);
        }
        for unit in facts.thunk_may_use.ones() {
            state.fates[unit].worsen(Fate::Thunk(site));
        }
        for unit in facts.replacement_may_use.ones() {
            state.fates[unit].worsen(Fate::Replaced(site));
        }
    }

    fn pop_arguments(&mut self, pops: Pops, place: Inlined, state: &mut FrameState) {
        state.stack = match pops.known().or_else(|| self.hinted(pops, place)) {
            Some(bytes) => state.stack.plus(bytes),
            None => self.moved(place.site, StackMove::Popped(state.stack, pops)),
        };
    }

    /// The stack pointer between the call sequences of a frame whose saves are pushed.
    fn without_arguments(&mut self, stack: Value, call: Site) -> Value {
        let (frame, word) = (&self.function.frame, self.machine.word as u64);
        match stack {
            _ if self.has_constant_size() => {
                let padding = self
                    .machine
                    .abi
                    .padding_above_frame(&self.caller.signature());
                let size = frame.stack_size.wrapping_add(padding) as i64;
                Value::entry(self.machine.stack_pointer).plus(size.wrapping_neg())
            }
            // The frame pointer and the saves lie above the gap that a realignment makes.
            Value::At(base @ Base::Moved(site), _)
                if self.body.code[site as usize].instr.frame_setup =>
            {
                let pushed = word * (1 + frame.saved_registers().count() as u64);
                let size = frame
                    .stack_size
                    .saturating_sub(pushed)
                    .checked_next_multiple_of(frame.max_alignment.max(16));
                Value::At(base, (size.unwrap_or(0) as i64).wrapping_neg())
            }
            _ => self.moved(call, StackMove::Dynamic),
        }
    }

    /// Which of the amounts that the callee's types allow the code after the call suggests.
    fn hinted(&mut self, pops: Pops, place: Inlined) -> Option<i64> {
        if self.assumed.ignores_hints || place.depth > 0 {
            return None;
        }
        let (machine, terms) = (self.machine, &self.body.terms);
        let following = self.body.code[place.site as usize + 1..].iter();
        let mut following =
            following.map(|lifted| (lifted.instr, lifted.stack_change(terms, machine)));
        let hint = machine
            .abi
            .popped_before(&mut following, self.function, machine);
        self.took_hint |= hint.is_some();
        hint.filter(|&bytes| pops.allows(bytes))
    }
}

pub fn keep_only(units: &UnitSet, site: Site, state: &mut FrameState, machine: &Machine) {
    for unit in units.zeroes() {
        // A later call does not hide which one lost the frame.
        if !matches!(state.fates[unit], Fate::FrameLost(_)) {
            state.fates[unit] = Fate::Lost(site);
        }
    }
    state
        .held
        .retain(|&(reg, _)| machine.lies_within(reg, units));
    state
        .bits
        .registers
        .retain(|&(reg, _)| machine.lies_within(reg, units));
    state
        .restores
        .retain(|restore| machine.lies_within(restore.reg, units));
}

/// Stands for the address after the call that entered an outlined body.
fn resume_address(returns: u32) -> Value {
    Value::At(Base::Moved(Site::MAX - returns), 0)
}

fn return_address(state: &FrameState, machine: &Machine) -> Value {
    match machine.roles.call_pushes_return_address {
        true => state.fetch(state.stack, machine.word),
        false => state.read(machine.link, machine),
    }
}
