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

use gimli::Vendor;

use crate::model::hooks::Hooks;
use crate::objects::Format;
use crate::target::{Arch, BackEnd, Triple};
use crate::verify::emitted::Encoder;
use crate::verify::emitted::encoder::Wrapper;
use crate::verify::semantics::{Abi, Isa, Kind, Pseudo};
use crate::verify::unwind::compact::Compact;
use crate::verify::unwind::{Dwarf, TableFormat};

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

    pub(crate) fn wrapper(self, opcode: &str) -> Option<Wrapper> {
        generic::wrapper(opcode)
    }

    /// The reader of its unwind tables in a format, if there is one.
    pub(crate) fn table_format(
        self,
        format: Format,
        triple: &Triple,
    ) -> Option<&'static dyn TableFormat> {
        Some(match (self, format) {
            (Arch::AArch64, Format::EhFrame | Format::DebugFrame) => &Dwarf(Vendor::AArch64),
            (_, Format::EhFrame | Format::DebugFrame) => &Dwarf(Vendor::Default),
            (Arch::Arm, Format::Exidx) => &arm::ehabi::Ehabi,
            _ if !triple.is_64_bit() => return None,
            (Arch::X86, Format::Pdata) => &x86::windows::UnwindCodes,
            (Arch::X86, Format::Compact) => &Compact(x86::compact::decode),
            (Arch::AArch64, Format::Pdata) => &aarch64::windows::UnwindCodes,
            (Arch::AArch64, Format::Compact) => &Compact(aarch64::compact::decode),
            _ => return None,
        })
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
