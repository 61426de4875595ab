//! What LLVM declares about an opcode.

use serde::Deserialize;

use super::ClassId;
use crate::reg::PhysReg;

/// By LLVM's number, which differs between majors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Opcode(pub u16);

#[derive(Clone, Debug, Deserialize)]
pub struct OpcodeDesc {
    flags: u64,
    pub def_count: usize,
    pub operands: Vec<OperandDesc>,
    pub implicit_uses: Vec<PhysReg>,
    pub implicit_defs: Vec<PhysReg>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct OperandDesc {
    class: [Option<ClassId>; 2],
    pub tied_to: Option<u16>,
    pub early_clobber: bool,
    pub is_predicate: bool,
    pub is_optional_def: bool,
    /// Part of an address.
    pub is_memory: bool,
}

impl OperandDesc {
    /// For a function of the default subtarget on Linux.
    pub fn class(&self, is_64_bit: bool) -> Option<ClassId> {
        self.class[usize::from(is_64_bit)]
    }
}

macro_rules! flags {
    ($($bit:literal $name:ident,)*) => {
        impl OpcodeDesc {
            $(pub fn $name(&self) -> bool {
                self.flags & (1 << $bit) != 0
            })*
        }
    };
}

// The bits are those of `opcodeFlags` in `tables.cpp`. The last two are unset in old majors.
flags! {
    0 is_variadic,
    1 is_pseudo,
    2 is_return,
    3 is_call,
    4 is_barrier,
    5 is_terminator,
    6 is_branch,
    7 is_indirect_branch,
    9 may_load,
    10 may_store,
    12 has_side_effects,
    13 has_extra_src_reg_alloc_req,
    14 has_extra_def_reg_alloc_req,
    15 may_raise_fp_exception,
    16 is_flagged_meta,
}
