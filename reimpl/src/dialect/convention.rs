//! Quirks of calling conventions and frame lowering. A rule that came with a mask of its own needs
//! none: it applies where the tables have that mask.

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConventionQuirks {
    /// `frame-pointer` has replaced `no-frame-pointer-elim` and `-disable-fp-elim`.
    pub frame_pointer_attribute: bool,
    /// The register can be reserved in a function that sets up no frame pointer.
    pub frame_pointer_can_be_reserved: bool,
    /// A landing pad clobbers what AArch64's base convention does not preserve.
    pub unwinder_has_mask: bool,
    /// `no_callee_saved_registers` empties a function's list and a call's mask.
    pub x86_no_callee_saved_attribute: bool,
    /// UEFI targets use the conventions of Win64.
    pub x86_uefi_is_win64: bool,
    /// Reading or writing the flags needs a frame pointer outside Win64 too.
    pub x86_flag_copies_need_frame_pointer: bool,
    /// A 32-bit interrupt handler always realigns its stack.
    pub x86_interrupts_realign: bool,
    /// rbp follows a policy that reserves it.
    pub x86_reserves_unused_frame_pointer: bool,
    /// Every list starts with lr and fp, as Darwin's still do.
    pub aarch64_frame_record_first: bool,
    /// A function with SVE arguments is recognized by its type, not during selection.
    pub aarch64_sve_from_signature: bool,
    /// A call with over 255 bytes of stack arguments forces a frame pointer.
    pub aarch64_far_calls_need_frame_pointer: bool,
    /// Streaming mode counts as SVE when a base pointer is considered.
    pub aarch64_streaming_needs_base_pointer: bool,
    /// fp is reserved on Windows and under a policy that reserves it.
    pub aarch64_reserves_unused_frame_pointer: bool,
    /// Pushes are split whenever the frame pointer is reserved, and not for signing alone.
    pub arm_split_variations: bool,
    /// A `gnu` environment without `eabi` means the old APCS.
    pub arm_plain_gnu_is_apcs: bool,
    /// FastISel counts as a request for a frame record, not just for a frame pointer.
    pub arm_fast_isel_keeps_frame_record: bool,
    /// Module flags turn return-address signing on.
    pub arm_signing_from_module_flags: bool,
    /// A call that returns twice forces a frame pointer.
    pub powerpc_setjmp_needs_frame_pointer: bool,
    /// Without `-target-abi`, the D extension selects a hard-float ABI.
    pub riscv_abi_follows_features: bool,
    /// So does the F extension.
    pub riscv_abi_follows_single_float: bool,
    /// `llvm.stacksave` forces a frame pointer.
    pub systemz_stack_save_needs_frame_pointer: bool,
}

impl ConventionQuirks {
    pub(super) fn of(major: u32) -> Self {
        Self {
            frame_pointer_attribute: major >= 8,
            frame_pointer_can_be_reserved: major >= 19,
            unwinder_has_mask: major >= 12,
            x86_no_callee_saved_attribute: major >= 13,
            x86_uefi_is_win64: major >= 21,
            x86_flag_copies_need_frame_pointer: major < 14,
            x86_interrupts_realign: major >= 17,
            x86_reserves_unused_frame_pointer: major >= 21,
            aarch64_frame_record_first: major < 10,
            aarch64_sve_from_signature: major < 16,
            aarch64_far_calls_need_frame_pointer: major >= 7,
            aarch64_streaming_needs_base_pointer: major >= 19,
            aarch64_reserves_unused_frame_pointer: major >= 21,
            arm_split_variations: major >= 20,
            arm_plain_gnu_is_apcs: major < 14,
            arm_fast_isel_keeps_frame_record: major < 21,
            arm_signing_from_module_flags: major < 19,
            powerpc_setjmp_needs_frame_pointer: major >= 13,
            riscv_abi_follows_features: major >= 15,
            riscv_abi_follows_single_float: major >= 18,
            systemz_stack_save_needs_frame_pointer: major < 14,
        }
    }
}
