//! A folder per architecture, and the only match on it.
//!
//! The modules above reach a folder through the methods that this file adds to [`Arch`].

mod aarch64;
mod arm;
mod generic;
mod powerpc;
mod riscv;
mod systemz;
mod x86;

#[cfg(test)]
mod tests;

use crate::target::Arch;
use crate::verify::effect::{Abi, Isa, Kind};

impl Arch {
    /// What the checker knows of it.
    pub(crate) fn checker(self) -> (&'static dyn Isa, &'static dyn Abi) {
        match self {
            Arch::X86 => (&x86::X86, &x86::X86),
            Arch::AArch64 => (&aarch64::AArch64, &aarch64::AArch64),
            Arch::Arm => (&arm::Arm, &arm::Arm),
            Arch::PowerPc => (&powerpc::PowerPc, &powerpc::PowerPc),
            Arch::RiscV => (&riscv::RiscV, &riscv::RiscV),
            Arch::SystemZ => (&systemz::SystemZ, &systemz::SystemZ),
        }
    }

    pub(crate) fn opcode_kind(self, opcode: &str) -> Kind {
        match generic::kind(opcode) {
            Kind::Ordinary => self.checker().0.kind(opcode),
            kind => kind,
        }
    }
}
