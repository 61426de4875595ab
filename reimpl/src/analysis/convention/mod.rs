//! Calling conventions: the list of registers that a function keeps, and the mask of a call.
//!
//! Each architecture picks one of LLVM's named masks. The registers of a list are those of the
//! mask with its name, less the parts and tuples that a mask spells out and a list leaves implied.

pub mod aarch64;
pub mod arm;
pub mod powerpc;
pub mod riscv;
mod systemz;
pub mod x86;

use super::Context;
use crate::mir::ir::CallConv;
use crate::reg::PhysReg;
use crate::target::Arch;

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
        let name = match context.triple.arch {
            Arch::X86 => x86::list(context),
            Arch::AArch64 => aarch64::list(context),
            Arch::SystemZ => systemz::mask(context, context.convention()),
            Arch::PowerPc => powerpc::list(context),
            Arch::Arm => arm::list(context),
            Arch::RiscV => riscv::list(context),
        };
        Self::named(context, name)
    }

    pub fn named(context: &Context, name: String) -> Self {
        let regs = match context.triple.arch {
            Arch::X86 => x86::registers(context, &name),
            Arch::AArch64 => aarch64::registers(context, &name),
            Arch::SystemZ => systemz::registers(context, &name),
            Arch::PowerPc => powerpc::registers(context, &name),
            Arch::Arm => arm::registers(context, &name),
            Arch::RiscV => riscv::registers(context, &name),
        };
        Self { name, regs }
    }
}

/// The name of the mask that this function puts on a call with the given convention.
pub fn call_mask(context: &Context, convention: CallConv) -> String {
    match context.triple.arch {
        Arch::X86 => x86::mask(context, convention),
        Arch::AArch64 => aarch64::mask(context, convention),
        Arch::SystemZ => systemz::mask(context, convention),
        Arch::PowerPc => powerpc::mask(context, convention),
        Arch::Arm => arm::mask(context, convention),
        Arch::RiscV => riscv::mask(context, convention),
    }
}

/// The members of the classes that a mask preserves. Masks also hold the constant registers.
fn preserved(context: &Context, mask: &str, classes: &[&str]) -> Vec<PhysReg> {
    let Some(mask) = context.mask(mask) else {
        return Vec::new();
    };
    let mut members = context.members(classes);
    members.intersect_with(mask.preserved());
    let members = members.iter();
    members
        .filter(|&reg| !context.tables.is_constant(reg))
        .collect()
}

/// Like [`preserved`], without those that are part of another.
fn outermost(context: &Context, mask: &str, classes: &[&str]) -> Vec<PhysReg> {
    let all = preserved(context, mask, classes);
    let is_part = |reg| {
        let mut wholes = context.tables.super_regs(reg).iter();
        wholes.any(|whole| all.binary_search(whole).is_ok())
    };
    all.iter().copied().filter(|&reg| !is_part(reg)).collect()
}
