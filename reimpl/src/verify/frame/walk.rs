//! Runs a function's blocks over abstract states until nothing changes.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::FramePoint;
use super::addresses::StackAddresses;
use super::bits::Bits;
use super::body::Body;
use super::evaluate::Evaluator;
use super::funclets::{Realignment, Viewpoint};
use super::jumps::Jumps;
use super::lifted::Lifted;
use super::loops::{Limit, StackTest};
use super::stack::{Assumed, StackMove};
use super::state::FrameState;
use super::summary::Summary;
use super::value::{Base, Site, Value};
use crate::mir::flow::reverse_post_order;
use crate::mir::{Function, Instr};
use crate::verify::budget::{self, Budget};
use crate::verify::calls::{CallFacts, Caller};
use crate::verify::semantics::{FunctionPart, Machine, PARENT};

/// A block whose stack pointer has changed this often keeps one of its own, so that the walk ends.
const MAX_STACK_CHANGES: u8 = 8;

type Visitor<'v> = &'v mut dyn FnMut(FramePoint, &FrameState);

pub struct FrameWalk<'w, 'v, 'a> {
    pub caller: &'w Caller<'w, 'a>,
    pub machine: &'w Machine<'a>,
    pub function: &'a Function,
    pub body: &'w Body<'a>,
    /// By the instruction's address, since outlined bodies have no sites of their own.
    pub calls: FxHashMap<*const Instr, Rc<CallFacts>>,
    pub assumed: Assumed,
    pub took_hint: bool,
    pub moves: BTreeMap<Site, StackMove>,
    /// For each block, the stack pointer with which each predecessor last reached it.
    pub arrivals: Vec<BTreeMap<usize, Value>>,
    /// For each loop with a limit, the stack pointer and the count with which it is entered.
    loop_entries: FxHashMap<usize, (Value, Value)>,
    /// The block's call that may throw, and the state in which the unwinder leaves it.
    pub invoke: Option<Site>,
    pub thrown: Option<FrameState>,
    pub jumps: Jumps,
    pub viewpoint: Viewpoint,
    /// That of the block that runs.
    pub part: FunctionPart,
    pub realignment: Option<Realignment<'a>>,
    /// The block that is being replayed.
    replayed: usize,
    /// The states have settled, so what is seen now is true.
    pub is_replaying: bool,
    pub checks_objects: bool,
    /// The most bytes of which the stack pointer is ever known to be a multiple, but for a constant.
    pub best_alignment: u64,
    pub visitor: Option<Visitor<'v>>,
    pub summary: Summary<'a>,
    pub budget: Budget,
}

impl<'w, 'a> FrameWalk<'w, '_, 'a> {
    pub fn new(caller: &'w Caller<'w, 'a>, body: &'w Body<'a>, viewpoint: Viewpoint) -> Self {
        let (machine, function) = (caller.machine(), caller.function);
        Self {
            caller,
            machine,
            function,
            body,
            calls: FxHashMap::default(),
            assumed: Assumed::default(),
            took_hint: false,
            moves: BTreeMap::new(),
            arrivals: Vec::new(),
            loop_entries: FxHashMap::default(),
            invoke: None,
            thrown: None,
            jumps: Jumps::new(),
            viewpoint,
            part: PARENT,
            realignment: None,
            replayed: 0,
            is_replaying: false,
            checks_objects: caller.has_known_offsets(),
            best_alignment: 0,
            visitor: None,
            summary: Summary::new(Vec::new(), machine),
            budget: Budget::of(function),
        }
    }

    pub fn evaluator<'e>(&self, lifted: &'e Lifted<'a>, state: &'e FrameState) -> Evaluator<'e, 'a>
    where
        'w: 'e,
    {
        Evaluator {
            caller: self.caller,
            terms: &self.body.terms,
            lifted,
            state,
        }
    }

    /// Those of the stack pointer on entry.
    pub fn entry_bits(&self) -> Bits {
        let alignment = self.caller.stack_alignment;
        Bits::of_entry(alignment.at_entry, -alignment.pushed)
    }

    /// Leaves in `summary` what the settled states show.
    pub fn run(&mut self) {
        let inputs = self.solve();
        self.replay(inputs);
    }

    /// The state at the top of each block that can be reached.
    pub fn solve(&mut self) -> Vec<Option<FrameState>> {
        let blocks = &self.function.blocks;
        let order = reverse_post_order(self.function);
        let mut rank = vec![0; blocks.len()];
        for (place, &block) in order.iter().enumerate() {
            rank[block] = place;
        }
        self.is_replaying = false;
        self.arrivals = vec![BTreeMap::new(); blocks.len()];
        let mut inputs: Vec<Option<FrameState>> = vec![None; blocks.len()];
        let mut stack_changes = vec![0; blocks.len()];
        let mut pending = BTreeSet::new();
        for entry in self.entries().into_iter().filter(|&it| it < blocks.len()) {
            let state = inputs[entry].insert(FrameState::on_entry(self.entry_bits(), self.machine));
            self.arrivals[entry].insert(usize::MAX, state.stack);
            pending.insert(rank[entry]);
        }
        while let Some(place) = pending.pop_first().filter(|_| !self.budget.is_spent()) {
            let block = order[place];
            if blocks[block].successors.is_empty() {
                continue;
            }
            let output = inputs[block]
                .clone()
                .and_then(|input| self.block(block, input));
            (self.budget).spend(blocks[block].instrs.len() + blocks[block].successors.len());
            let thrown = self.thrown.take();
            let unwound = thrown.as_ref().or(output.as_ref());
            for (next, state) in self.through_runtime(block, inputs[block].as_ref(), unwound) {
                self.budget.spend(1);
                // The block may also lead there by itself, with another stack pointer.
                self.arrivals[next].insert(blocks.len() + block, state.stack);
                if self.arrive(next, &state, &mut inputs[next], &mut stack_changes[next]) {
                    pending.insert(rank[next]);
                }
            }
            let left = output
                .as_ref()
                .and_then(|output| self.after_loop(block, output));
            for next in blocks[block]
                .successors
                .iter()
                .map(|successor| successor.index)
                .filter(|&next| self.body.routes.is_none() || !blocks[next].is_landing_pad())
            {
                let special = match self.body.blocks[next].is_unwound_to {
                    true => thrown.as_ref(),
                    false => left.as_ref().filter(|_| next != block),
                };
                let Some(state) = special.or(output.as_ref()) else {
                    continue;
                };
                let is_equal = |test: &StackTest| {
                    (blocks[next].number == test.to) == test.if_equal
                        && blocks[block].successors.len() == 2
                };
                let test = self.body.blocks[block].stack_test.filter(is_equal);
                let tested =
                    test.and_then(|test| state.with_stack_equal_to(test.reg, self.machine));
                let state = tested.as_ref().unwrap_or(state);
                self.arrivals[next].insert(block, state.stack);
                if let Some(limit) = self.body.blocks[next].limit.filter(|_| next != block) {
                    let count = match limit {
                        Limit::Count(counter) | Limit::Remainder { left: counter, .. } => {
                            state.read(counter, self.machine)
                        }
                        Limit::Address(..) => Value::Other,
                    };
                    self.loop_entries.insert(next, (state.stack, count));
                }
                if self.arrive(next, state, &mut inputs[next], &mut stack_changes[next]) {
                    pending.insert(rank[next]);
                }
            }
        }
        inputs
    }

    pub fn replay(&mut self, inputs: Vec<Option<FrameState>>) {
        self.is_replaying = true;
        self.moves.clear();
        self.jumps.clear();
        self.best_alignment = 0;
        self.summary = Summary::new(self.function.instrs().collect(), self.machine);
        self.summary.addresses = StackAddresses::new(self.caller);
        if self.budget.is_spent() {
            return self.summary.distrust(budget::SPENT.to_owned());
        }
        for (block, input) in inputs.into_iter().enumerate() {
            self.replayed = block;
            if let Some(output) = input.and_then(|input| self.block(block, input)) {
                self.show(FramePoint::End, &output);
            }
        }
        self.inspect_layout();
    }

    /// Hands a settled state to whoever waits for it.
    pub fn show(&mut self, point: FramePoint, state: &FrameState) {
        match &mut self.visitor {
            Some(visitor) => visitor(point, state),
            None => {
                (self.summary.addresses).note(self.replayed, point, state, (self.body, self.caller))
            }
        }
    }

    /// The same before an instruction of the outlined code that is called at `site`.
    pub fn show_outlined(&mut self, site: Site, lifted: &Lifted, state: &FrameState) {
        let (addresses, code) = (&mut self.summary.addresses, (self.body, self.caller));
        addresses.note_outlined(self.replayed, site, lifted, state, code);
    }

    /// Adds `state` to a block's input, and returns whether the block has to run again.
    fn arrive(
        &self,
        block: usize,
        state: &FrameState,
        input: &mut Option<FrameState>,
        changes: &mut u8,
    ) -> bool {
        let Some(input) = input
            .as_mut()
            .filter(|_| !self.body.blocks[block].has_one_source)
        else {
            *input = Some(state.clone());
            return true;
        };
        let joined = Value::At(Base::Joined(block as u32), 0);
        let mut arrivals = self.arrivals[block]
            .values()
            .filter(|&&value| value != joined);
        let stack = match arrivals.next() {
            _ if state.stack == input.stack && input.stack != joined => input.stack,
            Some(first) if *changes < MAX_STACK_CHANGES && arrivals.all(|value| value == first) => {
                *first
            }
            _ => joined,
        };
        *changes = changes.saturating_add(u8::from(stack != input.stack));
        input.join(state, stack)
    }

    /// The state in which a loop ends that moves the stack pointer by the same step each time round.
    fn after_loop(&self, block: usize, output: &FrameState) -> Option<FrameState> {
        let (start, count) = *self.loop_entries.get(&block)?;
        let Value::At(Base::Joined(_), step) = output.stack else {
            return None;
        };
        let mut state = output.clone();
        state.stack = match (self.body.blocks[block].limit?, count) {
            (Limit::Remainder { left, step: size }, Value::Const(total)) => {
                let Value::Const(size @ 1..) = output.read(size, self.machine) else {
                    return None;
                };
                // The test comes after the first round.
                let rounds = (total / size).max(1);
                state.held.retain(|held| held.0 != left);
                state
                    .held
                    .push((left, Value::Const(total.wrapping_sub(rounds * size))));
                start.plus(step.wrapping_mul(rounds))
            }
            (Limit::Count(_), Value::Const(count @ 1..)) => start.plus(step.wrapping_mul(count)),
            (Limit::Count(_) | Limit::Remainder { .. }, _) => return None,
            (Limit::Address(reg), _) => {
                let limit = output.read(self.machine.general(reg), self.machine);
                let distance = limit
                    .height(self.machine)?
                    .checked_sub(start.height(self.machine)?)?;
                (distance.checked_rem(step)? == 0 && distance / step > 0).then_some(limit)?
            }
        };
        // The last round left its back chain at the top of the stack.
        if let Some(top) = output.slot_at(output.stack) {
            state.store(state.stack, top.size, top.value, self.machine);
        }
        Some(state)
    }

    fn block(&mut self, block: usize, mut state: FrameState) -> Option<FrameState> {
        let (joined, body) = (Base::Joined(block as u32), self.body);
        if state.stack == Value::At(joined, 0) {
            state.stack = self.anchored(joined);
        }
        self.part = (body.routes.as_ref()).map_or(PARENT, |it| it.funclets.part_of(block));
        (self.invoke, self.thrown) = (body.blocks[block].invoke, None);
        self.sequence(&body.code, body.blocks[block].sites.clone(), None, state)
    }
}
