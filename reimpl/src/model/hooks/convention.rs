//! Calling conventions: the list of registers that a function keeps, and the mask of a call.
//!
//! Each architecture picks one of LLVM's named masks. The registers of a list are those of the
//! mask with its name, less the parts and tuples that a mask spells out and a list leaves implied.

use super::Context;
use crate::mir::ir::CallConv;
use crate::reg::PhysReg;

/// One of LLVM's `CSR_*_SaveList`s.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SaveList {
    /// That of its mask, such as `csr_64`.
    pub name: String,
    /// In LLVM's order on ARM and AArch64, where the order decides what is saved.
    pub regs: Vec<PhysReg>,
}

impl SaveList {
    /// The list of the function's convention, before arguments and results are taken out.
    pub fn of(context: &Context) -> Self {
        Self::named(context, context.hooks().list(context))
    }

    pub fn named(context: &Context, name: String) -> Self {
        let regs = context.hooks().registers(context, &name);
        Self { name, regs }
    }
}

/// The name of the mask that this function puts on a call with the given convention.
pub fn call_mask(context: &Context, convention: CallConv) -> String {
    context.hooks().mask(context, convention)
}

/// The members of the classes that a mask preserves. Masks also hold the constant registers.
pub(crate) fn preserved(context: &Context, mask: &str, classes: &[&str]) -> Vec<PhysReg> {
    let Some(id) = context.tables.mask(mask) else {
        return Vec::new();
    };
    let mask = match context.target.dialect.convention.lists_are_released {
        true => context.tables.released_mask(id),
        false => context.tables.named_mask(id).1,
    };
    let mut members = context.members(classes);
    members.intersect_with(mask.preserved());
    let members = members.iter();
    members
        .filter(|&reg| !context.tables.is_constant(reg))
        .collect()
}

/// Like [`preserved`], without those that are part of another.
pub(crate) fn outermost(context: &Context, mask: &str, classes: &[&str]) -> Vec<PhysReg> {
    let all = preserved(context, mask, classes);
    let is_part = |reg| {
        let mut wholes = context.tables.super_regs(reg).iter();
        wholes.any(|whole| all.binary_search(whole).is_ok())
    };
    all.iter().copied().filter(|&reg| !is_part(reg)).collect()
}
