//! What one instruction does. Its terms speak of the state just before it, and its writes all
//! happen together.

use std::ops::RangeInclusive;
use std::rc::Rc;

use smallvec::SmallVec;

use super::registers::KeptLanes;
use super::term::{Cell, Term};
use crate::mir::Instr;
use crate::reg::PhysReg;

pub type Writes = SmallVec<[(Cell, Term); 2]>;

#[derive(Clone, Default)]
pub struct Step {
    pub guard: Option<Box<Guard>>,
    /// [`super::Op::Loaded`] names what each reads. They come before the stores.
    pub loads: Vec<Access>,
    pub stores: Vec<(Access, Term)>,
    pub event: Option<Box<Event>>,
    /// A call's mask, which acts before `writes`.
    pub keeps: Option<Rc<KeptLanes>>,
    pub writes: Writes,
    /// A branch or an exit happens only if this bit is set.
    pub condition: Option<Term>,
    /// Where an indirect branch goes.
    pub destination: Option<Term>,
    /// The branch goes to just after the next instruction.
    pub skips_one: bool,
    /// An atomic operation that comes before `writes`. Those find what it has read in [`Cell::RESERVED`].
    pub update: Option<Box<Update>>,
    /// A sum, and a test under which its flags say that it may be anything.
    pub wraps: Option<Box<[Term; 2]>>,
    pub notes: Vec<Note>,
    /// The immediates that its encoding limits.
    pub fields: SmallVec<[Field; 1]>,
    /// Why it cannot be described. The text completes a sentence about the instruction.
    pub obstacle: Option<&'static str>,
}

/// The instruction runs only if `test` holds.
#[derive(Clone)]
pub struct Guard {
    pub test: Term,
    /// What its virtual defs get if it does not run.
    pub otherwise: Writes,
}

/// The events of a loop that loads and reserves some bytes, and stores to them if they are still reserved.
#[derive(Clone)]
pub struct Update {
    pub bits: u32,
    pub load: Term,
    /// That of the new value, and that of the old one.
    pub stores: [Term; 2],
    /// Whether the new value is stored at all.
    pub test: Option<(Term, Otherwise)>,
}

/// What a compare-and-swap does if its comparison fails.
#[derive(Clone, Copy)]
pub enum Otherwise {
    Leaves,
    StoresBack { retries: bool },
}

#[derive(Clone, Copy)]
pub struct Access {
    pub extent: Extent,
    /// Of the value. A scalable register has more than its bytes at the length that frames are followed at.
    pub bits: u32,
    /// The processor faults unless the address is a multiple of this.
    pub alignment: u32,
    /// A mask leaves out some of its bytes, which then need not exist.
    pub is_masked: bool,
    /// It goes past the cache, and so other threads may see it out of order.
    pub is_non_temporal: bool,
    pub claims: Claims,
}

#[derive(Clone, Copy)]
pub enum Extent {
    Bytes {
        address: Term,
        count: u32,
    },
    /// What an opaque operation touches, in a way of its own. Equal operations touch the same.
    Opaque {
        operation: Term,
        near: Option<Term>,
    },
}

/// What an access's memory operands say of it.
#[derive(Clone, Copy, Default)]
pub struct Claims {
    /// It is volatile, or atomic with an ordering.
    pub is_ordered: bool,
    /// It has to be made in one piece, even if it may move.
    pub is_atomic: bool,
    /// The memory never changes.
    pub is_constant: bool,
    pub is_dereferenceable: bool,
    /// They name what is accessed and have its size, so alias analysis can speak of it.
    pub is_named: bool,
    /// It is to no byte of memory.
    pub is_beside: bool,
    pub alignment: u32,
    /// An opaque access stays within this many bytes from its address, unless that is 0.
    pub bound: u32,
}

/// What the world outside sees: a call, an exit or another side effect. No access to memory may pass it.
#[derive(Clone)]
pub struct Event {
    pub operation: Term,
    /// The registers in which it takes values by convention.
    pub reads: Vec<(PhysReg, Term)>,
}

/// An immediate operand, with the values that its field can hold.
#[derive(Clone, Debug)]
pub struct Field {
    pub operand: usize,
    pub range: RangeInclusive<i64>,
    pub multiple: i64,
}

/// What an instruction does to the return address or to the frame, and changes no value of the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Note {
    /// The register keeps its value, apart from the mark.
    Marks(PhysReg, Mark),
    Unmarks(PhysReg, Mark),
    Hashes(Hash),
    /// It traps unless the place holds this hash.
    ChecksHash(Hash),
    /// It is a return, although its opcode is not marked as one, or not as one that always leaves.
    Leaves,
    /// The return goes to this address, not to the one in the link register.
    ReturnsTo(Term),
    /// The return takes this many bytes of arguments off the stack.
    Releases(i64),
    /// What it does to the frame cannot be said. The text completes a sentence about it.
    HidesFrame(&'static str),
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
    pub of: Term,
    pub modifier: Term,
    pub place: HashPlace,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HashPlace {
    Register(PhysReg),
    Memory(Term),
}

impl Field {
    pub fn holds(&self, value: i64) -> bool {
        self.range.contains(&value) && value % self.multiple == 0
    }
}

impl Extent {
    /// What two accesses to the same memory have in common.
    pub fn key(self) -> Term {
        match self {
            Self::Bytes { address, .. } => address,
            Self::Opaque { operation, .. } => operation,
        }
    }

    /// 0 if that is not known.
    pub fn count(self) -> u32 {
        match self {
            Self::Bytes { count, .. } => count,
            Self::Opaque { .. } => 0,
        }
    }
}

impl Step {
    /// The first immediate of its instruction that its field cannot hold.
    pub fn misfit(&self, instr: &Instr) -> Option<(&Field, i64)> {
        let values = self
            .fields
            .iter()
            .filter_map(|it| Some((it, instr.imm(it.operand)?)));
        values
            .into_iter()
            .find(|&(field, value)| !field.holds(value))
    }

    /// All that it needs whether or not its writes are used.
    pub fn uses(&self) -> impl Iterator<Item = Term> {
        let stores = self.stores.iter();
        let event = self.event.iter();
        (self.loads.iter().map(|load| load.extent.key()))
            .chain(stores.flat_map(|&(access, value)| [access.extent.key(), value]))
            .chain(event.flat_map(|it| it.reads.iter().map(|read| read.1).chain([it.operation])))
    }
}
