//! Quirks of calling conventions and frame lowering.

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConventionQuirks {
    /// A landing pad clobbers what AArch64's base convention does not preserve.
    pub unwinder_has_mask: bool,
}

impl ConventionQuirks {
    pub(super) fn of(major: u32) -> Self {
        Self {
            unwinder_has_mask: major >= 12,
        }
    }
}
