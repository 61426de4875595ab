//! The facts that machine passes take from a module's IR.

mod constant;
mod convention;
mod function;
mod types;
mod value;

use rustc_hash::FxHashMap;

pub use constant::Constant;
pub use convention::CallConv;
pub use function::{Attributes, Call, Callee, Clause, IrFunction, Pad, Param, TailMark};
pub use types::{FloatKind, Type};
pub use value::{Definition, Value};

#[derive(Clone, Debug, Default)]
pub struct Ir {
    pub triple: Option<String>,
    pub data_layout: Option<String>,
    /// Declarations and definitions, in the file's order. Add one with [`Ir::add_function`].
    pub functions: Vec<IrFunction>,
    /// Variables, aliases and ifuncs.
    pub globals: FxHashMap<Box<str>, Global>,
    pub named_types: FxHashMap<Box<str>, Type>,
    /// `llvm.module.flags` whose value is an integer or a string, such as `PIC Level`.
    pub module_flags: Attributes,
    /// The nodes that hold one string, such as the name of a register, by names such as `!0`.
    pub metadata_strings: FxHashMap<Box<str>, Box<str>>,
    /// The nodes that may be the types or the tags of `!tbaa`, by the same names.
    pub type_nodes: FxHashMap<Box<str>, TypeNode>,
    /// A compile unit asks for debug information, and so for an unwind table for every function.
    pub has_debug_info: bool,
    function_indices: FxHashMap<Box<str>, usize>,
}

impl Ir {
    pub fn add_function(&mut self, function: IrFunction) -> usize {
        let index = self.functions.len();
        self.function_indices.insert(function.name.clone(), index);
        self.functions.push(function);
        index
    }

    pub fn function_index(&self, name: &str) -> Option<usize> {
        self.function_indices.get(name).copied()
    }

    pub fn function(&self, name: &str) -> Option<&IrFunction> {
        Some(&self.functions[self.function_index(name)?])
    }

    /// Looks through the name of a structure.
    pub fn resolve<'a>(&'a self, ty: &'a Type) -> &'a Type {
        match ty {
            Type::Named(name) => self.named_types.get(name).unwrap_or(&Type::Other),
            _ => ty,
        }
    }
}

/// A type has a name, then its parent or its fields, each with an offset. A tag has the type of the
/// outermost object and that of the access, then the offset of the one in the other.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TypeNode {
    pub has_name: bool,
    pub types: Vec<Box<str>>,
    pub offsets: Vec<u64>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Global {
    pub kind: GlobalKind,
    pub binding: Binding,
    pub thread_local: bool,
    /// That of a private variable, which has no symbol to be known by.
    pub initializer: Option<Constant>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum GlobalKind {
    Variable { constant: bool },
    Alias(Value),
    IFunc,
}

/// How a symbol links.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Binding {
    pub linkage: Linkage,
    /// Written, or implied by local linkage or by hidden or protected visibility.
    pub dso_local: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Linkage {
    #[default]
    External,
    Private,
    Internal,
    AvailableExternally,
    LinkOnce,
    LinkOnceOdr,
    Weak,
    WeakOdr,
    Common,
    Appending,
    ExternWeak,
}

impl Linkage {
    const KEYWORDS: [(&str, Self); 11] = [
        ("external", Self::External),
        ("private", Self::Private),
        ("internal", Self::Internal),
        ("available_externally", Self::AvailableExternally),
        ("linkonce", Self::LinkOnce),
        ("linkonce_odr", Self::LinkOnceOdr),
        ("weak", Self::Weak),
        ("weak_odr", Self::WeakOdr),
        ("common", Self::Common),
        ("appending", Self::Appending),
        ("extern_weak", Self::ExternWeak),
    ];

    pub fn from_keyword(word: &str) -> Option<Self> {
        let (_, linkage) = Self::KEYWORDS.iter().find(|(name, _)| *name == word)?;
        Some(*linkage)
    }

    pub fn keyword(self) -> &'static str {
        let entry = Self::KEYWORDS.iter().find(|(_, linkage)| *linkage == self);
        entry.map_or("external", |(name, _)| name)
    }

    pub fn is_local(self) -> bool {
        matches!(self, Self::Private | Self::Internal)
    }

    /// Whether the linker may take another module's body in place of this one.
    pub fn is_replaceable(self) -> bool {
        !matches!(
            self,
            Self::External | Self::Private | Self::Internal | Self::Appending
        )
    }
}
