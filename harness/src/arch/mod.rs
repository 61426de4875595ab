//! What the harness needs to know of each target, in one folder per target.
//!
//! This file has the only `match` on the architecture. It adds a function such as `Repertoire::of` to
//! each type that a target must fill in, so that no other module imports a folder.

mod aarch64;
mod arm;
mod loongarch;
mod powerpc;
mod riscv;
mod systemz;
mod x86;

use regdiff_reimpl::target::Arch;

use crate::check::exec::platform::Platform;
use crate::generate::repertoire::Repertoire;
use crate::llc::Vocabulary;
use crate::run::conditions::constructs::{Construct, Crash};

/// All that a folder gives.
struct Port {
    vocabulary: Vocabulary,
    platforms: &'static [Platform],
    repertoire: Repertoire,
    constructs: &'static [Construct],
    crashes: &'static [Crash],
    /// A computed mask can give up the low part of a register, and promise the rest.
    masks_split_registers: bool,
}

impl Port {
    const PLAIN: Self = Self {
        vocabulary: Vocabulary::NONE,
        platforms: &[],
        repertoire: Repertoire::PLAIN,
        constructs: &[],
        crashes: &[],
        masks_split_registers: false,
    };

    fn of(arch: Arch) -> &'static Self {
        match arch {
            Arch::X86 => &x86::PORT,
            Arch::AArch64 => &aarch64::PORT,
            Arch::SystemZ => &systemz::PORT,
            Arch::PowerPc => &powerpc::PORT,
            Arch::Arm => &arm::PORT,
            Arch::LoongArch => &loongarch::PORT,
            Arch::RiscV => &riscv::PORT,
        }
    }
}

impl Vocabulary {
    pub fn of(arch: Arch) -> &'static Self {
        &Port::of(arch).vocabulary
    }
}

impl Platform {
    pub fn of_arch(arch: Arch) -> &'static [Self] {
        Port::of(arch).platforms
    }
}

impl Repertoire {
    pub fn of(arch: Arch) -> &'static Self {
        &Port::of(arch).repertoire
    }
}

impl Construct {
    pub fn of_arch(arch: Arch) -> &'static [Self] {
        Port::of(arch).constructs
    }

    pub fn masks_split_registers(arch: Arch) -> bool {
        Port::of(arch).masks_split_registers
    }
}

impl Crash {
    pub fn of_arch(arch: Arch) -> &'static [Self] {
        Port::of(arch).crashes
    }
}
