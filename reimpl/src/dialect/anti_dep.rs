//! Quirks of the post-allocation scheduler and its anti-dependence breaker.

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AntiDepQuirks {
    /// A def of a register in the keep set skips the liveness update (D20456, fixed in 3.9).
    pub kept_def_skips_liveness: bool,
}

impl AntiDepQuirks {
    pub(super) fn of(_major: u32) -> Self {
        Self {
            kept_def_skips_liveness: false,
        }
    }
}
