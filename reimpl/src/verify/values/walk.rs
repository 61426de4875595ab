//! Runs a function's instructions over abstract states until nothing changes.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::paths::Paths;
use super::state::{Base, Fate, Site, Slot, State, Value};
use super::step::{Step, is_followed, set_stack};
use super::summary::{Exit, Summary};
use crate::analysis::flow::reverse_post_order;
use crate::mir::{Function, Instr};
use crate::target::Arch;
use crate::verify::calls::{CallFacts, Caller};
use crate::verify::fault::quote;
use crate::verify::machine::Machine;

/// An outlined body may itself call one.
const MAX_INLINE_DEPTH: u32 = 8;

pub struct Walk<'w, 'a> {
    caller: &'w Caller<'w, 'a>,
    machine: &'w Machine<'a>,
    function: &'a Function,
    /// By the instruction's address, since outlined bodies have no sites of their own.
    calls: FxHashMap<*const Instr, CallFacts>,
    /// Unknown stack pointers, by their distance from the entry's as an exit implies it.
    pub anchors: FxHashMap<Base, i64>,
    /// Unknown stack pointers, each with the offset from it at which a join puts the entry's.
    pub meetings: FxHashMap<Base, i64>,
    pub summary: Summary<'a>,
}

impl<'w, 'a> Walk<'w, 'a> {
    pub fn new(caller: &'w Caller<'w, 'a>) -> Self {
        let (machine, function) = (caller.machine(), caller.function);
        let summary = Summary::new(function, machine);
        Self {
            caller,
            machine,
            function,
            calls: FxHashMap::default(),
            anchors: FxHashMap::default(),
            meetings: FxHashMap::default(),
            summary,
        }
    }

    /// Leaves in `summary` what the settled states show.
    pub fn run(&mut self) {
        let blocks = &self.function.blocks;
        let order = reverse_post_order(self.function);
        let mut rank = vec![0; blocks.len()];
        order
            .iter()
            .enumerate()
            .for_each(|(place, &block)| rank[block] = place);
        let first_sites: Vec<Site> = blocks
            .iter()
            .scan(0, |next, block| {
                Some(std::mem::replace(next, *next + block.instrs.len() as Site))
            })
            .collect();
        let in_funclet = self.funclet_blocks();

        let mut inputs: Vec<Option<State>> = vec![None; blocks.len()];
        let mut pending = BTreeSet::new();
        if let Some(entry) = inputs.first_mut() {
            *entry = Some(self.entry_state());
            pending.insert(0);
        }
        let run_block = |walk: &mut Self, block: usize, input: &State| match in_funclet[block] {
            true => Some(input.clone()),
            false => walk.block(block, first_sites[block], input.clone()),
        };
        while let Some(place) = pending.pop_first() {
            let block = order[place];
            let Some(output) = inputs[block]
                .as_ref()
                .and_then(|input| run_block(self, block, input))
            else {
                continue;
            };
            for next in blocks[block]
                .successors
                .iter()
                .map(|successor| successor.index)
            {
                let changed = match &mut inputs[next] {
                    Some(input) => {
                        self.note_meeting(input, &output);
                        input.join(&output, next as u32, self.machine)
                    }
                    input => input.replace(output.clone()).is_none(),
                };
                if changed {
                    pending.insert(rank[next]);
                }
            }
        }
        self.summary = Summary::new(self.function, self.machine);
        for (block, input) in inputs.iter().enumerate() {
            input
                .as_ref()
                .and_then(|input| run_block(self, block, input));
        }
    }

    /// Paths that meet agree on the stack pointer, which tells how much a callee on one of them popped.
    fn note_meeting(&mut self, one: &State, other: &State) {
        let [one, other] =
            [one, other].map(|state| state.read(self.machine.stack_pointer, self.machine));
        for pair in [(one, other), (other, one)] {
            if let (Value::At(Base::Entry(_), known), Value::At(base @ Base::Moved(_), offset)) =
                pair
            {
                self.meetings.insert(base, offset.wrapping_sub(known));
            }
        }
    }

    fn entry_state(&self) -> State {
        let machine = self.machine;
        let fates = vec![Fate::Kept; machine.units.count()];
        let mut state = State {
            fates,
            held: Vec::new(),
            slots: Vec::new(),
            restores: Vec::new(),
        };
        set_stack(&mut state, Value::entry(machine.stack_pointer), machine);
        if machine.target.triple.arch == Arch::X86 {
            let size = if machine.target.triple.is_64_bit() {
                8
            } else {
                4
            };
            let (base, value) = (
                Base::Entry(machine.stack_pointer),
                Value::entry(machine.link),
            );
            state.slots.push(Slot {
                base,
                offset: 0,
                size,
                value,
            });
        }
        state
    }

    /// Windows' unwinder runs a funclet on a frame of its own and then resumes with the parent's
    /// registers, so these blocks pass their input on.
    fn funclet_blocks(&self) -> Vec<bool> {
        let blocks = &self.function.blocks;
        let entries =
            (0..blocks.len()).filter(|&block| blocks[block].has_attribute("ehfunclet-entry"));
        let onward = |block: usize| {
            let mut names = blocks[block]
                .instrs
                .iter()
                .map(|instr| self.machine.opcode(instr));
            let leaves = names.any(|name| matches!(name, "CATCHRET" | "CLEANUPRET"));
            blocks[block]
                .successors
                .iter()
                .filter(move |_| !leaves)
                .map(|successor| successor.index)
        };
        let mut inside = vec![false; blocks.len()];
        crate::analysis::flow::post_order(blocks.len(), entries, onward)
            .into_iter()
            .for_each(|block| inside[block] = true);
        inside
    }

    fn stack_at(&self, base: Base) -> Value {
        match self.anchors.get(&base) {
            Some(&offset) => Value::entry(self.machine.stack_pointer).plus(offset),
            None => Value::At(base, 0),
        }
    }

    fn block(&mut self, block: usize, first_site: Site, mut state: State) -> Option<State> {
        let joined = Base::Joined(block as u32);
        if state.read(self.machine.stack_pointer, self.machine) == Value::At(joined, 0) {
            set_stack(&mut state, self.stack_at(joined), self.machine);
        }
        let (block, triple) = (&self.function.blocks[block], &self.machine.target.triple);
        // After a catch, 32-bit Windows hands over other values and this code gets the frame's back.
        let resumes = block.is_landing_pad() && triple.is_windows() && !triple.is_64_bit();
        let skipped = block
            .instrs
            .iter()
            .take_while(|instr| resumes && instr.frame_setup)
            .count();
        self.sequence(
            &block.instrs[skipped..],
            |index| first_site + skipped as Site + index,
            state,
            0,
        )
    }

    /// From a predicated instruction until the flags next change, the code is followed twice: with
    /// the condition true and with it false.
    fn sequence(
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
