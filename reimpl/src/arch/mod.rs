//! A folder per architecture, and the only match on it.
//!
//! The modules above reach a folder through the methods that this file adds to [`Arch`].

mod aarch64;
mod arm;
mod generic;
mod loongarch;
mod neon;
mod nzcv;
mod operator;
mod powerpc;
mod reservations;
pub mod riscv;
mod systemz;
mod thunks;
pub mod x86;

#[cfg(test)]
mod tests;

use crate::model::hooks::Hooks;
use crate::target::{Arch, BackEnd};
use crate::verify::emitted::Encoder;
use crate::verify::semantics::{Abi, Isa, Kind, Pseudo};

/// All that a folder implements.
trait Folder: BackEnd + Hooks + Isa + Abi + Encoder {}

impl<T: BackEnd + Hooks + Isa + Abi + Encoder> Folder for T {}

impl Arch {
    fn folder(self) -> &'static dyn Folder {
        match self {
            Arch::X86 => &x86::X86,
            Arch::AArch64 => &aarch64::AArch64,
            Arch::SystemZ => &systemz::SystemZ,
            Arch::PowerPc => &powerpc::PowerPc,
            Arch::Arm => &arm::Arm,
            Arch::LoongArch => &loongarch::LoongArch,
            Arch::RiscV => &riscv::RiscV,
        }
    }

    pub(crate) fn back_end(self) -> &'static dyn BackEnd {
        self.folder()
    }

    /// What the model knows of it.
    pub(crate) fn hooks(self) -> &'static dyn Hooks {
        self.folder()
    }

    /// What the checker knows of it.
    pub(crate) fn checker(self) -> (&'static dyn Isa, &'static dyn Abi) {
        (self.folder(), self.folder())
    }

    pub(crate) fn encoder(self) -> &'static dyn Encoder {
        self.folder()
    }

    pub(crate) fn pseudo(self, opcode: &str) -> Option<Pseudo> {
        generic::pseudo(opcode)
    }

    pub(crate) fn opcode_kind(self, opcode: &str) -> Kind {
        match generic::kind(opcode) {
            Kind::Ordinary => self.checker().0.kind(opcode),
            kind => kind,
        }
    }
}
