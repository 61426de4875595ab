//! What is known at one point of a function, and how two such states join.

use super::bits::Bits;
use super::low_bits::KnownBits;
use super::seals::Marked;
use super::value::{Base, Fate, Site, Value};
use crate::reg::PhysReg;
use crate::verify::semantics::Machine;
use crate::verify::semantics::units::Unit;

/// Slots beyond this are not remembered, which keeps large functions linear. Saves come first.
pub const MAX_SLOTS: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    pub base: Base,
    pub offset: i64,
    pub size: i64,
    pub value: Value,
    /// It has been below the stack pointer and its red zone.
    pub exposed: bool,
}

/// A load of a saved register's entry value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Restore {
    pub reg: PhysReg,
    pub site: Site,
    /// The write whose value it replaced, if the register no longer had its entry value.
    pub replaced: Option<Site>,
}

#[derive(Clone, Debug)]
pub struct FrameState {
    pub stack: Value,
    /// By unit.
    pub fates: Vec<Fate>,
    /// The registers that hold a known value other than their own entry value.
    pub held: Vec<(PhysReg, Value)>,
    pub slots: Vec<Slot>,
    /// Those whose register has not been written since.
    pub restores: Vec<Restore>,
    /// The marks that have been made and not undone, oldest first.
    pub marks: Vec<Marked>,
    pub bits: KnownBits,
    /// The calls that some path has passed and that may return again.
    pub jump_targets: Vec<Site>,
    /// Since the last call, the code may have begun to take its frame down.
    pub in_epilogue: bool,
}

impl FrameState {
    pub fn on_entry(stack: Bits, machine: &Machine) -> Self {
        let mut state = Self {
            stack: Value::entry(machine.stack_pointer),
            fates: vec![Fate::Kept; machine.units.count()],
            held: Vec::new(),
            slots: Vec::new(),
            restores: Vec::new(),
            marks: Vec::new(),
            bits: KnownBits::on_entry(stack, machine),
            jump_targets: Vec::new(),
            in_epilogue: false,
        };
        // The stack pointer has a field of its own, so its units need no fate.
        state.set_fate(
            machine.units.of(machine.stack_pointer),
            Fate::Lost(0),
            machine,
        );
        if machine.roles.call_pushes_return_address {
            state.store(
                state.stack,
                machine.word,
                Value::entry(machine.link),
                machine,
            );
        }
        state
    }

    pub fn read(&self, reg: PhysReg, machine: &Machine) -> Value {
        if reg == machine.stack_pointer {
            return self.stack;
        }
        let units = machine.units.of(reg).iter();
        let worst = units.map(|unit| self.fates[unit.index()]).max();
        if worst == Some(Fate::Kept) {
            return Value::entry(reg);
        }
        let known = self.held.iter().find_map(|&(holder, value)| match value {
            _ if holder == reg => Some(value),
            Value::At(Base::Entry(source), 0) => {
                same_part(reg, holder, source, machine).map(Value::entry)
            }
            _ => None,
        });
        match (known, worst) {
            (Some(value), _) => value,
            (None, Some(Fate::Untracked(_))) => Value::Untracked,
            (None, _) => Value::Other,
        }
    }

    pub fn slot_at(&self, address: Value) -> Option<Slot> {
        self.slots
            .iter()
            .copied()
            .find(|slot| Value::At(slot.base, slot.offset) == address)
    }

    /// What a load of `size` bytes gives.
    pub fn fetch(&self, address: Value, size: i64) -> Value {
        match (self.slot_at(address), address) {
            (Some(slot), _) if slot.size == size => slot.value,
            (_, Value::At(Base::Moved(_) | Base::Joined(_), _) | Value::Untracked) => {
                Value::Untracked
            }
            _ => Value::Other,
        }
    }

    pub fn store(&mut self, address: Value, size: i64, value: Value, machine: &Machine) {
        let (Value::At(base, offset), true) = (address, address.is_followed(machine)) else {
            return;
        };
        let overlaps = |slot: &Slot| {
            slot.offset < offset.saturating_add(size)
                && offset < slot.offset.saturating_add(slot.size)
        };
        self.slots
            .retain(|slot| slot.base != base || !overlaps(slot));
        let is_worth_keeping = !matches!(value, Value::Other | Value::Varying);
        if is_worth_keeping && self.slots.len() < MAX_SLOTS {
            self.slots.push(Slot {
                base,
                offset,
                size,
                value,
                exposed: false,
            });
        }
    }

    /// Flags the slots that a signal handler may now overwrite.
    pub fn expose_below_stack(&mut self, red_zone: i64) {
        if let Value::At(base, top) = self.stack {
            for slot in &mut self.slots {
                slot.exposed |= slot.base == base && slot.offset < top.saturating_sub(red_zone);
            }
        }
    }

    pub fn set_fate(&mut self, units: &[Unit], fate: Fate, machine: &Machine) {
        for unit in units {
            self.fates[unit.index()] = fate;
        }
        let untouched = |reg| {
            !machine
                .units
                .of(reg)
                .iter()
                .any(|unit| units.contains(unit))
        };
        self.held.retain(|&(reg, _)| untouched(reg));
        self.bits.registers.retain(|&(reg, _)| untouched(reg));
        self.restores.retain(|restore| untouched(restore.reg));
    }

    /// Keeps what holds in both, with `stack` as the stack pointer. Returns whether anything changed.
    pub fn join(&mut self, other: &Self, stack: Value) -> bool {
        let sizes = |state: &Self| {
            let exposed = state.slots.iter().filter(|slot| slot.exposed).count();
            let lists = [
                state.held.len(),
                state.slots.len(),
                state.restores.len(),
                state.marks.len(),
                state.jump_targets.len(),
            ];
            (state.stack, lists, exposed, state.in_epilogue)
        };
        let before = sizes(self);
        self.held.retain(|entry| other.held.contains(entry));
        self.join_slots(other, stack);
        for restore in &other.restores {
            if !self.restores.iter().any(|known| known.reg == restore.reg) {
                self.restores.push(*restore);
            }
        }
        if other.marks.len() > self.marks.len() {
            self.marks.clone_from(&other.marks);
        }
        for target in &other.jump_targets {
            if !self.jump_targets.contains(target) {
                self.jump_targets.push(*target);
            }
        }
        self.in_epilogue |= other.in_epilogue;
        let mut changed = self
            .bits
            .join(&other.bits, [self.stack, other.stack], stack);
        self.stack = stack;
        changed |= sizes(self) != before;
        for (fate, &other) in self.fates.iter_mut().zip(&other.fates) {
            changed |= fate != &other && fate.worsen(other);
        }
        changed
    }

    fn join_slots(&mut self, other: &Self, stack: Value) {
        let is_like = |one: &Slot, other: &Slot| (one.size, one.value) == (other.size, other.value);
        // A back chain is at the top of the stack, wherever each path has put that.
        let top = self.slot_at(self.stack).filter(|top| {
            [self.stack, other.stack] != [stack; 2]
                && other
                    .slot_at(other.stack)
                    .is_some_and(|other| is_like(top, &other))
        });
        self.slots.retain_mut(|slot| {
            let same = other.slot_at(Value::At(slot.base, slot.offset));
            slot.exposed |= same.is_some_and(|same| same.exposed);
            same.is_some_and(|same| is_like(slot, &same))
        });
        if let (Some(top), Value::At(base, offset), None) = (top, stack, self.slot_at(stack)) {
            self.slots.push(Slot {
                base,
                offset,
                ..top
            });
        }
    }
}

/// The register that is to `source` what `part` is to `whole`.
fn same_part(part: PhysReg, whole: PhysReg, source: PhysReg, machine: &Machine) -> Option<PhysReg> {
    let tables = machine.tables;
    if !tables.super_regs(part).contains(&whole) {
        return None;
    }
    let (index, _) = tables
        .indexed_sub_regs(whole)
        .find(|&(_, sub)| sub == part)?;
    tables
        .indexed_sub_regs(source)
        .find(|&(other, _)| other == index)
        .map(|(_, sub)| sub)
}
