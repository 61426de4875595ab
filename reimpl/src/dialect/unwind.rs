//! Quirks of the unwind tables that llc writes.

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnwindQuirks {
    /// AArch64's directives follow each step of the prologue and the epilogue.
    pub aarch64_is_asynchronous: bool,
    pub riscv_describes_epilogues: bool,
}

impl UnwindQuirks {
    pub(super) fn of(major: u32) -> Self {
        Self {
            aarch64_is_asynchronous: major >= 15,
            riscv_describes_epilogues: major >= 20,
        }
    }
}
