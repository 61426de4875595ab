//! What is known at one point of a function, and how two such states join.

use crate::reg::PhysReg;
use crate::verify::machine::Machine;
use crate::verify::units::Unit;

/// An instruction, by its place among all those of its function.
pub type Site = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Base {
    /// What the register held on entry.
    Entry(PhysReg),
    /// The stack pointer that this instruction moved by an unknown amount.
    Moved(Site),
    /// The stack pointer at the top of this block, whose predecessors disagree on it.
    Joined(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    At(Base, i64),
    Const(i64),
    /// PowerPC's condition register: a bit for each field that still had its entry value, and how far it is rotated left.
    Fields(u8, u8),
    /// What PowerPC added to the stack pointer to realign it, from this distance to the entry's.
    Lowering(i64),
    /// Something that the function computed.
    Other,
    /// Possibly an entry value, which went where we could not follow.
    Untracked,
}

impl Value {
    pub fn entry(reg: PhysReg) -> Self {
        Self::At(Base::Entry(reg), 0)
    }

    pub fn plus(self, amount: i64) -> Self {
        match self {
            Self::At(base, offset) => Self::At(base, offset.wrapping_add(amount)),
            Self::Const(value) => Self::Const(value.wrapping_add(amount)),
            Self::Untracked => self,
            Self::Fields(..) | Self::Lowering(_) | Self::Other => Self::Other,
        }
    }

    pub fn sum(self, other: Self) -> Self {
        match (self, other) {
            (value, Self::Const(amount)) | (Self::Const(amount), value) => value.plus(amount),
            (Self::Untracked, _) | (_, Self::Untracked) => Self::Untracked,
            _ => Self::Other,
        }
    }

    /// Applies `operation` to a constant; anything else becomes unknown.
    pub fn map(self, operation: impl FnOnce(i64) -> i64) -> Self {
        match self {
            Self::Const(value) => Self::Const(operation(value)),
            _ => Self::Other,
        }
    }

    pub fn minus(self, other: Self) -> Self {
        self.sum(other.map(i64::wrapping_neg))
    }
}

/// Where a unit's entry value stands. Later variants win a join, and each names the instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fate {
    Kept,
    /// A call claims to keep it, but a linker's thunk may not.
    Thunk(Site),
    /// A call claims to keep it, but the callee's body may be replaced.
    Replaced(Site),
    Untracked(Site),
    Lost(Site),
    /// It held the frame's address when a call clobbered it.
    FrameLost(Site),
}

impl Fate {
    pub fn site(self) -> Option<Site> {
        match self {
            Self::Kept => None,
            Self::Thunk(site)
            | Self::Replaced(site)
            | Self::Untracked(site)
            | Self::Lost(site)
            | Self::FrameLost(site) => Some(site),
        }
    }

    /// Takes `other` if it is of a later kind. Sites are not compared, so that joins settle fast.
    pub fn worsen(&mut self, other: Self) -> bool {
        let worse = other > *self && std::mem::discriminant(self) != std::mem::discriminant(&other);
        if worse {
            *self = other;
        }
        worse
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    pub base: Base,
    pub offset: i64,
    pub size: i64,
    pub value: Value,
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
pub struct State {
    /// By unit.
    pub fates: Vec<Fate>,
    /// The registers that hold a known value other than their own entry value.
    pub held: Vec<(PhysReg, Value)>,
    pub slots: Vec<Slot>,
    /// Those whose register has not been written since.
    pub restores: Vec<Restore>,
}

impl State {
    pub fn read(&self, reg: PhysReg, machine: &Machine) -> Value {
        let worst = machine
            .units
            .of(reg)
            .iter()
            .map(|unit| self.fates[unit.index()])
            .max();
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

    pub fn set_fate(&mut self, units: &[Unit], fate: Fate, machine: &Machine) {
        units
            .iter()
            .for_each(|unit| self.fates[unit.index()] = fate);
        let untouched = |reg| {
            !machine
                .units
                .of(reg)
                .iter()
                .any(|unit| units.contains(unit))
        };
        self.held.retain(|&(reg, _)| untouched(reg));
        self.restores.retain(|restore| untouched(restore.reg));
    }

    /// Keeps what holds in both. Returns whether that is less than before.
    pub fn join(&mut self, other: &Self, block: u32, machine: &Machine) -> bool {
        let stack_pointer = machine.stack_pointer;
        let (mine, theirs) = (
            self.read(stack_pointer, machine),
            other.read(stack_pointer, machine),
        );
        let sizes = |state: &Self| (state.held.len(), state.slots.len(), state.restores.len());
        let before = sizes(self);
        self.held
            .retain(|entry| other.held.contains(entry) || entry.0 == stack_pointer);
        // PowerPC's back chain is at the top of the stack, wherever each path has put that.
        let top = self.slot_at(mine).filter(|top| {
            mine != theirs
                && other
                    .slot_at(theirs)
                    .is_some_and(|other| (other.size, other.value) == (top.size, top.value))
        });
        let top = top.map(|top| Slot {
            base: Base::Joined(block),
            offset: 0,
            ..top
        });
        self.slots
            .retain(|slot| other.slots.contains(slot) && Some(*slot) != top);
        self.slots.extend(top);
        for restore in &other.restores {
            if !self.restores.iter().any(|known| known.reg == restore.reg) {
                self.restores.push(*restore);
            }
        }
        let mut changed = sizes(self) != before;
        for (fate, &other) in self.fates.iter_mut().zip(&other.fates) {
            changed |= fate.worsen(other);
        }
        let joined = Value::At(Base::Joined(block), 0);
        if mine != theirs && mine != joined {
            self.held.retain(|entry| entry.0 != stack_pointer);
            self.held.push((stack_pointer, joined));
            changed = true;
        }
        changed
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
