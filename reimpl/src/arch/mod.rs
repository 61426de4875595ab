//! A folder per architecture, and the only match on it.
//!
//! The modules above reach a folder through the methods that this file adds to [`Arch`].

mod aarch64;
mod arm;
mod powerpc;
mod riscv;
mod systemz;
mod x86;

use crate::target::Arch;
use crate::verify::isa::Isa;

impl Arch {
    pub(crate) fn isa(self) -> &'static Isa {
        match self {
            Arch::X86 => &x86::isa::ISA,
            Arch::AArch64 => &aarch64::isa::ISA,
            Arch::Arm => &arm::isa::ISA,
            Arch::PowerPc => &powerpc::isa::ISA,
            Arch::RiscV => &riscv::isa::ISA,
            Arch::SystemZ => &systemz::isa::ISA,
        }
    }
}
