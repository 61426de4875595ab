//! Where LLVM's RISC-V back end differs between versions.

use crate::target::Target;

pub struct Quirks {
    /// Without `-target-abi`, the D extension selects a hard-float ABI.
    pub abi_follows_features: bool,
    /// So does the F extension.
    pub abi_follows_single_float: bool,
    /// A register that `+reserve-xN` sets aside leaves the list.
    pub user_reserved_leave_list: bool,
    /// Writing one vector register no longer saves its whole group.
    pub saves_vector_groups_exactly: bool,
    /// An interrupt handler that makes a call saves every floating-point register.
    pub interrupts_save_all_floats: bool,
    /// A `cm.push` of x26 records x27 too.
    pub push_pairs_last_registers: bool,
    /// Registers saved by `cm.push` or `__riscv_save_N` get no frame object.
    pub library_saves_lack_objects: bool,
    /// The epilogue has unwind directives.
    pub describes_epilogues: bool,
    /// The `B8` in the name of an operation on masks is SEW / LMUL, and not 64 divided by that.
    pub names_masks_by_ratio: bool,
    /// `sc` has its value before its address.
    pub conditional_store_ends_in_address: bool,
    /// A `PseudoCC` ends in the branch that skips it, and does not start with its condition.
    pub conditionals_end_in_branch: bool,
}

impl Quirks {
    pub fn of(target: &Target) -> Self {
        Self::of_major(target.dialect.major)
    }

    fn of_major(major: u32) -> Self {
        Self {
            abi_follows_features: major >= 15,
            abi_follows_single_float: major >= 18,
            user_reserved_leave_list: major >= 20,
            saves_vector_groups_exactly: major >= 22,
            interrupts_save_all_floats: major < 19,
            push_pairs_last_registers: major >= 19,
            library_saves_lack_objects: major < 19,
            describes_epilogues: major >= 20,
            names_masks_by_ratio: major >= 20,
            conditional_store_ends_in_address: major >= 22,
            conditionals_end_in_branch: major >= 23,
        }
    }
}
