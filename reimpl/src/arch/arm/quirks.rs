//! Where LLVM's ARM back end differs between versions.

use crate::target::Target;

pub struct Quirks {
    /// Pushes are split whenever the frame pointer is reserved, and not for signing alone.
    pub split_variations: bool,
    /// A `gnu` environment without `eabi` means the old APCS.
    pub plain_gnu_is_apcs: bool,
    /// FastISel counts as a request for a frame record, not just for a frame pointer.
    pub fast_isel_keeps_frame_record: bool,
    /// Module flags turn return-address signing on.
    pub signing_from_module_flags: bool,
    /// ARM never skips its saves under IPRA.
    pub saves_under_ipra: bool,
    /// A function that neither returns nor unwinds saves nothing.
    pub noreturn_skips_saves: bool,
    /// A leaf with no frame still sets up the frame pointer that it was asked for.
    pub leaves_keep_frame_record: bool,
    /// `+aapcs-frame-chain` applies to a leaf without `+aapcs-frame-chain-leaf`.
    pub frame_chain_covers_leaves: bool,
    /// A Windows stack probe makes the prologue save r4 and lr.
    pub probe_saves_registers: bool,
    /// The reach of a frame ignores the base pointer and the short offsets of Thumb1.
    pub reach_is_rough: bool,
    /// Execute-only Thumb1 code sets two scratch registers aside.
    pub execute_only_needs_two_scratch: bool,
    /// The collector knows that a veneer clobbers r12 and that a `returned` argument keeps r0.
    pub collector_adjusts: bool,
}

impl Quirks {
    pub fn of(target: &Target) -> Self {
        Self::of_major(target.dialect.major)
    }

    fn of_major(major: u32) -> Self {
        Self {
            split_variations: major >= 20,
            plain_gnu_is_apcs: major < 14,
            fast_isel_keeps_frame_record: major < 20,
            signing_from_module_flags: major < 19,
            saves_under_ipra: major >= 10,
            noreturn_skips_saves: major >= 7,
            leaves_keep_frame_record: major >= 20,
            frame_chain_covers_leaves: major >= 19,
            probe_saves_registers: major >= 7,
            reach_is_rough: major < 9,
            execute_only_needs_two_scratch: major >= 17,
            collector_adjusts: major >= 10,
        }
    }
}
