//! Runs straight-line code on a state: its predicates, calls, outlined bodies and exits.

use super::paths::Paths;
use super::state::{Base, Fate, Site, Slot, State, Value};
use super::step::{Step, is_followed, set_stack};
use super::summary::Exit;
use super::walk::Walk;
use crate::mir::Instr;
use crate::target::Arch;
use crate::verify::fault::quote;
use crate::verify::machine::Machine;

/// An outlined body may itself call one.
const MAX_INLINE_DEPTH: u32 = 8;

impl<'a> Walk<'_, 'a> {
    /// From a predicated instruction until the flags next change, the code is followed twice: with
    /// the condition true and with it false.
    pub fn sequence(
        &mut self,
        instrs: &'a [Instr],
        site: impl Fn(Site) -> Site,
        state: State,
        depth: u32,
    ) -> Option<State> {
        let machine = self.machine;
        let mut paths = Paths {
            fork: None,
            states: [Some(state), None],
        };
        for (instr, index) in instrs
            .iter()
            .zip(0..)
            .filter(|(instr, _)| !machine.is_annotation(instr))
        {
            let desc = machine.tables.desc(instr.opcode);
            let predicate = (machine.isa.predicate)(instr, machine.tables);
            let may_fall_through =
                predicate.is_none() && desc.is_return() && !desc.is_barrier() && depth == 0;
            for path in paths.under(predicate, machine) {
                let Some(state) = path.take() else { continue };
                let untaken = may_fall_through.then(|| state.clone());
                let after = self.instr(instr, site(index), state, depth);
                *path = untaken.or(after);
            }
            if paths
                .fork
                .is_some_and(|fork| desc.is_call() || instr.defs().any(|def| def.reg == fork.flags))
            {
                paths.merge(machine);
            }
        }
        paths.merge(machine);
        paths.states[0].take()
    }

    /// The state after `instr`, or none if it leaves the function.
    fn instr(
        &mut self,
        instr: &'a Instr,
        site: Site,
        mut state: State,
        depth: u32,
    ) -> Option<State> {
        let (machine, frame) = (self.machine, &self.function.frame);
        let desc = machine.tables.desc(instr.opcode);
        self.summary.note_reads(instr, site, &state, machine);
        let effect = Step::describe(instr, frame, &state, machine);
        if let Some(reason) = effect.obstacle {
            self.summary
                .distrust(format!("{} {reason}", quote(instr, machine.target)));
        } else if effect.misses_save(instr, frame, machine) {
            self.summary.distrust(format!(
                "{} saves a register in a way that the checker does not know",
                quote(instr, machine.target)
            ));
        }
        if let Some(body) = self
            .caller
            .outlined_body(instr)
            .filter(|_| depth < MAX_INLINE_DEPTH)
        {
            return self.inline(instr, body, site, state, depth);
        }
        let is_exit = desc.is_return() || depth > 0 && effect.destination.is_some();
        let is_tail_call = is_exit && desc.is_call() && effect.destination.is_none();
        effect.apply(
            instr,
            site,
            self.stack_at(Base::Moved(site)),
            frame,
            &mut state,
            machine,
        );
        if !is_exit {
            self.call(instr, site, &mut state);
            let ends_path = desc.is_call() && self.calls[&std::ptr::from_ref(instr)].ends_path;
            return (!ends_path).then_some(state);
        }
        let destination = effect
            .destination
            .unwrap_or_else(|| return_address(&state, machine));
        let before_callee = is_tail_call.then(|| state.fates.clone());
        let restores = state.restores.clone();
        let stack = state.read(machine.stack_pointer, machine);
        if is_tail_call {
            self.call(instr, site, &mut state);
        }
        if depth > 0 && destination == resume_address(depth) {
            return Some(state);
        }
        if !machine.opcode(instr).contains("EH_RETURN") {
            self.summary.note_exit(
                Exit {
                    instr,
                    site,
                    destination,
                    stack,
                    restores,
                    before_callee,
                    fates: state.fates,
                },
                machine,
            );
        }
        None
    }

    /// Outlined code works on its caller's frame and registers, so it is run in place.
    fn inline(
        &mut self,
        call: &'a Instr,
        body: &'a [Instr],
        site: Site,
        mut state: State,
        depth: u32,
    ) -> Option<State> {
        let machine = self.machine;
        if machine.tables.desc(call.opcode).is_return() {
            // The jump itself may need a scratch register.
            let scratch = &machine.tables.desc(call.opcode).implicit_defs;
            scratch.iter().for_each(|&reg| {
                state.set_fate(machine.units.written_by(reg), Fate::Lost(site), machine)
            });
            return self.sequence(body, |_| site, state, depth);
        }
        let resume = resume_address(depth + 1);
        if machine.target.triple.arch == Arch::X86 {
            let stack = state.read(machine.stack_pointer, machine).plus(-8);
            if let Value::At(base, offset) = stack {
                state
                    .slots
                    .retain(|slot| slot.base != base || slot.offset > offset);
                state.slots.push(Slot {
                    base,
                    offset,
                    size: 8,
                    value: resume,
                });
            }
            set_stack(&mut state, stack, machine);
            let mut state = self.sequence(body, |_| site, state, depth + 1)?;
            set_stack(&mut state, stack.plus(8), machine);
            return Some(state);
        }
        let link = call
            .defs()
            .find(|def| !def.flags.implicit)
            .map_or(machine.link, |def| def.reg);
        state.set_fate(machine.units.written_by(link), Fate::Lost(site), machine);
        state.held.push((link, resume));
        self.sequence(body, |_| site, state, depth + 1)
    }

    /// Applies what the callee, or the mask on any other instruction, does.
    fn call(&mut self, instr: &'a Instr, site: Site, state: &mut State) {
        let machine = self.machine;
        let is_call = machine.tables.desc(instr.opcode).is_call();
        if !is_call && instr.masks().next().is_none() {
            return;
        }
        let facts = self
            .calls
            .entry(instr)
            .or_insert_with(|| self.caller.facts(instr));
        let is_frame = |&&(reg, value): &&(_, Value)| {
            is_call && machine.frame_pointers.contains(&reg) && is_followed(value, machine)
        };
        let frame = machine.units_of(state.held.iter().filter(is_frame).map(|&(reg, _)| reg));
        let stack = state.read(machine.stack_pointer, machine);
        for unit in facts.survives.zeroes() {
            state.fates[unit] = if frame[unit] {
                Fate::FrameLost(site)
            } else {
                Fate::Lost(site)
            };
        }
        state
            .held
            .retain(|&(reg, _)| machine.lies_within(reg, &facts.survives));
        state
            .restores
            .retain(|restore| machine.lies_within(restore.reg, &facts.survives));
        for unit in facts.thunk_may_use.ones() {
            state.fates[unit].worsen(Fate::Thunk(site));
        }
        for unit in facts.replacement_may_use.ones() {
            state.fates[unit].worsen(Fate::Replaced(site));
        }
        if let (Value::At(base, top), true) = (stack, facts.uses_stack) {
            state
                .slots
                .retain(|slot| slot.base != base || slot.offset >= top);
        }
        let stack = if facts.may_pop {
            self.stack_at(Base::Moved(site))
        } else {
            stack
        };
        set_stack(state, stack, machine);
    }
}

/// Stands for the address after the call that entered an outlined body.
fn resume_address(depth: u32) -> Value {
    Value::At(Base::Moved(Site::MAX - depth), 0)
}

fn return_address(state: &State, machine: &Machine) -> Value {
    if machine.target.triple.arch != Arch::X86 {
        return state.read(machine.link, machine);
    }
    let stack = state.read(machine.stack_pointer, machine);
    match (state.slot_at(stack), stack) {
        (Some(slot), _) => slot.value,
        (None, Value::At(Base::Entry(_), _)) => Value::Other,
        _ => Value::Untracked,
    }
}
