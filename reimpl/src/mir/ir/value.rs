//! IR values, in just enough detail to follow a pointer to the object that it points into.

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    /// `%name` or `%5`, unquoted and without the sigil.
    Local(Box<str>),
    Global(Box<str>),
    Int(i64),
    /// A constant expression such as `getelementptr (...)`.
    Expression(Box<Definition>),
    /// `null`, `undef`, `poison` and other constants, by their first word.
    Constant(Box<str>),
}

/// How a value is computed.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Definition {
    /// By its index in [`super::IrFunction::params`].
    Argument(usize),
    /// By its index in [`super::IrFunction::calls`].
    Call(usize),
    Alloca,
    /// The base, then the indices.
    GetElementPtr(Box<[Value]>),
    /// `bitcast` or `addrspacecast`.
    Cast(Value),
    IntToPtr(Value),
    PtrToInt(Value),
    Add(Value, Value),
    Mul,
    Phi(Box<[Value]>),
    /// The two alternatives.
    Select(Value, Value),
    Load(Value),
}
