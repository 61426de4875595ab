//! Runs a function's blocks over abstract states until nothing changes.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::state::{Base, Fate, Site, Slot, State, Value};
use super::step::set_stack;
use super::summary::Summary;
use crate::analysis::flow::reverse_post_order;
use crate::mir::{Function, Instr};
use crate::target::Arch;
use crate::verify::calls::{CallFacts, Caller};
use crate::verify::machine::Machine;

pub struct Walk<'w, 'a> {
    pub caller: &'w Caller<'w, 'a>,
    pub machine: &'w Machine<'a>,
    pub function: &'a Function,
    /// By the instruction's address, since outlined bodies have no sites of their own.
    pub calls: FxHashMap<*const Instr, CallFacts>,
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
            if let (Value::At(Base::Entry(_), known), Value::At(base @ Base::Moved(site), offset)) =
                pair
                && let Some(instr) = self.summary.instrs.get(site as usize)
                && self.machine.tables.desc(instr.opcode).is_call()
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

    pub fn stack_at(&self, base: Base) -> Value {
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
}
