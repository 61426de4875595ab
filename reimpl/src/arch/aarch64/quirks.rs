//! Where LLVM's AArch64 back end differs between versions.

use crate::target::Target;

pub struct Quirks {
    /// Every list starts with lr and fp, as Darwin's still do.
    pub frame_record_first: bool,
    /// A function or a call with SVE arguments is recognized by its type, not by their registers.
    pub sve_from_signature: bool,
    /// An array of predicates is counted against the vector registers.
    pub predicate_arrays_take_vectors: bool,
    /// With SME and no SVE, only a streaming function passes vectors in SVE registers.
    pub sme_vectors_need_streaming: bool,
    /// GlobalISel gives a call with a `returned` argument the mask that keeps x0.
    pub global_isel_knows_returned: bool,
    /// GlobalISel gives every call the mask of the caller's convention.
    pub global_isel_masks_by_caller: bool,
    /// A leaf sets up the frame pointer that it was asked for.
    pub leaves_keep_frame_pointer: bool,
    /// A call with over 255 bytes of stack arguments forces a frame pointer.
    pub far_calls_need_frame_pointer: bool,
    /// With SVE, a frame of variable size always has a base pointer.
    pub sve_needs_base_pointer: bool,
    /// Streaming mode counts as SVE when a base pointer is considered.
    pub streaming_needs_base_pointer: bool,
    /// fp is reserved on Windows and under a policy that reserves it.
    pub reserves_unused_frame_pointer: bool,
    /// A register that `+reserve-xN` sets aside is never saved.
    pub user_reserved_are_not_saved: bool,
    /// A general register is paired only with another.
    pub pairs_keep_to_a_class: bool,
    /// Stack arguments count towards the size that calls for a scratch register.
    pub reach_counts_arguments: bool,
    /// The estimate of the frame counts a saved register again if a wider one around it is saved too.
    pub estimate_counts_parts: bool,
    /// A function that switches streaming mode saves vg.
    pub saves_vector_granule: bool,
    /// lr is saved where the prologue makes a call to read vg.
    pub granule_call_saves_lr: bool,
    /// Streaming code with both SME and SVE pads its frame against memory hazards unasked.
    pub pads_hazards_by_default: bool,
    /// Darwin gives up compact unwind information where it saves vg, and under SVE's convention.
    pub sve_frames_are_not_compact: bool,
    /// So it does where only the signature brings that convention.
    pub sve_signatures_are_not_compact: bool,
    /// vg is saved only where there is unwind information.
    pub granule_is_for_unwinding: bool,
    /// Unwind information describes a frame from fp when the vector granule may change.
    pub granule_needs_frame_pointer: bool,
    /// Two SVE registers can be saved by one instruction, which needs a predicate.
    pub saves_vector_pairs: bool,
    /// The unwind directives follow each step of the prologue and the epilogue.
    pub is_asynchronous: bool,
    /// On Windows, the stack protector subtracts its canary from the frame pointer.
    pub canary_is_mixed_with_frame: bool,
}

impl Quirks {
    pub fn of(target: &Target) -> Self {
        Self::of_major(target.dialect.major)
    }

    fn of_major(major: u32) -> Self {
        Self {
            frame_record_first: major < 10,
            sve_from_signature: major < 15,
            predicate_arrays_take_vectors: major < 19,
            sme_vectors_need_streaming: major >= 19,
            global_isel_knows_returned: major >= 13,
            global_isel_masks_by_caller: major < 10,
            leaves_keep_frame_pointer: major >= 8,
            far_calls_need_frame_pointer: major >= 7,
            sve_needs_base_pointer: major >= 12,
            streaming_needs_base_pointer: major >= 19,
            reserves_unused_frame_pointer: major >= 21,
            user_reserved_are_not_saved: major >= 21,
            pairs_keep_to_a_class: major >= 18,
            estimate_counts_parts: major < 23,
            reach_counts_arguments: major >= 16,
            saves_vector_granule: major >= 19,
            granule_call_saves_lr: major >= 20,
            pads_hazards_by_default: major >= 20,
            sve_frames_are_not_compact: major >= 20,
            sve_signatures_are_not_compact: major >= 21,
            granule_is_for_unwinding: major >= 22,
            granule_needs_frame_pointer: major >= 22,
            saves_vector_pairs: major >= 20,
            is_asynchronous: major >= 15,
            canary_is_mixed_with_frame: major >= 23,
        }
    }
}
