//! Applies one instruction's effects to a state.

use super::bits::WrittenBits;
use super::evaluate::Evaluator;
use super::reserved::Writer;
use super::stack::Move;
use super::state::{Restore, State};
use super::value::{Base, Fate, Site, Value};
use super::walk::Walk;
use crate::mir::Instr;
use crate::reg::PhysReg;
use crate::verify::effect::{Doubt, Effect, Expr, HashPlace, Kind, Sum, Transfer};
use crate::verify::fault::quote;
use crate::verify::machine::Machine;

/// The effects of one instruction, with their values worked out.
#[derive(Default)]
pub struct Step {
    pub sets: Vec<(PhysReg, Value)>,
    /// The address, its value, the size and what is stored.
    pub stores: Vec<(Sum, Value, i64, Value)>,
    /// The addresses that it reads.
    pub reads: Vec<Value>,
    /// What it sets the stack pointer to.
    stack_source: Option<Sum>,
    /// It loads, or stores, a whole register.
    pub reloads: bool,
    pub spills: bool,
    upper_bits: UpperBits,
    bits: WrittenBits,
    /// Where it returns to, if that is not the usual place.
    pub destination: Option<Value>,
    pub released: i64,
}

#[derive(Clone, Copy, Default)]
enum UpperBits {
    #[default]
    Changed,
    Kept,
    OnlyChanged,
}

impl Step {
    /// A frame's size may be built by instructions of which only the bits are followed.
    fn learn_constant(&mut self, instr: &Instr, machine: &Machine) {
        let Some(&(reg, bits)) = self
            .bits
            .registers
            .iter()
            .rfind(|it| Some(it.0) == instr.reg(0))
        else {
            return;
        };
        let is_whole = machine.general(reg) == reg
            || machine.isa.zero_extends_into(reg, machine.target).is_some();
        let is_unknown = self
            .sets
            .iter()
            .all(|set| set.0 != reg || set.1 == Value::Other);
        if let Some(value) = bits
            .constant(machine.word as u32 * 8)
            .filter(|_| is_whole && is_unknown && !self.reloads)
        {
            self.sets.push((reg, Value::Const(value)));
        }
    }
}

impl<'a> Walk<'_, '_, 'a> {
    pub fn step(
        &mut self,
        instr: &Instr,
        effects: &[Effect],
        site: Site,
        state: &mut State,
    ) -> Step {
        let step = self.evaluate(instr, effects, state);
        if self.is_replaying {
            self.inspect(instr, &step, site, state);
            self.inspect_alignment(instr, effects, site, state);
        }
        self.follow_seals(instr, effects, site, state);
        let restores = self.restores(instr, &step, site, state);
        let stack = self.new_stack(instr, &step, site, state);
        self.write_memory(instr, &step, stack, state);
        let frames = match self.machine.kind(instr) {
            Kind::InlineAsm => self.held_frames(state),
            _ => Vec::new(),
        };
        self.write_registers(instr, &step, site, state);
        self.lose_frames(&frames, site, state);
        if let Some(stack) = stack {
            self.move_stack(instr, &step, stack, site, state);
        }
        self.write_bits(&step.bits, stack.is_some(), state);
        if stack.is_some() || !step.stores.is_empty() {
            state.expose_below_stack(self.caller.red_zone);
        }
        state.in_epilogue |= instr.frame_destroy || !restores.is_empty();
        state.restores.extend(restores);
        step
    }

    fn evaluate(&mut self, instr: &Instr, effects: &[Effect], state: &State) -> Step {
        let (caller, machine) = (self.caller, self.machine);
        let values = Evaluator {
            caller,
            instr,
            state,
        };
        let mut step = Step::default();
        for effect in effects {
            match effect {
                Effect::Set(to, expr) => {
                    let Some(reg) = to.register(instr) else {
                        continue;
                    };
                    if let (Expr::Sum(sum), true) = (expr, machine.is_stack(reg)) {
                        step.stack_source = Some(*sum);
                    }
                    step.sets.push((reg, values.expr(expr)));
                }
                Effect::Load(load) => {
                    let address = values.sum(&load.address);
                    let value = self.loaded(instr, load, address, state);
                    step.reloads |= load.whole || value != Value::Other;
                    step.reads.push(address);
                    step.sets
                        .extend(load.register.register(instr).map(|reg| (reg, value)));
                }
                Effect::Store(store) => {
                    let value = match values.read(store.register) {
                        value @ Value::Fields(..) if store.size >= 4 => value,
                        // A prologue may store the vector length for the unwinder. No other constant matters.
                        Value::Const(_) if !instr.frame_setup => Value::Other,
                        value if store.whole => value,
                        _ => Value::Other,
                    };
                    step.spills = true;
                    step.stores.push((
                        store.address,
                        values.sum(&store.address),
                        store.size,
                        value,
                    ));
                }
                Effect::Reads(address) => step.reads.push(values.sum(address)),
                Effect::Writes(address, size) => {
                    let size = size.unwrap_or_else(|| stored_size(instr));
                    step.stores
                        .push((*address, values.sum(address), size, Value::Other));
                }
                Effect::Marks(reg, _) | Effect::Unmarks(reg, _) => {
                    step.sets.push((*reg, values.read((*reg).into())))
                }
                Effect::Hashes(hash) => match hash.place {
                    HashPlace::Register(reg) => step.sets.push((reg, values.hash(hash))),
                    HashPlace::Memory(at) => {
                        step.stores
                            .push((at, values.sum(&at), machine.word, values.hash(hash)))
                    }
                },
                Effect::ReturnsTo(address) => step.destination = Some(values.sum(address)),
                Effect::ReturnsThrough(address) => {
                    step.destination = Some(state.fetch(values.sum(address), machine.word))
                }
                Effect::Releases(bytes) => step.released = *bytes,
                Effect::KeepsUpperBits => step.upper_bits = UpperBits::Kept,
                Effect::ChangesOnlyUpperBits => step.upper_bits = UpperBits::OnlyChanged,
                Effect::Unfollowable(reason) => self
                    .summary
                    .distrust(format!("{} {reason}", quote(instr, machine.target))),
                Effect::Compares(..)
                | Effect::ChecksHash(_)
                | Effect::Branches { .. }
                | Effect::BranchesIfHigher(_)
                | Effect::BranchesIfAtLeast(_)
                | Effect::CountsDown(_)
                | Effect::Leaves => {}
            }
        }
        let kept = instr.defs().filter(|def| values.only_seems_lost(def));
        step.sets
            .extend(kept.map(|def| (def.reg, state.read(def.reg, machine))));
        if self.code.follows_bits {
            step.bits = values.written_bits(effects);
            step.learn_constant(instr, machine);
        }
        step
    }

    fn loaded(&self, instr: &Instr, load: &Transfer, address: Value, state: &State) -> Value {
        let may_be_packed = load.size == 4 && self.machine.fields().next().is_some();
        match state.fetch(address, load.size) {
            value @ (Value::Fields(..) | Value::Untracked) if may_be_packed => value,
            _ if !load.whole => Value::Other,
            // Only an epilogue's loads have no memory operand. A landing pad may have rebuilt their base.
            _ if address == Value::Other
                && (self.caller.accesses_save_slot(instr)
                    || instr.mem_operands.is_empty() && self.caller.ir.personality.is_some()) =>
            {
                Value::Untracked
            }
            value => value,
        }
    }

    fn restores(&self, instr: &Instr, step: &Step, site: Site, state: &State) -> Vec<Restore> {
        let (machine, frame) = (self.machine, &self.function.frame);
        let is_restore = |&&(reg, value): &&(PhysReg, Value)| {
            value == Value::entry(reg)
                && (instr.frame_destroy
                    || step.reloads
                        && (instr.mem_operands.is_empty() || self.caller.accesses_save_slot(instr)))
                && frame
                    .saved_registers()
                    .any(|saved| machine.tables.overlaps(saved, reg))
        };
        // With a copy of the entry's stack pointer, an epilogue undoes a realignment.
        let is_way_back = |&(reg, value): &(PhysReg, Value)| {
            instr.frame_destroy
                && step.reloads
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
        let restored = step
            .sets
            .iter()
            .filter(|it| is_restore(it) || is_way_back(it));
        restored.map(restore).collect()
    }

    /// The stack pointer afterwards, if the instruction writes it.
    fn new_stack(
        &mut self,
        instr: &Instr,
        step: &Step,
        site: Site,
        state: &State,
    ) -> Option<Value> {
        let machine = self.machine;
        let desc = machine.tables.desc(instr.opcode);
        // A call leaves the stack pointer as it was, and assembly that names it is trusted to.
        let keeps_stack = || {
            desc.is_call()
                || instr.masks().next().is_some()
                || machine.kind(instr) == Kind::InlineAsm
        };
        let value = match step.sets.iter().rfind(|set| machine.is_stack(set.0)) {
            Some(&(_, value)) if value.is_followed(machine) => return Some(value),
            Some(&(_, value)) => value,
            None if instr.defs().any(|def| machine.is_stack(def.reg)) && !keeps_stack() => {
                Value::Other
            }
            None => return None,
        };
        let is_fixed_size = !self.function.frame.has_variable_sized_objects();
        let is_frame_code = instr.frame_setup || instr.frame_destroy;
        let is_foreign = step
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
                && (self.moves.values()).any(|how| matches!(how, Move::Popped(..)))
        };
        let how = if value == Value::Varying {
            Move::Dynamic
        } else if is_fixed_size && !is_frame_code && self.caller.sets_stack_pointer() {
            Move::Restored
        } else if is_foreign {
            Move::Foreign
        } else if let Some(&address) = step.reads.last().filter(|_| !desc.is_call()) {
            Move::Loaded(address)
        } else if !desc.is_call() && reads_argument() {
            Move::Dynamic
        } else if is_fixed_size
            || is_frame_code
            || desc.may_load() && !desc.is_call()
            || value == Value::Untracked
            || may_be_reloaded()
        {
            Move::Unread
        } else {
            Move::Dynamic
        };
        Some(self.moved(site, how))
    }

    fn write_memory(&self, instr: &Instr, step: &Step, stack: Option<Value>, state: &mut State) {
        let machine = self.machine;
        for &(sum, address, size, value) in &step.stores {
            let address = stack
                .filter(|_| step.stack_source == Some(sum))
                .unwrap_or(address);
            if address.is_followed(machine) && !self.caller.stores_for_program(instr, &sum, value) {
                state.store(address, size, value, machine);
            }
        }
    }

    fn write_registers(&self, instr: &Instr, step: &Step, site: Site, state: &mut State) {
        let machine = self.machine;
        let desc = machine.tables.desc(instr.opcode);
        let is_opaque_restore = desc.may_load()
            && !step.reloads
            && (instr.frame_destroy || self.caller.accesses_save_slot(instr));
        let unknown = if is_opaque_restore {
            Value::Untracked
        } else {
            Value::Other
        };
        // llc lets the text of a call leave out its def of the link register.
        let implied = desc.implicit_defs.iter().copied();
        let link =
            implied.filter(|&reg| reg == machine.link && desc.is_call() && !desc.is_return());
        let is_set = |def| {
            step.sets
                .iter()
                .any(|&(reg, _)| machine.tables.overlaps(reg, def))
        };
        let dropped = self.caller.dropped_clobbers.of(instr).iter().copied();
        let defs = instr.defs().map(|def| def.reg).chain(link).chain(dropped);
        let others = defs.filter(|&def| !is_set(def)).map(|def| (def, unknown));
        let sets = step.sets.iter().map(|&(reg, value)| match value {
            Value::Other => (reg, unknown),
            _ => (reg, value),
        });
        for (reg, value) in others
            .chain(sets)
            .filter(|&(reg, _)| !machine.is_stack(reg))
        {
            match self.writer(reg, instr, step) {
                Writer::Llc => assign(reg, value, site, step.upper_bits, state, machine),
                Writer::Program => state.renew(reg, machine),
                Writer::Nobody => {}
            }
        }
    }

    /// An unknown register that makes the new stack pointer is known from then on, relative to that.
    fn move_stack(&self, instr: &Instr, step: &Step, stack: Value, site: Site, state: &mut State) {
        let (machine, before) = (self.machine, state.stack);
        let is_lower = matches!((before, stack), (Value::At(old, from), Value::At(new, to)) if old == new && to <= from);
        state.in_epilogue |= !is_lower && stack.height(machine).is_some();
        state.stack = stack;
        let Some(source) = step.stack_source.filter(|source| source.offset == 0) else {
            return;
        };
        let mut terms = source
            .terms()
            .map(|(location, factor)| (location.register(instr), factor));
        let (reg, value) = match (
            terms.next(),
            terms.next(),
            terms.next(),
            before.height(machine),
        ) {
            (Some((Some(reg), 1)), None, ..) => (reg, stack),
            (Some((Some(base), 1)), Some((Some(reg), 1)), None, Some(height))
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

fn assign(
    reg: PhysReg,
    value: Value,
    site: Site,
    upper_bits: UpperBits,
    state: &mut State,
    machine: &Machine,
) {
    let fate = match value {
        Value::Untracked => Fate::Untracked(site),
        _ => Fate::Lost(site),
    };
    let (own, written) = (machine.units.of(reg), machine.units.written_by(reg));
    let units = match (upper_bits, machine.tables.sub_regs(reg).first()) {
        (UpperBits::OnlyChanged, Some(&low)) => &written[machine.units.of(low).len()..],
        (UpperBits::Kept, _) => own,
        _ => written,
    };
    state.set_fate(units, fate, machine);
    if matches!(value, Value::Other | Value::Untracked) {
        return;
    }
    let is_address = value.is_followed(machine);
    match (value, machine.isa.zero_extends_into(reg, machine.target)) {
        _ if value == Value::entry(reg) => state.set_fate(own, Fate::Kept, machine),
        (Value::Const(bits), Some(whole)) => {
            state.held.push((whole, Value::Const((bits as u32).into())))
        }
        (_, Some(whole)) if is_address && machine.roles.narrow_pointers => {
            state.held.push((whole, value))
        }
        (_, Some(_)) if is_address => {}
        (Value::At(_, offset), _) if offset != 0 && !is_address => {}
        _ => state.held.push((reg, value)),
    }
}
