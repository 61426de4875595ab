//! What an instruction does, in terms that know no state and no architecture.
//!
//! An [`Isa`] decodes an instruction into [`Effect`]s, and an [`Abi`] says what the platform expects
//! of a function. The analyses read only these.
//!
//! All effects of one instruction read the state before it, and their writes then happen together.
//! A def that no effect writes gets a value of which nothing is known, so an instruction without
//! effects is an opaque operation. Calls, masks and returns are read from the instruction itself.

mod abi;
mod bits;
mod decoder;
mod isa;
mod sum;

pub use abi::{Abi, Pops, Roles, Signature, StackAlignment, TableLimits};
pub use bits::{Bits, Doubt, Inputs, Skew, bit_range, low_mask};
pub use decoder::Decoder;
pub use isa::{Isa, Kind, Predicate};
pub use sum::Sum;

use crate::mir::Instr;
use crate::reg::PhysReg;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    /// What that operand names: a register, physical or virtual. Where it is read, also an
    /// immediate, or the address of a stack object or symbol.
    Operand(u16),
    /// A register that the opcode implies, or a part of an operand.
    Reg(PhysReg),
}

/// A value, computed in the width of the register that receives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expr {
    /// A constant, a copy or an addition.
    Sum(Sum),
    Binary(Operator, Location, Location),
    /// `of & keep | set`.
    Insert {
        of: Location,
        keep: i64,
        set: i64,
    },
    /// The low 32 bits, with their sign extended.
    SignedWord(Sum),
    /// Bits of the location, masked or shifted in a way that is not spelled out.
    BitsOf(Location),
    /// The low 32 bits, rotated left.
    RotatedWord(Location, u8),
    /// A word that packs these of [`Isa::fields`], by a bit for each. The other bits are undefined.
    Packed(u8),
    /// The field with this bit, taken from a packed word.
    Field(Location, u8),
    Opaque,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    And,
    Multiply,
    ShiftLeft,
}

/// A move between a register and memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Transfer {
    pub register: Location,
    pub address: Sum,
    pub size: i64,
    /// The bytes are all of the register. Otherwise a store truncates it, and a load extends them.
    pub whole: bool,
}

/// A reversible change to a pointer's spare bits, which has to be undone before the function leaves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    /// A signature under this key, with the stack pointer as its modifier.
    Signature(char),
    Tag,
    /// A copy on the processor's shadow stack.
    Shadow,
}

/// A keyed hash of a return address and a modifier, which is kept apart from the address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hash {
    pub of: Location,
    pub modifier: Location,
    pub place: HashPlace,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HashPlace {
    Register(PhysReg),
    Memory(Sum),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Set(Location, Expr),
    Load(Transfer),
    Store(Transfer),
    /// An opaque operation reads memory here.
    Reads(Sum),
    /// An opaque operation writes memory here: this many bytes, or as many as its memory operand says.
    Writes(Sum, Option<i64>),
    /// The register keeps its value, apart from the mark.
    Marks(PhysReg, Mark),
    Unmarks(PhysReg, Mark),
    Hashes(Hash),
    /// It traps unless the place holds this hash.
    ChecksHash(Hash),
    /// The next branch tests these two, unless the flags change before it.
    Compares(Location, Location),
    /// Goes to the block of this number if the compared values are equal, or if they are not.
    Branches {
        to: u32,
        if_equal: bool,
    },
    /// Goes to the block of this number if the first of the compared values is the higher.
    BranchesIfHigher(u32),
    /// Goes to the block of this number if the first of the compared values is no less, with signs.
    BranchesIfAtLeast(u32),
    /// Takes one from the register, and goes round again unless that leaves zero.
    CountsDown(PhysReg),
    /// It is a return, although its opcode is not marked as one.
    Leaves,
    /// The return goes to this address, not to the one in the link register.
    ReturnsTo(Sum),
    /// The return goes to the address that is stored here.
    ReturnsThrough(Sum),
    /// The return takes this many bytes of arguments off the stack.
    Releases(i64),
    /// The defs leave the bits of wider registers as they are.
    KeepsUpperBits,
    /// The defs change only the bits above their widest sub-register.
    ChangesOnlyUpperBits,
    /// It does something that effects cannot say. The text completes a sentence about it.
    Unfollowable(&'static str),
}

impl Location {
    /// The physical register that it is in `instr`, if it is one.
    pub fn register(self, instr: &Instr) -> Option<PhysReg> {
        match self {
            Self::Operand(index) => instr.reg(index.into()),
            Self::Reg(reg) => Some(reg).filter(|&reg| reg != PhysReg::NONE),
        }
    }
}

impl From<usize> for Location {
    fn from(index: usize) -> Self {
        Self::Operand(index as u16)
    }
}

impl From<PhysReg> for Location {
    fn from(reg: PhysReg) -> Self {
        Self::Reg(reg)
    }
}

impl From<Sum> for Expr {
    fn from(sum: Sum) -> Self {
        Self::Sum(sum)
    }
}

impl Effect {
    /// Where it accesses memory.
    pub fn address(&self) -> Option<Sum> {
        match *self {
            Self::Load(transfer) | Self::Store(transfer) => Some(transfer.address),
            Self::Reads(address) | Self::Writes(address, _) => Some(address),
            _ => None,
        }
    }
}
