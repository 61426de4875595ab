//! Symbolic values. Equal terms are stored once, since plain trees grow exponentially.

use std::cell::RefCell;
use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use crate::reg::PhysReg;
use crate::verify::budget::Budget;

/// A string of bits, counted from the least significant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Term(u32);

pub type List = SmallVec<[Term; 4]>;

/// The spelling of an operation or a symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Name(u32);

/// What holds a value. No two cells overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cell {
    /// A physical register that is part of no other, tuples aside.
    Register(PhysReg),
    /// As wide as the physical cell that it would get. A tuple has one for each member.
    Virtual { number: u32, member: u8 },
    /// Eight bytes of spill space. `surplus` holds the bits that a register has beyond its slot's
    /// nominal size, as a scalable vector does.
    Stack {
        area: Area,
        word: i32,
        surplus: bool,
    },
}

/// What a stack address counts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Area {
    /// The stack pointer on entry.
    Incoming,
    /// The stack pointer after a realignment.
    Realigned(u32),
    /// `%stack.N`, before it has a place.
    Object(u32),
    /// The stack pointer in the call sequence that starts on this line, before there is a frame.
    Outgoing(u32),
    /// The stack or frame pointer elsewhere, before there is a frame.
    Body(PhysReg),
}

/// When memory is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum When {
    /// The memory never changes.
    Whenever,
    /// After this many events of the segment.
    After(u32),
    /// In a later segment, after some of its events.
    Later,
}

/// What an access's memory operands say of it. This picks the kind of memory, never the address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Hint {
    Program,
    Spill,
    Missing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub when: When,
    pub hint: Hint,
    pub bytes: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// In the earlier version, a value that nothing may rely on. In the later one, garbage.
    Undefined,
    /// With its sign extended to any width.
    Constant(i64),
    /// An operand that is part of an operation's identity, such as a shift count or a condition code.
    Immediate(i64),
    Symbol(Name),
    Address(Area, i64),
    /// What a cell holds at the start of the step or segment.
    Entry(Cell),
    /// What a register holds when the function is called.
    Initial(PhysReg),
    /// A result of the segment's `barrier`-th call or other ordered event.
    Outcome {
        barrier: u32,
        part: u32,
    },
    /// The stack protector's canary, however the target loads it.
    Canary,
    /// The bits of its argument from this one up.
    Slice(u32),
    /// Its arguments side by side, the first lowest.
    Concat,
    /// Its argument plus an immediate.
    Offset(i64),
    Add,
    Scale(i64),
    SignExtend,
    /// `arguments[0] & arguments[1] | arguments[2]`, where the last two are constants.
    Masked,
    /// One bit that says whether its two arguments are equal.
    Equal,
    /// One result of an operation that is known by name only. The arguments in the bit set
    /// `commuting` may be swapped.
    Apply {
        name: Name,
        result: u32,
        commuting: u8,
    },
    /// Memory at the address in its argument. Without one, memory as a whole.
    Load(Access),
    /// What a copy leaves above the bits that it copies: zero where its argument is zero, else undefined.
    Residue,
    /// Two ways to write one value.
    Either,
    /// A register's value in a memory format, such as a double as a float.
    Pack,
    /// The inverse of [`Kind::Pack`].
    Unpack,
}

#[derive(Clone, Copy, Debug)]
pub struct Node {
    pub kind: Kind,
    pub bits: u32,
    first: u32,
    count: u16,
    /// Its size as a tree.
    pub size: u16,
    /// It depends on the state at the segment's start, so it means something else in each version.
    pub is_open: bool,
    /// It depends on an event of its segment, so it has no meaning before that.
    pub is_local: bool,
    /// Only an earlier segment can tell what kind of term it is.
    pub is_pending: bool,
    /// A hash that leaves out cells and widths. Corresponding terms usually have the same.
    pub shape: u32,
}

/// With the budget of the proof that they are for.
pub struct Terms(RefCell<Store>, Budget);

#[derive(Default)]
struct Store {
    nodes: Vec<Node>,
    arguments: Vec<Term>,
    table: HashTable<(u64, Term)>,
    names: FxHashMap<Box<str>, Name>,
}

impl Store {
    fn arguments(&self, node: &Node) -> &[Term] {
        &self.arguments[node.first as usize..][..node.count.into()]
    }
}

impl Terms {
    pub(crate) fn new(budget: Budget) -> Self {
        Self(RefCell::default(), budget)
    }

    pub(crate) fn budget(&self) -> &Budget {
        &self.1
    }

    pub fn name(&self, text: &str) -> Name {
        let names = &mut self.0.borrow_mut().names;
        names.get(text).copied().unwrap_or_else(|| {
            let name = Name(names.len() as u32);
            names.insert(text.into(), name);
            name
        })
    }

    pub fn node(&self, term: Term) -> Node {
        self.0.borrow().nodes[term.0 as usize]
    }

    pub fn kind(&self, term: Term) -> Kind {
        self.node(term).kind
    }

    pub fn bits(&self, term: Term) -> u32 {
        self.node(term).bits
    }

    pub fn arguments(&self, term: Term) -> List {
        let store = self.0.borrow();
        List::from_slice(store.arguments(&store.nodes[term.0 as usize]))
    }

    /// The first argument, of a kind that has one.
    pub fn argument(&self, term: Term) -> Term {
        let store = self.0.borrow();
        store.arguments[store.nodes[term.0 as usize].first as usize]
    }

    pub fn leaf(&self, kind: Kind, bits: u32) -> Term {
        self.intern(kind, &[], bits)
    }

    /// The term just as given. [`Self::build`] simplifies first.
    pub(super) fn intern(&self, kind: Kind, arguments: &[Term], bits: u32) -> Term {
        self.budget().spend(1);
        let store = &mut *self.0.borrow_mut();
        let hash = FxBuildHasher.hash_one((kind, bits, arguments));
        let is_same = |&(other, term): &(u64, Term)| {
            let node = &store.nodes[term.0 as usize];
            other == hash
                && (node.kind, node.bits) == (kind, bits)
                && store.arguments(node) == arguments
        };
        if let Some(&(_, term)) = store.table.find(hash, is_same) {
            return term;
        }
        let mut node = Node {
            kind,
            bits,
            first: store.arguments.len() as u32,
            count: arguments.len() as u16,
            size: 1,
            is_open: matches!(kind, Kind::Entry(_) | Kind::Load(..)),
            is_local: matches!(
                kind,
                Kind::Outcome { .. }
                    | Kind::Load(Access {
                        when: When::After(1..),
                        ..
                    })
            ),
            is_pending: matches!(kind, Kind::Entry(_)),
            shape: own_shape(kind),
        };
        let passes_through = matches!(
            kind,
            Kind::Slice(_) | Kind::Concat | Kind::Residue | Kind::Unpack
        );
        for argument in arguments {
            let argument = &store.nodes[argument.0 as usize];
            node.size = node.size.saturating_add(argument.size);
            node.is_open |= argument.is_open;
            node.is_local |= argument.is_local;
            node.is_pending |= argument.is_pending && passes_through;
            let scrambled = argument.shape.wrapping_mul(0x9e37_79b9).rotate_left(7);
            let part = if passes_through {
                argument.shape
            } else {
                scrambled
            };
            node.shape = node.shape.wrapping_add(part);
        }
        let term = Term(store.nodes.len() as u32);
        store.nodes.push(node);
        store.arguments.extend_from_slice(arguments);
        store
            .table
            .insert_unique(hash, (hash, term), |entry| entry.0);
        term
    }
}

fn own_shape(kind: Kind) -> u32 {
    match kind {
        Kind::Apply { .. }
        | Kind::Add
        | Kind::Offset(_)
        | Kind::Immediate(_)
        | Kind::Symbol(_)
        | Kind::Outcome { .. } => FxBuildHasher.hash_one(kind) as u32,
        Kind::Load(..) => 1,
        _ => 0,
    }
}
