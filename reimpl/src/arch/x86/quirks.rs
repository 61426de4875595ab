//! Where LLVM's x86 back end differs between versions.

use crate::target::Target;

pub struct Quirks {
    /// `no_callee_saved_registers` empties a function's list and a call's mask.
    pub no_callee_saved_attribute: bool,
    /// UEFI targets use the conventions of Win64.
    pub uefi_is_win64: bool,
    /// Reading or writing the flags needs a frame pointer outside Win64 too.
    pub flag_copies_need_frame_pointer: bool,
    /// A 32-bit interrupt handler always realigns its stack.
    pub interrupts_realign: bool,
    /// The offsets of a handler's arguments leave out the return address that it does not have.
    pub handlers_count_from_entry: bool,
    /// rbp follows a policy that reserves it.
    pub reserves_unused_frame_pointer: bool,
    /// `preserve_most` and `preserve_all` do not keep the registers of a result.
    pub preserving_drops_results: bool,
    /// 32-bit x86 switches APX off, whatever the CPU and the features say.
    pub apx_needs_64_bits: bool,
    /// No integer of several words starts in r9, and one that would have leaves r9 unused.
    pub wide_integers_waste_r9: bool,
    /// An `i128` takes two registers or none.
    pub i128_stays_whole: bool,
}

impl Quirks {
    pub fn of(target: &Target) -> Self {
        Self::of_major(target.dialect.major)
    }

    fn of_major(major: u32) -> Self {
        Self {
            no_callee_saved_attribute: major >= 13,
            uefi_is_win64: major >= 21,
            flag_copies_need_frame_pointer: major < 14,
            interrupts_realign: major >= 17,
            handlers_count_from_entry: major >= 9,
            reserves_unused_frame_pointer: major >= 21,
            preserving_drops_results: major >= 17,
            apx_needs_64_bits: major >= 20,
            wide_integers_waste_r9: (18..20).contains(&major),
            i128_stays_whole: major >= 20,
        }
    }
}
