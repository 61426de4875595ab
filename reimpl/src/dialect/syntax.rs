//! Quirks of the text of MIR and IR.

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SyntaxQuirks {}

impl SyntaxQuirks {
    pub(super) fn of(_major: u32) -> Self {
        Self {}
    }
}
