//! IR functions and their calls.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Binding, CallConv, Definition, Type, Value};
use crate::target::{Subtarget, Target};

#[derive(Clone, Debug, Default)]
pub struct IrFunction {
    pub name: Box<str>,
    pub is_definition: bool,
    pub binding: Binding,
    pub convention: CallConv,
    pub result: Param,
    pub params: Vec<Param>,
    pub var_arg: bool,
    /// Its own and those of its `#N` groups.
    pub attributes: Attributes,
    pub section: Option<Box<str>>,
    /// The metadata that puts it among the hot or the unlikely code. Equal prefixes have one number.
    pub section_prefix: Option<Box<str>>,
    pub has_comdat: bool,
    pub personality: Option<Box<str>>,
    /// The pads for exceptions, by the labels of their blocks.
    pub pads: FxHashMap<Box<str>, Pad>,
    /// How many instructions its body has.
    pub statements: usize,
    /// Calls, invokes and callbrs, intrinsics and inline assembly included, in the file's order.
    pub calls: Vec<Call>,
    /// Arguments, calls, and the instructions that can compute an address.
    pub definitions: FxHashMap<Box<str>, Definition>,
    /// What each `alloca` holds, and what each `getelementptr` at a constant offset from one steps over.
    pub element_types: FxHashMap<Box<str>, Type>,
    /// What each `alloca` asks for, in bytes.
    pub alignments: FxHashMap<Box<str>, u64>,
    /// The pointers that are stored at each address, from the first `alloca` on.
    pub stored_pointers: FxHashMap<Value, Vec<Value>>,
    /// The `alloca`s into which Windows' runtime copies an exception for a `catchpad`.
    pub catch_objects: FxHashSet<Box<str>>,
    /// Whether anything but metadata and `blockaddress` refers to it.
    pub is_used: bool,
    pub has_block_address: bool,
    /// Used other than as the callee of a call of its own type, or in a `blockaddress`.
    pub address_taken: bool,
    /// The callee of a call that is marked `tail` or `musttail`.
    pub is_tail_called: bool,
}

/// What a block that an exception enters is for. A type or a filter is a global's name, or `None` for any exception.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Pad {
    Landing {
        is_cleanup: bool,
        clauses: Vec<Clause>,
    },
    Catch {
        selector: Option<Box<str>>,
        adjectives: Option<i64>,
    },
    Cleanup,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Clause {
    Catch(Option<Box<str>>),
    Filter,
}

/// A parameter, an argument or a result.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Param {
    pub ty: Type,
    pub attributes: Attributes,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    pub callee: Callee,
    pub convention: CallConv,
    pub tail: TailMark,
    pub is_invoke: bool,
    pub result: Param,
    pub args: Vec<Param>,
    /// The value of each of `args`.
    pub values: Vec<Value>,
    /// How many of `args` are named parameters, when the callee's type has `...`.
    pub fixed_args: Option<usize>,
    /// Those of the call itself, not of the callee.
    pub attributes: Attributes,
    /// The tags of its operand bundles.
    pub bundles: Vec<Box<str>>,
    /// The label of its block; empty for an entry block without one.
    pub block: Box<str>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Callee {
    Direct(Box<str>),
    /// A local value, or a constant such as the `bitcast` of a function.
    Indirect(Value),
    Asm {
        text: Box<str>,
        constraints: Box<str>,
    },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TailMark {
    #[default]
    None,
    Tail,
    MustTail,
    NoTail,
}

/// Keyword and string attributes alike, each with its value or what its parentheses hold.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Attributes(pub Vec<(Box<str>, Box<str>)>);

impl Attributes {
    pub fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    /// The last value given, which is the one that LLVM keeps.
    pub fn get(&self, name: &str) -> Option<&str> {
        let (_, value) = self.0.iter().rfind(|(key, _)| **key == *name)?;
        Some(value)
    }
}

impl Param {
    /// Whether the callee gets what the pointer points to, and not the pointer.
    pub fn is_copied(&self) -> bool {
        let kinds = ["byval", "inalloca", "preallocated"];
        kinds.iter().any(|name| self.attributes.has(name))
    }
}

impl IrFunction {
    pub fn subtarget<'a>(&'a self, target: &'a Target) -> Subtarget<'a> {
        Subtarget::new(target, |name| self.attributes.get(name))
    }
}
