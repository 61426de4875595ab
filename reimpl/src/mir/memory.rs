//! Memory operands, which follow `::` in an instruction and say what it loads or stores.

use super::FrameRef;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MemOperand {
    /// As written, parentheses included. This is what gets printed.
    pub text: Box<str>,
    pub load: bool,
    pub store: bool,
    pub volatile: bool,
    pub invariant: bool,
    pub dereferenceable: bool,
    pub atomicity: Atomicity,
    /// In bytes; `None` when unknown or scalable.
    pub size: Option<u64>,
    pub base: MemBase,
    pub offset: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Atomicity {
    NotAtomic,
    Unordered,
    /// `monotonic` or stronger.
    Ordered,
}

/// What an access is relative to.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum MemBase {
    Unknown,
    /// `%ir.name`, `@global` or a constant in backquotes.
    Ir(super::ir::Value),
    Frame(FrameRef),
    /// The area of outgoing arguments.
    Stack,
    Got,
    JumpTable,
    ConstantPool,
    /// `call-entry` with its symbol.
    CallEntry(Box<str>),
    Custom,
}

impl MemOperand {
    /// What it says that the address is a multiple of. llc leaves that out where it equals the size.
    pub fn alignment(&self) -> u64 {
        let stated = self.text.split_once(", align ").and_then(|(_, rest)| {
            let digits = rest.split([',', ')']).next()?;
            digits.parse().ok()
        });
        stated
            .or(self.size)
            .map_or(1, |bytes| 1 << bytes.max(1).trailing_zeros())
    }
}
