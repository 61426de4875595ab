//! One instruction's effect. An architecture describes it through [`Step`]; whatever it leaves
//! undescribed simply loses the registers that it defines.

use super::state::{Base, Fate, Restore, Site, Slot, State, Value};
use crate::mir::{Frame, Instr, MemBase, Operand};
use crate::reg::PhysReg;
use crate::verify::machine::Machine;

/// Slots beyond this are not remembered, which keeps large functions linear. Saves come first.
const MAX_SLOTS: usize = 256;

/// Reads see the state before the instruction; writes take effect together afterwards.
pub struct Step<'a> {
    pub machine: &'a Machine<'a>,
    pub instr: &'a Instr,
    pub name: &'a str,
    frame: &'a Frame,
    state: &'a State,
    effect: Effect,
}

#[derive(Default)]
pub struct Effect {
    sets: Vec<(PhysReg, Value)>,
    stores: Vec<(Value, i64, Value)>,
    loads: bool,
    /// It stores a whole register, whatever that holds.
    spills: bool,
    /// The size and value of a store to wherever the stack pointer ends up.
    back_chain: Option<(i64, Value)>,
    /// The register that it copies to the stack pointer.
    stack_source: Option<PhysReg>,
    /// Its defs change only themselves, not the bits above them.
    narrow: bool,
    /// Its defs change only the bits above their widest sub-register.
    upper_only: bool,
    /// Where it returns to, if that is not the link register.
    pub destination: Option<Value>,
    pub obstacle: Option<&'static str>,
}

impl<'a> Step<'a> {
    pub fn describe(
        instr: &'a Instr,
        frame: &'a Frame,
        state: &'a State,
        machine: &'a Machine<'a>,
    ) -> Effect {
        let mut step = Self {
            machine,
            instr,
            name: machine.opcode(instr),
            frame,
            state,
            effect: Effect::default(),
        };
        match step.name {
            "COPY" => step.copy(0, 1),
            _ => (machine.isa.execute)(&mut step),
        }
        step.effect
    }

    pub fn named(&self, name: &str) -> PhysReg {
        self.machine.tables.reg(name).unwrap_or_default()
    }

    pub fn reg(&self, index: usize) -> PhysReg {
        self.instr.reg(index).unwrap_or_default()
    }

    pub fn read(&self, reg: PhysReg) -> Value {
        match reg == PhysReg::NONE || self.machine.tables.is_constant(reg) {
            true => Value::Const(0),
            false => self.state.read(reg, self.machine),
        }
    }

    /// The value of a register or immediate operand; `$noreg` counts as 0.
    pub fn value(&self, index: usize) -> Value {
        match self.instr.operands.get(index) {
            Some(Operand::Reg(operand)) => self.read(operand.reg),
            Some(Operand::Imm(immediate)) => Value::Const(immediate.value),
            _ => Value::Other,
        }
    }

    pub fn scaled(&self, index: usize, factor: i64) -> Value {
        self.value(index).map(|value| value.wrapping_mul(factor))
    }

    pub fn is_stack_address(&self, value: Value) -> bool {
        is_followed(value, self.machine)
    }

    pub fn stack(&self) -> Value {
        self.read(self.machine.stack_pointer)
    }

    pub fn write(&mut self, reg: PhysReg, value: Value) {
        if reg != PhysReg::NONE {
            self.effect.sets.push((reg, value));
        }
    }

    pub fn set(&mut self, index: usize, value: Value) {
        self.write(self.reg(index), value);
    }

    pub fn copy(&mut self, to: usize, from: usize) {
        if self.reg(to) == self.machine.stack_pointer && self.value(from) == Value::Other {
            self.effect.stack_source = self.instr.reg(from);
        }
        self.set(to, self.value(from));
    }

    pub fn move_stack(&mut self, amount: i64) {
        self.write(self.machine.stack_pointer, self.stack().plus(amount));
    }

    pub fn fetch(&self, address: Value, size: i64) -> Value {
        let Value::At(base, offset) = address else {
            return if address == Value::Untracked {
                address
            } else {
                Value::Other
            };
        };
        let mut slots = self.state.slots.iter();
        match slots.find(|slot| (slot.base, slot.offset, slot.size) == (base, offset, size)) {
            Some(slot) => slot.value,
            None if matches!(base, Base::Entry(_)) => Value::Other,
            None => Value::Untracked,
        }
    }

    pub fn load(&mut self, reg: PhysReg, address: Value, size: i64) {
        self.effect.loads = true;
        let is_unfollowed_restore =
            address == Value::Other && accesses_save_slot(self.instr, self.frame, self.machine);
        self.write(
            reg,
            if is_unfollowed_restore {
                Value::Untracked
            } else {
                self.fetch(address, size)
            },
        );
    }

    pub fn store(&mut self, value: Value, address: Value, size: i64) {
        self.effect.spills = true;
        self.effect.stores.push((address, size, value));
    }

    pub fn store_at_new_stack(&mut self, value: Value, size: i64) {
        self.effect.back_chain = Some((size, value));
    }

    /// Moves all of `reg` to or from memory.
    pub fn transfer(&mut self, is_load: bool, reg: PhysReg, address: Value, size: i64) {
        match is_load {
            true => self.load(reg, address, size),
            false => self.store(self.read(reg), address, size),
        }
    }

    /// Moves registers to or from consecutive slots.
    pub fn transfer_all(&mut self, is_load: bool, regs: &[PhysReg], address: Value, size: i64) {
        for (&reg, index) in regs.iter().zip(0..) {
            self.transfer(is_load, reg, address.plus(index * size), size);
        }
    }

    /// A store of part of a register, or of something else. Its memory operand may describe the
    /// whole object, so only an access at the object's start gives a size.
    pub fn scribble(&mut self, address: Value) {
        let size = self
            .instr
            .mem_operands
            .iter()
            .find(|access| access.store && access.offset == 0)
            .and_then(|access| access.size);
        self.effect
            .stores
            .push((address, size.map_or(1, |size| size as i64), Value::Other));
    }

    pub fn returns_to(&mut self, destination: Value) {
        self.effect.destination = Some(destination);
    }

    pub fn leaves_upper_bits(&mut self) {
        self.effect.narrow = true;
    }

    pub fn changes_only_upper_bits(&mut self) {
        self.effect.upper_only = true;
    }

    pub fn cannot_follow(&mut self, reason: &'static str) {
        self.effect.obstacle = Some(reason);
    }
}

impl Effect {
    /// Whether `instr` saves a register in a way, or in a place, that cannot be followed.
    pub fn misses_save(&self, instr: &Instr, frame: &Frame, machine: &Machine) -> bool {
        let stores = machine.tables.desc(instr.opcode).may_store();
        // PowerPC works out where these go by arithmetic that a probing loop hides.
        let is_lost_save = |&(address, _, value): &(Value, i64, Value)| {
            let is_it = |reg: &PhysReg| value == Value::entry(*reg);
            instr.mem_operands.is_empty()
                && !is_followed(address, machine)
                && machine.frame_pointers.iter().any(is_it)
        };
        self.stores.iter().any(is_lost_save)
            || stores
                && !self.spills
                && accesses_save_slot(instr, frame, machine)
                && self.sets.is_empty()
    }

    /// `moved` is what the stack pointer becomes if it is written with something unknown.
    pub fn apply(
        &self,
        instr: &Instr,
        site: Site,
        moved: Value,
        frame: &Frame,
        state: &mut State,
        machine: &Machine,
    ) {
        // What the program itself stores out of bounds, perhaps on a path that never runs, is not llc's doing.
        let accesses = &instr.mem_operands;
        if accesses.is_empty()
            || accesses
                .iter()
                .any(|access| !matches!(access.base, MemBase::Ir(_)))
        {
            self.stores
                .iter()
                .for_each(|&(address, size, value)| store(state, address, size, value, machine));
        }
        let desc = machine.tables.desc(instr.opcode);
        let is_restore = |loads| {
            loads
                && (instr.frame_destroy
                    || instr.mem_operands.is_empty()
                    || accesses_save_slot(instr, frame, machine))
        };
        let restored = self.sets.iter().filter(|&&(reg, value)| {
            is_restore(self.loads || instr.frame_destroy)
                && value == Value::entry(reg)
                && frame
                    .saved_registers()
                    .any(|saved| machine.tables.overlaps(saved, reg))
        });
        let restored: Vec<Restore> = restored
            .map(|&(reg, _)| {
                let replaced = machine
                    .units
                    .of(reg)
                    .iter()
                    .find_map(|unit| state.fates[unit.index()].site());
                Restore {
                    reg,
                    site,
                    replaced,
                }
            })
            .collect();

        let unread_restore = desc.may_load()
            && !self.loads
            && (instr.frame_destroy || accesses_save_slot(instr, frame, machine));
        let fate = if unread_restore {
            Fate::Untracked(site)
        } else {
            Fate::Lost(site)
        };
        // A call leaves the stack pointer as it was, and assembly that names it is trusted to.
        let keeps_stack = desc.is_call()
            || instr.masks().next().is_some()
            || machine.opcode(instr).starts_with("INLINEASM");
        let is_stack = |reg| machine.tables.overlaps(reg, machine.stack_pointer);
        let mut stack = None;
        // llc lets the text of a call leave out its def of the link register.
        let unwritten = desc
            .implicit_defs
            .iter()
            .filter(|&&reg| reg == machine.link && desc.is_call() && !desc.is_return());
        for def in instr.defs().map(|def| def.reg).chain(unwritten.copied()) {
            if is_stack(def) {
                stack = (!keeps_stack).then_some(moved);
            } else if !self
                .sets
                .iter()
                .any(|&(reg, _)| machine.tables.overlaps(reg, def))
            {
                self.overwrite(def, fate, state, machine);
            }
        }
        for &(reg, value) in &self.sets {
            match value {
                Value::At(..) if is_stack(reg) && is_followed(value, machine) => {
                    stack = Some(value)
                }
                _ if is_stack(reg) => stack = Some(moved),
                _ => self.assign(reg, value, site, state, machine),
            }
        }
        if let Some(value) = stack {
            set_stack(state, value, machine);
            state
                .held
                .extend(self.stack_source.map(|source| (source, value)));
            if let Some((size, chain)) = self.back_chain {
                store(state, value, size, chain, machine);
            }
        }
        state.restores.extend(restored);
    }

    fn overwrite(&self, reg: PhysReg, fate: Fate, state: &mut State, machine: &Machine) {
        let units = machine.units.written_by(reg);
        let spared = machine
            .tables
            .sub_regs(reg)
            .first()
            .filter(|_| self.upper_only);
        match spared {
            Some(&low) => state.set_fate(&units[machine.units.of(low).len()..], fate, machine),
            None if self.narrow => state.set_fate(machine.units.of(reg), fate, machine),
            None => state.set_fate(units, fate, machine),
        }
    }

    fn assign(&self, reg: PhysReg, value: Value, site: Site, state: &mut State, machine: &Machine) {
        let fate = if value == Value::Untracked {
            Fate::Untracked(site)
        } else {
            Fate::Lost(site)
        };
        self.overwrite(reg, fate, state, machine);
        if value == Value::entry(reg) {
            state.set_fate(machine.units.of(reg), Fate::Kept, machine);
        } else if is_followed(value, machine)
            || matches!(
                value,
                Value::Const(_) | Value::Fields(..) | Value::Lowering(_) | Value::At(_, 0)
            )
        {
            state.held.push((reg, value));
        }
    }
}

/// The stack pointer is always in `held`, so that its units need no fate.
pub fn set_stack(state: &mut State, value: Value, machine: &Machine) {
    state.set_fate(
        machine.units.of(machine.stack_pointer),
        Fate::Lost(0),
        machine,
    );
    state.held.push((machine.stack_pointer, value));
}

/// Whether it is an address on the stack or the shadow call stack, the only memory that we follow.
pub fn is_followed(value: Value, machine: &Machine) -> bool {
    match value {
        Value::At(Base::Entry(reg), _) => {
            reg == machine.stack_pointer || machine.shadow_stacks.contains(&reg)
        }
        Value::At(..) => true,
        _ => false,
    }
}

fn accesses_save_slot(instr: &Instr, frame: &Frame, machine: &Machine) -> bool {
    let is_judged = |reg| reg == machine.link || !machine.lies_within(reg, &machine.exempt);
    instr.mem_operands.iter().any(|access| match access.base {
        MemBase::Frame(id) => frame
            .object(id)
            .is_some_and(|object| object.callee_saved.is_some_and(is_judged)),
        _ => false,
    })
}

fn store(state: &mut State, address: Value, size: i64, value: Value, machine: &Machine) {
    let Value::At(base, offset) = address else {
        return;
    };
    if !is_followed(address, machine) {
        return;
    }
    let overlaps = |slot: &Slot| {
        slot.offset < offset.saturating_add(size) && offset < slot.offset.saturating_add(slot.size)
    };
    state
        .slots
        .retain(|slot| slot.base != base || !overlaps(slot));
    if !matches!(value, Value::Other | Value::Const(_)) && state.slots.len() < MAX_SLOTS {
        state.slots.push(Slot {
            base,
            offset,
            size,
            value,
        });
    }
}
