//! What a register or slot can be known to hold, and what can become of an entry value.

use super::fields::Fields;
use crate::reg::PhysReg;
use crate::verify::semantics::Machine;

/// An instruction, by its place among all those of its function.
pub type Site = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Base {
    /// What the register held on entry.
    Entry(PhysReg),
    /// The stack pointer that this instruction moved by an unknown amount.
    Moved(Site),
    /// The stack pointer at the top of this block, whose predecessors disagree on it.
    Joined(u32),
    /// The end of the stack that belongs to the funclet that starts with this block, as its parent sees it.
    Funclet(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    At(Base, i64),
    Const(i64),
    Fields(Fields),
    /// What the register held on entry, with its elements of this many bits in the opposite order.
    Reversed(PhysReg, u32),
    /// What this instruction added to the stack pointer, which was at this distance from the entry's.
    Lowering(Site, i64),
    /// A hash of the return address, with this address as its modifier.
    Hash(Base, i64),
    /// It depends on how the stack happens to be aligned.
    Varying,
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
            Self::Untracked | Self::Varying => self,
            _ => Self::Other,
        }
    }

    /// With its elements of `size` bits in the opposite order.
    pub fn reversed(self, size: u32) -> Self {
        match self {
            Self::At(Base::Entry(reg), 0) => Self::Reversed(reg, size),
            Self::Reversed(reg, earlier) if earlier == size => Self::entry(reg),
            Self::Untracked => self,
            _ => Self::Other,
        }
    }

    /// Whether a part of its bits depends on how the stack happens to be aligned.
    pub fn varies_if_masked(self, machine: &Machine) -> bool {
        self == Self::Varying || self.is_followed(machine)
    }

    /// Whether it is an address on the stack or the shadow call stack, the only memory that we follow.
    pub fn is_followed(self, machine: &Machine) -> bool {
        match self {
            Self::At(Base::Entry(reg), _) => {
                reg == machine.stack_pointer || machine.shadow_stacks.contains(&reg)
            }
            Self::At(..) => true,
            _ => false,
        }
    }

    /// Its distance from the entry's stack pointer, if that is known.
    pub fn height(self, machine: &Machine) -> Option<i64> {
        match self {
            Self::At(Base::Entry(reg), offset) if reg == machine.stack_pointer => Some(offset),
            _ => None,
        }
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
    /// It held the frame's address when a call or inline assembly overwrote it.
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
