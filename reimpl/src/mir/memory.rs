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
