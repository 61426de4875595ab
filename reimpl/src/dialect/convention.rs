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
    /// An optimizing allocator aligns a spill slot only as far as the frame can still be realigned.
    pub spill_slots_respect_alignment: bool,
    /// A listed register gets no slot when a listed register around it is saved.
    pub whole_register_saves_parts: bool,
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
    /// `preserve_most` and `preserve_all` do not keep the registers of a result.
    pub x86_preserving_drops_results: bool,
    /// Every list starts with lr and fp, as Darwin's still do.
    pub aarch64_frame_record_first: bool,
    /// A function with SVE arguments is recognized by its type, not during selection.
    pub aarch64_sve_from_signature: bool,
    /// With SME and no SVE, only a streaming function passes vectors in SVE registers.
    pub aarch64_sme_vectors_need_streaming: bool,
    /// GlobalISel gives a call with a `returned` argument the mask that keeps x0.
    pub aarch64_global_isel_knows_returned: bool,
    /// GlobalISel gives every call the mask of the caller's convention.
    pub aarch64_global_isel_masks_by_caller: bool,
    /// A leaf sets up the frame pointer that it was asked for.
    pub aarch64_leaves_keep_frame_pointer: bool,
    /// A call with over 255 bytes of stack arguments forces a frame pointer.
    pub aarch64_far_calls_need_frame_pointer: bool,
    /// With SVE, a frame of variable size always has a base pointer.
    pub aarch64_sve_needs_base_pointer: bool,
    /// Streaming mode counts as SVE when a base pointer is considered.
    pub aarch64_streaming_needs_base_pointer: bool,
    /// fp is reserved on Windows and under a policy that reserves it.
    pub aarch64_reserves_unused_frame_pointer: bool,
    /// A register that `+reserve-xN` sets aside is never saved.
    pub aarch64_user_reserved_are_not_saved: bool,
    /// A general register is paired only with another.
    pub aarch64_pairs_keep_to_a_class: bool,
    /// Stack arguments count towards the size that calls for a scratch register.
    pub aarch64_reach_counts_arguments: bool,
    /// A function that switches streaming mode saves vg.
    pub aarch64_saves_vector_granule: bool,
    /// Streaming code with both SME and SVE pads its frame against memory hazards unasked.
    pub aarch64_pads_hazards_by_default: bool,
    /// Darwin saves vg only with SVE, and then gives up compact unwind information.
    pub aarch64_sve_frames_are_not_compact: bool,
    /// vg is saved only where there is unwind information.
    pub aarch64_granule_is_for_unwinding: bool,
    /// Unwind information describes a frame from fp when the vector granule may change.
    pub aarch64_granule_needs_frame_pointer: bool,
    /// Two SVE registers can be saved by one instruction, which needs a predicate.
    pub aarch64_saves_vector_pairs: bool,
    /// Pushes are split whenever the frame pointer is reserved, and not for signing alone.
    pub arm_split_variations: bool,
    /// A `gnu` environment without `eabi` means the old APCS.
    pub arm_plain_gnu_is_apcs: bool,
    /// FastISel counts as a request for a frame record, not just for a frame pointer.
    pub arm_fast_isel_keeps_frame_record: bool,
    /// Module flags turn return-address signing on.
    pub arm_signing_from_module_flags: bool,
    /// ARM never skips its saves under IPRA.
    pub arm_saves_under_ipra: bool,
    /// A function that neither returns nor unwinds saves nothing.
    pub arm_noreturn_skips_saves: bool,
    /// A leaf with no frame still sets up the frame pointer that it was asked for.
    pub arm_leaves_keep_frame_record: bool,
    /// `+aapcs-frame-chain` applies to a leaf without `+aapcs-frame-chain-leaf`.
    pub arm_frame_chain_covers_leaves: bool,
    /// A Windows stack probe makes the prologue save r4 and lr.
    pub arm_probe_saves_registers: bool,
    /// The reach of a frame ignores the base pointer and the short offsets of Thumb1.
    pub arm_reach_is_rough: bool,
    /// Execute-only Thumb1 code sets two scratch registers aside.
    pub arm_execute_only_needs_two_scratch: bool,
    /// A call that returns twice forces a frame pointer.
    pub powerpc_setjmp_needs_frame_pointer: bool,
    /// Big-endian 64-bit code without `-mcpu` is for the CPU `ppc64`, which has AltiVec.
    pub powerpc_default_cpu_follows_triple: bool,
    /// 32-bit x86 switches APX off, whatever the CPU and the features say.
    pub apx_needs_64_bits: bool,
    /// A 64-bit SPE register whose upper half is untouched is saved as its lower half.
    pub powerpc_narrows_spe_saves: bool,
    /// A call's mask follows SPE, as the function's list does.
    pub powerpc_calls_know_spe: bool,
    /// Pairs of callee-saved vector registers are saved as their halves.
    pub powerpc_saves_vector_halves: bool,
    /// Without `-target-abi`, the D extension selects a hard-float ABI.
    pub riscv_abi_follows_features: bool,
    /// So does the F extension.
    pub riscv_abi_follows_single_float: bool,
    /// A register that `+reserve-xN` sets aside leaves the list.
    pub riscv_user_reserved_leave_list: bool,
    /// Writing one vector register no longer saves its whole group.
    pub riscv_saves_vector_groups_exactly: bool,
    /// An interrupt handler that makes a call saves every floating-point register.
    pub riscv_interrupts_save_all_floats: bool,
    /// A `cm.push` of x26 records x27 too.
    pub riscv_push_pairs_last_registers: bool,
    /// Registers saved by `cm.push` or `__riscv_save_N` get no frame object.
    pub riscv_library_saves_lack_objects: bool,
    /// `llvm.stacksave` forces a frame pointer.
    pub systemz_stack_save_needs_frame_pointer: bool,
}

impl ConventionQuirks {
    pub(super) fn of(major: u32) -> Self {
        Self {
            frame_pointer_attribute: major >= 8,
            frame_pointer_can_be_reserved: major >= 19,
            unwinder_has_mask: major >= 12,
            spill_slots_respect_alignment: major >= 13,
            whole_register_saves_parts: major >= 14,
            x86_no_callee_saved_attribute: major >= 13,
            x86_uefi_is_win64: major >= 21,
            x86_flag_copies_need_frame_pointer: major < 14,
            x86_interrupts_realign: major >= 17,
            x86_reserves_unused_frame_pointer: major >= 21,
            x86_preserving_drops_results: major >= 17,
            aarch64_frame_record_first: major < 10,
            aarch64_sve_from_signature: major < 15,
            aarch64_sme_vectors_need_streaming: major >= 19,
            aarch64_global_isel_knows_returned: major >= 13,
            aarch64_global_isel_masks_by_caller: major < 10,
            aarch64_leaves_keep_frame_pointer: major >= 8,
            aarch64_far_calls_need_frame_pointer: major >= 7,
            aarch64_sve_needs_base_pointer: major >= 12,
            aarch64_streaming_needs_base_pointer: major >= 19,
            aarch64_reserves_unused_frame_pointer: major >= 21,
            aarch64_user_reserved_are_not_saved: major >= 21,
            aarch64_pairs_keep_to_a_class: major >= 18,
            aarch64_reach_counts_arguments: major >= 16,
            aarch64_saves_vector_granule: major >= 19,
            aarch64_pads_hazards_by_default: major >= 20,
            aarch64_sve_frames_are_not_compact: major >= 20,
            aarch64_granule_is_for_unwinding: major >= 22,
            aarch64_granule_needs_frame_pointer: major >= 22,
            aarch64_saves_vector_pairs: major >= 20,
            arm_split_variations: major >= 20,
            arm_plain_gnu_is_apcs: major < 14,
            arm_fast_isel_keeps_frame_record: major < 20,
            arm_signing_from_module_flags: major < 19,
            arm_saves_under_ipra: major >= 10,
            arm_noreturn_skips_saves: major >= 7,
            arm_leaves_keep_frame_record: major >= 20,
            arm_frame_chain_covers_leaves: major >= 19,
            arm_probe_saves_registers: major >= 7,
            arm_reach_is_rough: major < 9,
            arm_execute_only_needs_two_scratch: major >= 17,
            powerpc_setjmp_needs_frame_pointer: major >= 13,
            powerpc_default_cpu_follows_triple: major >= 20,
            apx_needs_64_bits: major >= 20,
            powerpc_narrows_spe_saves: major >= 17,
            powerpc_calls_know_spe: major >= 11,
            powerpc_saves_vector_halves: major >= 15,
            riscv_abi_follows_features: major >= 15,
            riscv_abi_follows_single_float: major >= 18,
            riscv_user_reserved_leave_list: major >= 20,
            riscv_saves_vector_groups_exactly: major >= 21,
            riscv_interrupts_save_all_floats: major < 19,
            riscv_push_pairs_last_registers: major >= 19,
            riscv_library_saves_lack_objects: major < 19,
            systemz_stack_save_needs_frame_pointer: major < 14,
        }
    }
}
