//! Quirks of llc's command line and pass pipeline.

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PipelineQuirks {}

impl PipelineQuirks {
    pub(super) fn of(_major: u32) -> Self {
        Self {}
    }
}
