//! Quirks of calling conventions, frame lowering and IPRA.

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConventionQuirks {}

impl ConventionQuirks {
    pub(super) fn of(_major: u32) -> Self {
        Self {}
    }
}
