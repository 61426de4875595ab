//! The quirks of single back ends, which version 0.1 had as fields of the dialect. They can still
//! be read there. New code uses each folder's `Quirks`.

use std::ops::Deref;
use std::sync::LazyLock;

use crate::arch;
use crate::dialect::{ConventionQuirks, RegUsageQuirks};

/// No quirk of version 0.1 changes after this major.
const NEWEST: u32 = 22;

/// Lets `$owner` be read as a `$older`, whose fields are `older name: name in the folder`.
macro_rules! older_fields {
    ($owner:ty as $older:ident; $($folder:ident { $($old:ident: $new:ident,)* })*) => {
        pub struct $older {
            $($(pub $old: bool,)*)*
        }

        impl Deref for $owner {
            type Target = $older;

            fn deref(&self) -> &$older {
                static BY_MAJOR: LazyLock<Vec<$older>> = LazyLock::new(|| {
                    let of = |major| $older {
                        $($($old: arch::$folder::quirks::Quirks::of_major(major).$new,)*)*
                    };
                    (0..=NEWEST).map(of).collect()
                });
                &BY_MAJOR[self.major.min(NEWEST) as usize]
            }
        }
    };
}

older_fields! {
    RegUsageQuirks as OlderRegUsageQuirks;
    arm {
        arm_adjustments: collector_adjusts,
    }
}

older_fields! {
    ConventionQuirks as OlderConventionQuirks;
    x86 {
        x86_no_callee_saved_attribute: no_callee_saved_attribute,
        x86_uefi_is_win64: uefi_is_win64,
        x86_flag_copies_need_frame_pointer: flag_copies_need_frame_pointer,
        x86_interrupts_realign: interrupts_realign,
        x86_reserves_unused_frame_pointer: reserves_unused_frame_pointer,
        x86_preserving_drops_results: preserving_drops_results,
        apx_needs_64_bits: apx_needs_64_bits,
    }
    aarch64 {
        aarch64_frame_record_first: frame_record_first,
        aarch64_sve_from_signature: sve_from_signature,
        aarch64_global_isel_knows_returned: global_isel_knows_returned,
        aarch64_global_isel_masks_by_caller: global_isel_masks_by_caller,
        aarch64_leaves_keep_frame_pointer: leaves_keep_frame_pointer,
        aarch64_far_calls_need_frame_pointer: far_calls_need_frame_pointer,
        aarch64_sve_needs_base_pointer: sve_needs_base_pointer,
        aarch64_streaming_needs_base_pointer: streaming_needs_base_pointer,
        aarch64_reserves_unused_frame_pointer: reserves_unused_frame_pointer,
        aarch64_user_reserved_are_not_saved: user_reserved_are_not_saved,
        aarch64_pairs_keep_to_a_class: pairs_keep_to_a_class,
        aarch64_reach_counts_arguments: reach_counts_arguments,
        aarch64_saves_vector_granule: saves_vector_granule,
        aarch64_pads_hazards_by_default: pads_hazards_by_default,
        aarch64_sve_frames_are_not_compact: sve_frames_are_not_compact,
        aarch64_granule_is_for_unwinding: granule_is_for_unwinding,
        aarch64_granule_needs_frame_pointer: granule_needs_frame_pointer,
        aarch64_saves_vector_pairs: saves_vector_pairs,
    }
    arm {
        arm_split_variations: split_variations,
        arm_plain_gnu_is_apcs: plain_gnu_is_apcs,
        arm_fast_isel_keeps_frame_record: fast_isel_keeps_frame_record,
        arm_signing_from_module_flags: signing_from_module_flags,
        arm_saves_under_ipra: saves_under_ipra,
        arm_noreturn_skips_saves: noreturn_skips_saves,
        arm_leaves_keep_frame_record: leaves_keep_frame_record,
        arm_frame_chain_covers_leaves: frame_chain_covers_leaves,
        arm_probe_saves_registers: probe_saves_registers,
        arm_reach_is_rough: reach_is_rough,
        arm_execute_only_needs_two_scratch: execute_only_needs_two_scratch,
    }
    powerpc {
        powerpc_setjmp_needs_frame_pointer: setjmp_needs_frame_pointer,
        powerpc_default_cpu_follows_triple: default_cpu_follows_triple,
        powerpc_narrows_spe_saves: narrows_spe_saves,
        powerpc_calls_know_spe: calls_know_spe,
        powerpc_saves_vector_halves: saves_vector_halves,
    }
    riscv {
        riscv_abi_follows_features: abi_follows_features,
        riscv_abi_follows_single_float: abi_follows_single_float,
        riscv_user_reserved_leave_list: user_reserved_leave_list,
        riscv_saves_vector_groups_exactly: saves_vector_groups_exactly,
        riscv_interrupts_save_all_floats: interrupts_save_all_floats,
        riscv_push_pairs_last_registers: push_pairs_last_registers,
        riscv_library_saves_lack_objects: library_saves_lack_objects,
    }
    systemz {
        systemz_stack_save_needs_frame_pointer: stack_save_needs_frame_pointer,
    }
}
