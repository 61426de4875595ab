//! Applies one instruction's step to a state.

use smallvec::SmallVec;

use super::bits::Doubt;
use super::evaluate::Evaluator;
use super::lifted::{Lifted, Write, is_load, place_of, unextended};
use super::low_bits::WrittenBits;
use super::reserved::Writer;
use super::stack::StackMove;
use super::state::{FrameState, Restore};
use super::value::{Base, Fate, Site, Value};
use super::walk::FrameWalk;
use crate::mir::Instr;
use crate::reg::PhysReg;
use crate::verify::fault::quote;
use crate::verify::semantics::{HashPlace, Kind, Machine, Note, Term};

/// A step with its values worked out.
#[derive(Default)]
pub struct Changes {
    pub sets: SmallVec<[(PhysReg, Value); 2]>,
    pub stores: SmallVec<[Stored; 1]>,
    /// The addresses that it reads.
    pub reads: SmallVec<[Value; 1]>,
    /// It loads a whole register, or stores a known number of bytes.
    pub reloads: bool,
    pub spills: bool,
    bits: WrittenBits,
    /// Where it returns to, if that is not the usual place.
    pub destination: Option<Value>,
    pub released: i64,
}

#[derive(Clone, Copy)]
pub struct Stored {
    /// Of the address.
    term: Term,
    pub address: Value,
    size: i64,
    pub value: Value,
}

impl Changes {
    fn set(&mut self, reg: PhysReg, value: Value) {
        self.sets.retain(|set| set.0 != reg);
        self.sets.push((reg, value));
    }

    /// A frame's size may be built from a constant that was spilled, of which only the bits are followed.
    fn learn_constants(&mut self, machine: &Machine) {
        for (reg, value) in self.sets.iter_mut().filter(|set| set.1 == Value::Other) {
            let bits = self.bits.registers.iter().find(|it| it.0 == *reg);
            let constant = bits.and_then(|it| it.1.constant(machine.word as u32 * 8));
            *value = constant.map_or(Value::Other, Value::Const);
        }
    }
}

impl<'a> FrameWalk<'_, '_, 'a> {
    pub fn apply(&mut self, lifted: &Lifted<'a>, site: Site, state: &mut FrameState) -> Changes {
        let (instr, values) = (lifted.instr, self.evaluator(lifted, state));
        let mut changes = self.evaluate(&values);
        if self.is_replaying {
            self.inspect(instr, &changes, site, state);
            self.inspect_alignment(&values, site);
        }
        self.repeat_realignment(lifted, &mut changes, state);
        self.follow_seals(lifted, site, state);
        let restores = self.restores(instr, &changes, site, state);
        let stack = self.new_stack(instr, &changes, site, state);
        let slots = (self.is_replaying && self.is_guest()).then(|| state.slots.clone());
        self.write_memory(lifted, &changes, stack, state);
        if let Some(slots) = slots {
            self.note_spoiled_save(&slots, site, state);
        }
        let frames = match self.machine.kind(instr) {
            Kind::InlineAsm => self.held_frames(state),
            _ => Vec::new(),
        };
        self.write_registers(lifted, &changes, site, state);
        self.lose_frames(&frames, site, state);
        if let Some(stack) = stack {
            self.note_realignment(instr, stack, state);
            self.move_stack(lifted, stack, site, state);
        }
        self.write_bits(&changes.bits, stack.is_some(), state);
        if stack.is_some() || !changes.stores.is_empty() {
            state.expose_below_stack(self.caller.red_zone);
        }
        state.in_epilogue |= instr.frame_destroy || !restores.is_empty();
        state.restores.extend(restores);
        changes
    }

    fn evaluate(&mut self, values: &Evaluator) -> Changes {
        let (
            machine,
            Lifted {
                instr,
                step,
                writes,
            },
        ) = (self.machine, values.lifted);
        let mut changes = Changes::default();
        let loads = step.loads.iter().filter_map(place_of);
        changes
            .reads
            .extend(loads.map(|(address, _)| values.value(address)));
        for write in writes {
            for &(reg, term) in &write.values {
                let value = values.assigned(term);
                changes.reloads |= is_load(values.terms, term)
                    || !step.loads.is_empty() && values.is_packed_word(term, value);
                changes.sets.push((reg, value));
            }
            if values.only_seems_lost(write.reg) {
                changes.set(write.reg, values.register(write.reg));
            }
        }
        for (access, stored) in &step.stores {
            let Some((term, size)) = place_of(access) else {
                continue;
            };
            let value = match size.map(|_| values.value(*stored)) {
                // A prologue may store the vector length for the unwinder. No other constant matters.
                Some(Value::Const(_)) if !instr.frame_setup => Value::Other,
                value => value.unwrap_or(Value::Other),
            };
            changes.spills |= size.is_some();
            changes.stores.push(Stored {
                term,
                address: values.value(term),
                size: size.unwrap_or_else(|| stored_size(instr)),
                value,
            });
        }
        for note in &step.notes {
            self.evaluate_note(note, values, &mut changes);
        }
        if self.body.follows_bits {
            changes.bits = values.written_bits();
            if !changes.reloads {
                changes.learn_constants(machine);
            }
        }
        changes
    }

    fn evaluate_note(&mut self, note: &Note, values: &Evaluator, changes: &mut Changes) {
        match *note {
            Note::Hashes(hash) => match hash.place {
                HashPlace::Register(reg) => changes.set(reg, values.hash(&hash)),
                HashPlace::Memory(term) => changes.stores.push(Stored {
                    term,
                    address: values.value(term),
                    size: self.machine.word,
                    value: values.hash(&hash),
                }),
            },
            Note::ReturnsTo(address) => {
                let fetch = |(place, size)| values.state.fetch(place, size);
                let loaded = values.loaded_from(address).map(fetch);
                changes.destination = Some(loaded.unwrap_or_else(|| values.value(address)));
            }
            Note::Releases(bytes) => changes.released = bytes,
            Note::HidesFrame(reason) => {
                let quoted = quote(values.lifted.instr, self.machine.target);
                self.summary.distrust(format!("{quoted} {reason}"));
            }
            Note::Marks(..) | Note::Unmarks(..) | Note::ChecksHash(_) | Note::Leaves => {}
        }
    }

    fn restores(
        &self,
        instr: &Instr,
        changes: &Changes,
        site: Site,
        state: &FrameState,
    ) -> Vec<Restore> {
        let (machine, frame) = (self.machine, &self.function.frame);
        let is_restore = |&&(reg, value): &&(PhysReg, Value)| {
            value == Value::entry(reg)
                && (instr.frame_destroy
                    || changes.reloads
                        && (instr.mem_operands.is_empty() || self.caller.accesses_save_slot(instr)))
                && frame
                    .saved_registers()
                    .any(|saved| machine.tables.overlaps(saved, reg))
        };
        // With a copy of the entry's stack pointer, an epilogue undoes a realignment.
        let is_way_back = |&(reg, value): &(PhysReg, Value)| {
            instr.frame_destroy
                && changes.reloads
                && !machine.is_stack(reg)
                && value.height(machine).is_some()
        };
        let restore = |&(reg, _): &(PhysReg, Value)| {
            let mut units = machine.units.of(reg).iter();
            let replaced = units.find_map(|unit| state.fates[unit.index()].site());
            Restore {
                reg,
                site,
                replaced,
            }
        };
        let restored = changes
            .sets
            .iter()
            .filter(|it| is_restore(it) || is_way_back(it));
        restored.map(restore).collect()
    }

    /// The stack pointer afterwards, if the instruction writes it.
    fn new_stack(
        &mut self,
        instr: &Instr,
        changes: &Changes,
        site: Site,
        state: &FrameState,
    ) -> Option<Value> {
        let machine = self.machine;
        let desc = machine.tables.desc(instr.opcode);
        let &(_, value) = changes.sets.iter().rfind(|set| machine.is_stack(set.0))?;
        if value.is_followed(machine) {
            return Some(value);
        }
        let is_fixed_size = !self.function.frame.has_variable_sized_objects();
        let is_frame_code = instr.frame_setup || instr.frame_destroy;
        let is_foreign = changes
            .bits
            .stack(machine)
            .is_some_and(|bits| !bits.is_address && bits.doubt == Doubt::Free);
        let reads_argument = || {
            let mut inputs = instr
                .uses()
                .filter(|it| !it.flags.implicit && !machine.is_stack(it.reg));
            !desc.may_store() && inputs.any(|it| matches!(state.read(it.reg, machine), Value::At(Base::Entry(reg), _) if reg != machine.stack_pointer))
        };
        // A frame pointer that is pushed around a callee that pops comes back from a place that we lose.
        let may_be_reloaded = || {
            let mut sources = instr.uses().map(|source| source.reg);
            sources.any(|reg| machine.frame_pointers.contains(&reg))
                && (self.moves.values()).any(|how| matches!(how, StackMove::Popped(..)))
        };
        let how = if value == Value::Varying {
            StackMove::Dynamic
        } else if is_fixed_size && !is_frame_code && self.caller.sets_stack_pointer() {
            StackMove::Restored
        } else if is_foreign {
            StackMove::Foreign
        } else if let Some(&address) = changes.reads.last().filter(|_| !desc.is_call()) {
            StackMove::Loaded(address)
        } else if !desc.is_call() && reads_argument() {
            StackMove::Dynamic
        } else if is_fixed_size
            || is_frame_code
            || desc.may_load() && !desc.is_call()
            || value == Value::Untracked
            || may_be_reloaded()
        {
            StackMove::Unread
        } else {
            StackMove::Dynamic
        };
        Some(self.moved(site, how))
    }

    fn write_memory(
        &self,
        lifted: &Lifted,
        changes: &Changes,
        stack: Option<Value>,
        state: &mut FrameState,
    ) {
        let machine = self.machine;
        for store in &changes.stores {
            let address = stack
                .filter(|_| lifted.new_stack(machine) == Some(store.term))
                .unwrap_or(store.address);
            let bases = || lifted.registers_in(store.term, &self.body.terms, machine);
            if address.is_followed(machine)
                && !self
                    .caller
                    .stores_for_program(lifted.instr, bases, store.value)
            {
                state.store(address, store.size, store.value, machine);
            }
        }
    }

    fn write_registers(
        &self,
        lifted: &Lifted,
        changes: &Changes,
        site: Site,
        state: &mut FrameState,
    ) {
        let (machine, instr) = (self.machine, lifted.instr);
        let is_opaque_restore = machine.tables.desc(instr.opcode).may_load()
            && !changes.reloads
            && (instr.frame_destroy || self.caller.accesses_save_slot(instr));
        for write in lifted.writes.iter().filter(|it| !machine.is_stack(it.reg)) {
            match self.writer(write, instr, changes) {
                Writer::Llc => assign(write, changes, is_opaque_restore, site, state, machine),
                Writer::Program => state.renew(write.reg, machine),
                Writer::Nobody => {}
            }
        }
    }

    /// An unknown register that makes the new stack pointer is known from then on, relative to that.
    fn move_stack(&self, lifted: &Lifted, stack: Value, site: Site, state: &mut FrameState) {
        let (machine, terms, before) = (self.machine, &self.body.terms, state.stack);
        let is_lower = matches!((before, stack), (Value::At(old, from), Value::At(new, to)) if old == new && to <= from);
        state.in_epilogue |= !is_lower && stack.height(machine).is_some();
        state.stack = stack;
        let source = lifted
            .new_stack(machine)
            .map(|it| terms.linear(unextended(terms, it)));
        let Some(source) = source.filter(|source| source.constant == 0) else {
            return;
        };
        let added = |&(part, factor)| {
            let reg = lifted
                .register(part, terms, machine)
                .filter(|_| factor == 1)?;
            Some(machine.general(reg))
        };
        let mut regs = Vec::from_iter(source.parts.iter().map(added));
        regs.sort_by_key(|&reg| reg != Some(machine.stack_pointer));
        let (reg, value) = match (&regs[..], before.height(machine)) {
            (&[Some(reg)], _) => (reg, stack),
            (&[Some(base), Some(reg)], Some(height))
                if machine.is_stack(base) && stack.height(machine).is_none() =>
            {
                (reg, Value::Lowering(site, height))
            }
            _ => return,
        };
        if matches!(state.read(reg, machine), Value::Other | Value::Varying) {
            state.held.retain(|entry| entry.0 != reg);
            state.held.push((reg, value));
        }
    }
}

/// A memory operand may describe the whole object, so only an access at the object's start gives a size.
fn stored_size(instr: &Instr) -> i64 {
    let mut accesses = instr.mem_operands.iter();
    let access = accesses.find(|access| access.store && access.offset == 0);
    access
        .and_then(|access| access.size)
        .map_or(1, |size| size as i64)
}

/// With `is_opaque_restore`, a value that is not known may be the entry value.
fn assign(
    write: &Write,
    changes: &Changes,
    is_opaque_restore: bool,
    site: Site,
    state: &mut FrameState,
    machine: &Machine,
) {
    let is_inside = |reg| reg == write.reg || write.values.iter().any(|it| it.0 == reg);
    let sets = || changes.sets.iter().copied().filter(|set| is_inside(set.0));
    let is_untracked = sets().any(|set| set.1 == Value::Untracked)
        || is_opaque_restore && sets().all(|set| set.1 == Value::Other);
    let fate = match is_untracked {
        true => Fate::Untracked(site),
        false => Fate::Lost(site),
    };
    state.set_fate(&write.units, fate, machine);
    for (reg, _) in sets().filter(|set| set.1 == Value::entry(set.0)) {
        state.set_fate(machine.units.of(reg), Fate::Kept, machine);
    }
    for (reg, value) in sets().filter(|set| set.1 != Value::entry(set.0)) {
        match value {
            Value::Other | Value::Untracked => {}
            Value::At(_, offset) if offset != 0 && !value.is_followed(machine) => {}
            _ => state.held.push((reg, value)),
        }
    }
}
