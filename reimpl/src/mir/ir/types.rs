//! IR types, in just enough detail to tell how a calling convention passes them.

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Type {
    #[default]
    Void,
    Int(u32),
    Float(FloatKind),
    /// Typed or opaque, in any address space.
    Pointer,
    Vector {
        count: u64,
        scalable: bool,
        element: Box<Type>,
    },
    Array {
        count: u64,
        element: Box<Type>,
    },
    Struct(Box<[Type]>),
    /// See [`super::Ir::resolve`].
    Named(Box<str>),
    Function {
        result: Box<Type>,
        params: Box<[Type]>,
        var_arg: bool,
    },
    /// `target("name", ...)`, `x86_mmx` and `x86_amx`, by name.
    Target(Box<str>),
    /// Labels, tokens, metadata and opaque structures.
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatKind {
    Half,
    BFloat,
    Float,
    Double,
    X86Fp80,
    Fp128,
    PpcFp128,
}

impl FloatKind {
    pub fn bits(self) -> u32 {
        match self {
            Self::Half | Self::BFloat => 16,
            Self::Float => 32,
            Self::Double => 64,
            Self::X86Fp80 => 80,
            Self::Fp128 | Self::PpcFp128 => 128,
        }
    }
}
