//! Quirks of calling conventions and frame lowering that all targets share. A rule that came with a
//! mask of its own needs none: it applies where the tables have that mask.

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConventionQuirks {
    /// `frame-pointer` has replaced `no-frame-pointer-elim` and `-disable-fp-elim`.
    pub frame_pointer_attribute: bool,
    /// The register can be reserved in a function that sets up no frame pointer.
    pub frame_pointer_can_be_reserved: bool,
    /// A landing pad clobbers what the target's base convention does not preserve.
    pub unwinder_has_mask: bool,
    /// An optimizing allocator aligns a spill slot only as far as the frame can still be realigned.
    pub spill_slots_respect_alignment: bool,
    /// A listed register gets no slot when a listed register around it is saved.
    pub whole_register_saves_parts: bool,
    /// A patch has changed a mask, and left the list of the same name as it was released.
    pub lists_are_released: bool,
}

impl ConventionQuirks {
    pub(super) fn of(major: u32) -> Self {
        Self {
            frame_pointer_attribute: major >= 8,
            frame_pointer_can_be_reserved: major >= 19,
            unwinder_has_mask: major >= 12,
            spill_slots_respect_alignment: major >= 13,
            whole_register_saves_parts: major >= 14,
            lists_are_released: false,
        }
    }
}
