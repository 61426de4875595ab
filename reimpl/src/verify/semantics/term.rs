//! Symbolic strings of bits. Equal terms are stored once, since plain trees grow exponentially.

use std::cell::RefCell;
use std::hash::{BuildHasher, Hasher};

use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHasher};
use smallvec::SmallVec;

use crate::mir::Function;
use crate::reg::PhysReg;
use crate::verify::budget::Budget;

/// A string of bits, counted from the least significant. A term is younger than its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Term(u32);

pub type List = SmallVec<[Term; 4]>;

/// The spelling of an operation or a symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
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
    /// The program's memory as a whole.
    Memory,
    /// What the next fork goes by.
    Test,
}

impl Cell {
    /// What the load of an atomic update has read.
    pub const RESERVED: Self = Self::spare(0);

    /// One that no register has.
    pub const fn spare(number: u32) -> Self {
        Self::Virtual {
            number,
            member: u8::MAX,
        }
    }
}

/// What a stack address counts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Area {
    /// The stack pointer on entry.
    Incoming,
    /// The stack pointer after a realignment.
    Realigned(u32),
    /// The end of the stack that belongs to the funclet whose first block has this index.
    Funclet(u32),
    /// `%stack.N`, before it has a place.
    Object(u32),
    /// The stack pointer in the call sequence that starts on this line, before there is a frame.
    Outgoing(u32),
    /// The stack or frame pointer elsewhere, before there is a frame.
    Body(PhysReg),
}

/// What a term does to its arguments. Unless a variant says otherwise, they are as wide as the term.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// Each use of it may see other bits.
    Undefined,
    /// Some value that a proof has forgotten. It equals nothing, not even itself.
    Forgotten,
    /// With its sign extended. Only 0 and -1 are wider than 64 bits.
    Constant(i64),
    /// An operand that is part of an opaque operation's identity, such as a lane's number.
    Immediate(i64),
    Symbol(Name),
    Address(Area),
    /// The stack protector's canary, however the target loads it.
    Canary,
    /// What a register holds when the function is called.
    Initial(PhysReg),
    /// An unknown of a proof. See [`Traits::level`] and [`Traits::is_wild`].
    Variable {
        level: u32,
        name: [u32; 2],
        is_wild: bool,
    },

    /// In a step, what a cell holds before it.
    Entry(Cell),
    /// In a step, what this one of its loads reads.
    Loaded(u16),
    /// A result of the event in its argument. In a step it has none, and means the step's own.
    Outcome(u32),
    /// This many bytes of the memory in its first argument, at the address in its second.
    Load(u32),

    /// The bits of its argument from this one up.
    Slice(u32),
    /// Its arguments side by side, the first lowest.
    Concat,
    /// Its argument, which is one bit, in every place.
    Repeat,
    /// Its arguments plus a constant.
    Sum(i64),
    /// Its argument times a constant.
    Scale(i64),
    Multiply,
    /// Rounds towards zero. A divisor of 0 gives all ones, or with signs 1 for a negative dividend.
    Divide {
        signed: bool,
    },
    Not,
    And,
    Or,
    Xor,
    /// The second argument is the count. It has any width and no sign, and may shift all bits out.
    ShiftLeft,
    ShiftRight {
        signed: bool,
    },
    CountOnes,
    /// One bit, of two arguments of one width.
    Equal,
    Less {
        signed: bool,
    },
    /// Its second argument if its first, which is one bit, is set. Otherwise its third.
    Choose,

    /// One result of an operation that is known by name only. The arguments in the bit set
    /// `commuting` may be swapped.
    Opaque {
        name: Name,
        result: u32,
        commuting: u8,
    },
    /// A register's value in a memory format, such as a double as a float.
    Pack,
    /// The inverse of [`Op::Pack`].
    Unpack,
    /// What a copy leaves above the bits that it copies: zero where its argument is zero, else undefined.
    Residue,
    /// Its first argument, which the code promises to be equal to its second.
    Either,
}

impl Op {
    /// The `result` of an opaque operation that limits its one argument in a way that is not known. It
    /// gives 0 just for 0, and leaves its own results as they are.
    pub const CLAMPED: u32 = u32::MAX;

    /// The `result` of an opaque operation that leaves the tail of a vector to the processor. Its arguments are
    /// the vector, how many elements it keeps, and their width. It does not change a vector whose tail is that already.
    pub const ACTIVE: u32 = u32::MAX - 1;

    /// For a hash table. The derived hash takes a tenth of a proof, so the usual ones go round it.
    #[inline(always)]
    fn digest(self) -> u64 {
        let (kind, detail) = match self {
            Self::Undefined => (1, 0),
            Self::Forgotten => (2, 0),
            Self::Concat => (3, 0),
            Self::Not => (4, 0),
            Self::Constant(value) => (5, value as u64),
            Self::Sum(value) => (6, value as u64),
            Self::Slice(low) => (7, low.into()),
            Self::Entry(Cell::Register(reg)) => (8, reg.0.into()),
            Self::Entry(Cell::Virtual { number, .. }) => (9, number.into()),
            _ => return FxBuildHasher.hash_one(self),
        };
        detail.rotate_left(4) ^ kind
    }

    pub(super) fn keeps_active(self) -> bool {
        matches!(self, Self::Opaque { result, .. } if result == Self::ACTIVE)
    }

    pub(super) fn is_clamp(self) -> bool {
        matches!(self, Self::Opaque { result, .. } if result == Self::CLAMPED)
    }
}

/// What a term inherits from its arguments.
#[derive(Clone, Copy, Debug, Default)]
pub struct Traits {
    /// The highest among its variables. A variable of a higher level is sure to be absent.
    pub level: u32,
    /// It belongs to a step, and has a meaning only in some state.
    pub is_open: bool,
    /// Some of its bits may be undefined, so two uses of it need not agree.
    pub is_wild: bool,
    pub is_forgotten: bool,
    /// It is computed from an address on the stack.
    pub has_address: bool,
}

#[derive(Clone, Copy)]
struct TermNode {
    op: Op,
    bits: u32,
    first: u32,
    count: u32,
    traits: Traits,
}

/// With the budget of the work that they are for.
pub struct Terms {
    store: RefCell<Store>,
    budget: Budget,
    pub(super) narrowed: RefCell<FxHashMap<(Term, u32), Term>>,
    /// By term, the number of the last rewriting that met it, and what that made of it.
    pub(super) rewritten: RefCell<(u32, Vec<(u32, Term)>)>,
}

#[derive(Default)]
struct Store {
    nodes: Vec<TermNode>,
    arguments: Vec<Term>,
    table: HashTable<(u32, Term)>,
    names: FxHashMap<Box<str>, Name>,
    spellings: Vec<Box<str>>,
}

impl Store {
    fn arguments(&self, node: &TermNode) -> &[Term] {
        &self.arguments[node.first as usize..][..node.count as usize]
    }

    fn traits(&self, op: Op, arguments: &[Term]) -> Traits {
        let mut traits = Traits::default();
        for argument in arguments {
            let inherited = self.nodes[argument.index()].traits;
            traits.level = traits.level.max(inherited.level);
            traits.is_open |= inherited.is_open;
            traits.is_wild |= inherited.is_wild;
            traits.is_forgotten |= inherited.is_forgotten;
            traits.has_address |= inherited.has_address;
        }
        match op {
            Op::Undefined | Op::Residue => traits.is_wild = true,
            Op::Forgotten => (traits.is_wild, traits.is_forgotten) = (true, true),
            Op::Variable { level, is_wild, .. } => {
                (traits.level, traits.is_wild) = (level, is_wild)
            }
            Op::Address(_) => traits.has_address = true,
            Op::Entry(_) | Op::Loaded(_) | Op::Canary => traits.is_open = true,
            Op::Outcome(_) => traits.is_open = arguments.is_empty(),
            // A load from an undefined address makes the whole run undefined.
            Op::Load(_) => (traits.is_wild, traits.has_address) = (false, false),
            _ => {}
        }
        traits
    }
}

impl Name {
    pub fn index(self) -> u32 {
        self.0
    }
}

impl Term {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Terms {
    pub fn new(budget: Budget) -> Self {
        Self {
            store: RefCell::default(),
            budget,
            narrowed: RefCell::default(),
            rewritten: RefCell::default(),
        }
    }

    /// With the budget for a function, and room for as many terms as it usually needs.
    pub fn of(function: &Function) -> Self {
        let (terms, count) = (Self::new(Budget::of(function)), 4 * function.instr_count());
        let store = Store {
            nodes: Vec::with_capacity(count),
            arguments: Vec::with_capacity(2 * count),
            table: HashTable::with_capacity(count),
            ..Store::default()
        };
        terms.store.replace(store);
        terms
    }

    pub(crate) fn budget(&self) -> &Budget {
        &self.budget
    }

    pub fn name(&self, text: &str) -> Name {
        let store = &mut *self.store.borrow_mut();
        store.names.get(text).copied().unwrap_or_else(|| {
            let name = Name(store.spellings.len() as u32);
            store.names.insert(text.into(), name);
            store.spellings.push(text.into());
            name
        })
    }

    pub fn spelling(&self, name: Name) -> String {
        self.store.borrow().spellings[name.0 as usize].to_string()
    }

    pub fn op(&self, term: Term) -> Op {
        self.store.borrow().nodes[term.index()].op
    }

    pub fn bits(&self, term: Term) -> u32 {
        self.store.borrow().nodes[term.index()].bits
    }

    pub fn traits(&self, term: Term) -> Traits {
        self.store.borrow().nodes[term.index()].traits
    }

    pub fn arguments(&self, term: Term) -> List {
        let store = self.store.borrow();
        match *store.arguments(&store.nodes[term.index()]) {
            [] => List::new(),
            [only] => List::from_buf_and_len([only; 4], 1),
            [one, other] => List::from_buf_and_len([one, other, one, one], 2),
            ref all => List::from_slice(all),
        }
    }

    /// Unlike [`Self::arguments`], it copies nothing.
    pub(super) fn nth_argument(&self, term: Term, place: usize) -> Option<Term> {
        let store = self.store.borrow();
        store
            .arguments(&store.nodes[term.index()])
            .get(place)
            .copied()
    }

    /// The first argument, of a term that has one.
    pub fn argument(&self, term: Term) -> Term {
        let store = self.store.borrow();
        store.arguments[store.nodes[term.index()].first as usize]
    }

    pub fn leaf(&self, op: Op, bits: u32) -> Term {
        self.intern(op, &[], bits)
    }

    /// The term just as given. [`Self::build`] simplifies first.
    pub(super) fn intern(&self, op: Op, arguments: &[Term], bits: u32) -> Term {
        self.budget.spend(1);
        let store = &mut *self.store.borrow_mut();
        let mut hasher = FxHasher::default();
        hasher.write_u64(op.digest() ^ u64::from(bits) << 40);
        arguments.iter().for_each(|it| hasher.write_u32(it.0));
        let hash = hasher.finish() as u32;
        let spread = |hash: u32| u64::from(hash) << 32 | u64::from(hash);
        let is_same = |&(other, term): &(u32, Term)| {
            let node = &store.nodes[term.index()];
            other == hash
                && (node.op, node.bits) == (op, bits)
                && store.arguments(node).iter().eq(arguments)
        };
        if let Some(&(_, term)) = store.table.find(spread(hash), is_same) {
            return term;
        }
        let term = Term(store.nodes.len() as u32);
        store.nodes.push(TermNode {
            op,
            bits,
            first: store.arguments.len() as u32,
            count: arguments.len() as u32,
            traits: store.traits(op, arguments),
        });
        store.arguments.extend_from_slice(arguments);
        (store.table).insert_unique(spread(hash), (hash, term), |entry| spread(entry.0));
        term
    }

    /// Shows `enters` each part of `roots` once, and goes on to its arguments if that says so.
    pub fn visit(&self, roots: &[Term], mut enters: impl FnMut(Term) -> bool) {
        let (mut seen, mut stack) = (rustc_hash::FxHashSet::default(), List::from_slice(roots));
        while let Some(term) = stack.pop() {
            self.budget.spend(1);
            // With nothing else waiting, no later term can have this one as a part.
            let is_new = match stack.is_empty() {
                true => !seen.contains(&term),
                false => seen.insert(term),
            };
            if is_new && enters(term) {
                stack.extend(self.arguments(term));
            }
        }
    }

    /// For the message of a test, down to `depth` levels of arguments.
    #[cfg(test)]
    pub fn show(&self, term: Term, depth: u32) -> String {
        let head = match self.op(term) {
            Op::Constant(value) => value.to_string(),
            Op::Symbol(name) => self.spelling(name),
            Op::Opaque { name, result, .. } => format!("{}.{result}", self.spelling(name)),
            Op::Variable {
                level,
                name,
                is_wild,
            } => format!(
                "v{level}.{}.{}{}",
                name[0],
                name[1],
                if is_wild { "?" } else { "" }
            ),
            op => format!("{op:?}"),
        };
        let arguments = self.arguments(term);
        let shown = |&argument| self.show(argument, depth - 1);
        let rest = match () {
            _ if arguments.is_empty() => String::new(),
            _ if depth == 0 => format!("(#{})", term.0),
            _ => format!(
                "({})",
                Vec::from_iter(arguments.iter().map(shown)).join(", ")
            ),
        };
        format!("{head}:{}{rest}", self.bits(term))
    }
}

/// Runs one level of a recursion over terms, which are as deep as a function is long.
pub fn deeper<T>(level: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(64 << 10, 4 << 20, level)
}
