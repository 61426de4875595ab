//! Machine operands.

use super::FrameRef;
use crate::reg::{PhysReg, RegMask, RegSet};
use crate::target::{MaskId, Tables};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Operand {
    /// A physical register or `$noreg`.
    Reg(RegOperand),
    Virtual(Box<VirtualOperand>),
    Imm(Immediate),
    /// `%bb.N`, by number.
    Block(u32),
    /// A stack object, and the operand as written.
    Frame(FrameRef, Box<str>),
    Symbol(Box<Symbol>),
    Mask(MaskOperand),
    LiveOut(Box<RegSet>),
    /// Any other kind, as written: constants, metadata, jump tables, CFI directives and so on.
    Other(Box<str>),
}

impl Operand {
    pub fn imm(value: i64) -> Self {
        Self::Imm(Immediate {
            value,
            comment: None,
        })
    }

    pub fn as_reg(&self) -> Option<&RegOperand> {
        match self {
            Self::Reg(operand) => Some(operand),
            _ => None,
        }
    }

    pub fn as_imm(&self) -> Option<i64> {
        match self {
            Self::Imm(immediate) => Some(immediate.value),
            _ => None,
        }
    }

    pub fn as_mask(&self) -> Option<&MaskOperand> {
        match self {
            Self::Mask(mask) => Some(mask),
            _ => None,
        }
    }

    pub fn as_symbol(&self) -> Option<&Symbol> {
        match self {
            Self::Symbol(symbol) => Some(symbol),
            _ => None,
        }
    }

    /// The flags of a physical or virtual register.
    pub fn reg_flags(&self) -> Option<RegFlags> {
        match self {
            Self::Reg(operand) => Some(operand.flags),
            Self::Virtual(operand) => Some(operand.flags),
            _ => None,
        }
    }

    pub fn is_implicit(&self) -> bool {
        self.reg_flags().is_some_and(|flags| flags.implicit)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegFlags {
    pub def: bool,
    pub implicit: bool,
    pub internal: bool,
    pub dead: bool,
    pub killed: bool,
    pub undef: bool,
    /// Written, or implied by the opcode.
    pub early_clobber: bool,
    pub renamable: bool,
    pub debug: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RegOperand {
    pub reg: PhysReg,
    pub flags: RegFlags,
    /// On a use, the index of the def that it is tied to, whether by the opcode or in writing.
    pub tied_def: Option<u16>,
    /// Whether the tie was written as `(tied-def N)`.
    pub tie_written: bool,
}

impl RegOperand {
    pub fn new(reg: PhysReg, flags: RegFlags) -> Self {
        Self {
            reg,
            flags,
            tied_def: None,
            tie_written: false,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VirtualOperand {
    /// Its number or name, without the `%`.
    pub name: Box<str>,
    pub flags: RegFlags,
    /// Sub-register index, class or bank, tie and type as written, such as `.sub_32:gpr64(s64)`.
    pub suffix: Box<str>,
}

impl VirtualOperand {
    /// The index of the part that it names, such as `sub_32`.
    pub fn sub_register(&self) -> Option<&str> {
        self.suffix.strip_prefix('.')?.split([':', '(', ' ']).next()
    }

    /// Its class or bank, where that is written.
    pub fn class(&self) -> Option<&str> {
        self.suffix.split_once(':')?.1.split(['(', ' ']).next()
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Immediate {
    pub value: i64,
    /// llc's `/* ... */` after it.
    pub comment: Option<Box<str>>,
}

/// `@global` or `&external`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symbol {
    /// Unquoted and without its sigil.
    pub name: Box<str>,
    pub external: bool,
    /// What `target-flags(...)` holds, or empty.
    pub target_flags: Box<str>,
    /// The whole operand as written.
    pub text: Box<str>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MaskOperand {
    Named(MaskId),
    /// Stays custom even when it equals a named mask.
    Custom(Box<RegMask>),
}

impl MaskOperand {
    pub fn mask<'a>(&'a self, tables: &'a Tables) -> &'a RegMask {
        match self {
            Self::Named(id) => tables.named_mask(*id).1,
            Self::Custom(mask) => mask,
        }
    }
}
