//! The list of targets, and what each says of its triples and its default subtarget.

use super::{NarrowAddresses, Subtarget, Target, Triple};

/// An LLVM back end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Arch {
    X86,
    AArch64,
    SystemZ,
    PowerPc,
    Arm,
    RiscV,
    LoongArch,
}

impl Arch {
    pub const ALL: [Self; 7] = [
        Self::X86,
        Self::AArch64,
        Self::SystemZ,
        Self::PowerPc,
        Self::Arm,
        Self::RiscV,
        Self::LoongArch,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::X86 => "x86",
            Self::AArch64 => "aarch64",
            Self::SystemZ => "systemz",
            Self::PowerPc => "powerpc",
            Self::Arm => "arm",
            Self::RiscV => "riscv",
            Self::LoongArch => "loongarch",
        }
    }

    /// Whether the critical anti-dependence breaker runs on some of its CPUs unasked.
    pub fn runs_breaker(self) -> bool {
        self.back_end().runs_breaker()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "the triple `{0}` names none of regdiff's targets: x86, AArch64, SystemZ, PowerPC, ARM, RISC-V and LoongArch"
)]
pub struct UnknownTriple(pub String);

/// Only `register_bits` is required. A `spelling` is the first part of a triple.
pub(crate) trait BackEnd: Sync {
    /// The width of the general registers, if the spelling is one of this back end's.
    fn register_bits(&self, spelling: &str) -> Option<u32>;

    fn is_little_endian(&self, spelling: &str) -> bool {
        !spelling.contains("eb") && !spelling.ends_with("be")
    }

    /// Whether pointers have 32 bits although registers have 64.
    fn narrows_pointers(&self, _triple: &Triple) -> bool {
        false
    }

    fn narrow_addresses(&self, _target: &Target) -> Option<NarrowAddresses> {
        None
    }

    /// Whether the subtarget has registers that some opcodes cannot encode.
    fn limits_encodings(&self, _subtarget: &Subtarget) -> bool {
        false
    }

    /// The name of the spelling's ABI, if it is one whose conventions regdiff does not know.
    fn foreign_abi(&self, _spelling: &str) -> Option<&'static str> {
        None
    }

    fn default_cpu(&self, _target: &Target) -> &'static str {
        "generic"
    }

    /// The features that the triple adds to those of the CPU, in the form of `-mattr`.
    fn implied_features(&self, _target: &Target, _cpu: &str) -> String {
        String::new()
    }

    /// The features that are applied last, whatever was asked for.
    fn forced_features(&self, _target: &Target) -> &'static str {
        ""
    }

    fn runs_breaker(&self) -> bool {
        false
    }
}
