//! Follows the frame through the runtime that calls Windows' funclets.
//!
//! No state flows out of a funclet. Each continuation starts from the calls of its own part that can
//! lead there by throwing, less the slots that a funclet may have written meanwhile.

use std::collections::{BTreeMap, BTreeSet};

use super::bits::Bits;
use super::lifted::Lifted;
use super::sequence::keep_only;
use super::state::{FrameState, Slot};
use super::transfer::Changes;
use super::value::{Base, Fate, Site, Value};
use super::walk::FrameWalk;
use crate::mir::flow::post_order;
use crate::mir::{Block, Instr, Operand};
use crate::reg::PhysReg;
use crate::verify::semantics::{Funclets, FunctionPart, Machine, PARENT, funclet_return};

/// What a walk takes a funclet for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Viewpoint {
    /// Code of the parent's, on a stack of its own. Only the parent has entry values and exits.
    Parent,
    /// A function of its own.
    EachPart,
    /// The same, and the parent is left out.
    EachFunclet,
}

/// Where the runtime may go from each part.
pub struct Routes {
    pub funclets: Funclets,
    /// By funclet, the pads that its blocks unwind to, and the continuations that they return.
    exits: BTreeMap<FunctionPart, BTreeSet<usize>>,
    /// By pad, the blocks at which the runtime may resume in the end.
    resumptions: BTreeMap<usize, Vec<usize>>,
    /// The funclets that return without a continuation.
    cleanups: BTreeSet<FunctionPart>,
}

/// How the parent's prologue aligned its stack pointer.
#[derive(Clone, Copy)]
pub struct Realignment<'a> {
    instr: &'a Instr,
    input: Value,
    result: Value,
}

impl Routes {
    pub fn new(funclets: Funclets, blocks: &[Block], machine: &Machine) -> Self {
        let mut exits = BTreeMap::<FunctionPart, BTreeSet<usize>>::new();
        let mut cleanups = BTreeSet::new();
        for (index, block) in blocks.iter().enumerate() {
            let (part, returns) = (funclets.part_of(index), funclet_return(block, machine));
            let successors = block.successors.iter().map(|it| it.index);
            let targets = successors.filter(|&it| returns.is_some() || blocks[it].is_landing_pad());
            cleanups.extend(returns.filter(|it| it.operands.is_empty()).map(|_| part));
            if part != PARENT {
                exits.entry(part).or_default().extend(targets);
            }
        }
        let resumed_from = |pad: usize| {
            let onward = |block: usize| exits.get(&block).into_iter().flatten().copied();
            let mut reached = post_order(blocks.len(), [pad], onward);
            reached.retain(|&it| !blocks[it].is_funclet());
            (pad, reached)
        };
        let pads = (0..blocks.len()).filter(|&it| blocks[it].is_landing_pad());
        Self {
            resumptions: pads.map(resumed_from).collect(),
            funclets,
            exits,
            cleanups,
        }
    }

    /// The blocks that the runtime enters.
    pub fn targets(&self) -> impl Iterator<Item = usize> {
        let resumed = self.resumptions.values().flatten();
        resumed.chain(self.resumptions.keys()).copied()
    }
}

impl<'a> FrameWalk<'_, '_, 'a> {
    /// The blocks at which the walk starts.
    pub fn entries(&self) -> Vec<usize> {
        let parent = Some(PARENT).filter(|_| self.viewpoint != Viewpoint::EachFunclet);
        let routes = self.body.routes.iter();
        let routes = routes.filter(|_| self.viewpoint != Viewpoint::Parent);
        let funclets = routes.flat_map(|it| it.funclets.entries());
        parent.into_iter().chain(funclets).collect()
    }

    /// Whether the block that runs is a funclet's, and its state speaks of the parent's frame.
    pub fn is_guest(&self) -> bool {
        self.viewpoint == Viewpoint::Parent && self.part != PARENT
    }

    /// Where the runtime goes on from a block that started with `input`, and with what state.
    pub fn through_runtime(
        &self,
        block: usize,
        input: Option<&FrameState>,
        thrown: Option<&FrameState>,
    ) -> Vec<(usize, FrameState)> {
        let (Some(routes), blocks) = (&self.body.routes, &self.function.blocks) else {
            return Vec::new();
        };
        let (funclets, mut arrivals) = (&routes.funclets, Vec::new());
        let calls = |pad: &usize| self.viewpoint == Viewpoint::Parent && blocks[*pad].is_funclet();
        // A funclet further out gets what this one got.
        if let (Some(pads), Some(input)) = (routes.exits.get(&block), input) {
            let pads = pads.iter().copied().filter(calls);
            arrivals.extend(pads.map(|pad| (pad, self.on_own_stack(pad, input.clone(), funclets))));
        }
        let Some(thrown) = thrown else {
            return arrivals;
        };
        let mut resumed = BTreeSet::new();
        for pad in blocks[block].successors.iter().map(|it| it.index) {
            resumed.extend(routes.resumptions.get(&pad).into_iter().flatten().copied());
            if calls(&pad) {
                arrivals.push((pad, self.called(pad, thrown, funclets)));
            }
        }
        let mut state = thrown.clone();
        let is_own = |it: &Slot| match self.viewpoint {
            Viewpoint::Parent => matches!(it.base, Base::Funclet(_)),
            _ => self.part != PARENT,
        };
        (state.slots).retain(|it| is_own(it) || self.saved_in(it).is_some());
        resumed.retain(|&it| funclets.part_of(it) == self.part);
        arrivals.extend(resumed.into_iter().map(|it| (it, state.clone())));
        arrivals
    }

    /// The state in which the runtime calls a funclet for a call that threw.
    fn called(
        &self,
        funclet: FunctionPart,
        thrown: &FrameState,
        funclets: &Funclets,
    ) -> FrameState {
        let (machine, call) = (self.machine, &funclets.call);
        let frame = match call.frame_home.filter(|_| self.part != PARENT) {
            Some(home) => {
                let place = Value::At(Base::Funclet(self.part as u32), home - call.owned);
                thrown.fetch(place, machine.word)
            }
            None => (machine.abi.frame_pointer_height(self.function, machine))
                .zip(machine.frame_pointers.first())
                .map_or(Value::Other, |(height, &pointer)| {
                    thrown.read(pointer, machine).plus(height.wrapping_neg())
                }),
        };
        let mut kept = &self.caller.reserved.all | &machine.exempt;
        if call.restores_pointers {
            kept.union_with(&machine.units_of(machine.frame_pointers.iter().copied()));
        }
        let mut state = thrown.clone();
        keep_only(&kept, self.invoke.unwrap_or(0), &mut state, machine);
        if let Some(reg) = call.frame.and_then(|name| machine.tables.reg(name)) {
            state.set_fate(machine.units.of(reg), Fate::Lost(0), machine);
            (state.held).extend(frame.is_followed(machine).then_some((reg, frame)));
        }
        self.on_own_stack(funclet, state, funclets)
    }

    fn on_own_stack(
        &self,
        funclet: FunctionPart,
        state: FrameState,
        funclets: &Funclets,
    ) -> FrameState {
        let stack = Value::At(Base::Funclet(funclet as u32), -funclets.call.owned);
        let is_parents = |it: &&Slot| !matches!(it.base, Base::Funclet(_));
        let saves =
            (state.slots.iter().filter(is_parents)).filter(|it| self.saved_in(it).is_some());
        let bits = Bits::of_entry(
            self.caller.stack_alignment.at_calls,
            -self.caller.stack_alignment.pushed,
        );
        FrameState {
            stack,
            slots: saves.copied().collect(),
            bits: state.bits.on_stack(stack, bits),
            restores: Vec::new(),
            marks: Vec::new(),
            ..state
        }
    }

    /// The register whose entry value the slot keeps for the caller.
    fn saved_in(&self, slot: &Slot) -> Option<PhysReg> {
        let Value::At(Base::Entry(reg), 0) = slot.value else {
            return None;
        };
        let mut saved = self.function.frame.saved_registers();
        let is_saved = reg == self.machine.link
            || self.machine.frame_pointers.contains(&reg)
            || saved.any(|it| self.machine.tables.overlaps(it, reg))
            || self
                .machine
                .touches(reg, &self.caller.convention_of(self.caller.ir));
        is_saved.then_some(reg)
    }

    /// Notes a store that takes one of the parent's saves away from its epilogue and from the unwinder.
    pub fn note_spoiled_save(&mut self, before: &[Slot], site: Site, state: &FrameState) {
        let mut gone = before.iter().filter(|it| {
            let now = state.slot_at(Value::At(it.base, it.offset));
            !matches!(it.base, Base::Funclet(_)) && now.is_none_or(|now| now.value != it.value)
        });
        let reg = gone.find_map(|it| self.saved_in(it));
        self.summary.spoiled_save = self.summary.spoiled_save.or(reg.map(|it| (it, site)));
    }

    /// If a handler's callee throws, the runtime finds the parent's frame through the handler's.
    pub fn note_homeless_frame(&mut self, site: Site, state: &FrameState) {
        let (machine, Some(routes)) = (self.machine, &self.body.routes) else {
            return;
        };
        let call = routes.funclets.call;
        let reg = call.frame.and_then(|name| machine.tables.reg(name));
        let Some((reg, home)) = reg.zip(call.frame_home) else {
            return;
        };
        let place = Value::entry(machine.stack_pointer).plus(home);
        if self.viewpoint == Viewpoint::EachFunclet
            && !routes.cleanups.contains(&self.part)
            && state.fetch(place, machine.word) != Value::entry(reg)
        {
            self.summary.homeless_frame.get_or_insert((reg, site));
        }
    }

    /// A funclet finds a realigned frame by doing to the same address what the parent's prologue did.
    pub fn repeat_realignment(&self, lifted: &Lifted, changes: &mut Changes, state: &FrameState) {
        let (Some(first), instr) = (self.realignment.filter(|_| self.is_guest()), lifted.instr)
        else {
            return;
        };
        let is_alike = |pair: (&Operand, &Operand)| match pair {
            (Operand::Reg(_), Operand::Reg(_)) => true,
            (one, other) => one == other,
        };
        if instr.opcode == first.instr.opcode
            && instr
                .operands
                .iter()
                .zip(&first.instr.operands)
                .all(is_alike)
            && self.sole_input(instr, state) == Some(first.input)
        {
            let varying = changes.sets.iter_mut().filter(|it| it.1 == Value::Varying);
            let whole = varying.filter(|it| Some(it.0) == instr.reg(0));
            whole.for_each(|it| it.1 = first.result);
        }
    }

    /// `instr` is about to set the stack pointer to `result`.
    pub fn note_realignment(&mut self, instr: &'a Instr, result: Value, state: &FrameState) {
        if self.body.routes.is_some() && self.part == PARENT && instr.frame_setup {
            let input = self.sole_input(instr, state);
            let input = input.filter(|it| it.height(self.machine).is_some());
            if let (Some(input), Value::At(Base::Moved(_), _)) = (input, result) {
                self.realignment = Some(Realignment {
                    instr,
                    input,
                    result,
                });
            }
        }
    }

    fn sole_input(&self, instr: &Instr, state: &FrameState) -> Option<Value> {
        let mut inputs = instr.uses();
        let first = inputs.next().filter(|_| inputs.next().is_none())?;
        Some(state.read(first.reg, self.machine))
    }
}
