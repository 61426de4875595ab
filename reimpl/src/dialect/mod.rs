//! The differences between LLVM versions, as named quirks. Those of one back end are in its
//! `arch/NAME/quirks`. No other code compares version numbers.

mod anti_dep;
mod convention;
mod pipeline;
mod reg_usage;
mod syntax;

pub use anti_dep::AntiDepQuirks;
pub use convention::ConventionQuirks;
pub use pipeline::PipelineQuirks;
pub use reg_usage::{RegUsageQuirks, SavedFrom};
pub use syntax::SyntaxQuirks;

/// How one LLVM major behaves. Majors newer than the newest known one behave as that one does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dialect {
    /// For messages, for finding tables and for deriving quirks.
    pub major: u32,
    pub syntax: SyntaxQuirks,
    pub convention: ConventionQuirks,
    pub reg_usage: RegUsageQuirks,
    pub anti_dep: AntiDepQuirks,
    pub pipeline: PipelineQuirks,
}

impl Dialect {
    pub fn of(major: u32) -> Self {
        Self {
            major,
            syntax: SyntaxQuirks::of(major),
            convention: ConventionQuirks::of(major),
            reg_usage: RegUsageQuirks::of(major),
            anti_dep: AntiDepQuirks::of(major),
            pipeline: PipelineQuirks::of(major),
        }
    }

    /// Switches on a quirk by its command-line name.
    pub fn with_quirk(mut self, name: &str) -> Result<Self, UnknownQuirk> {
        match name {
            "kept-def-skips-liveness" => self.anti_dep.kept_def_skips_liveness = true,
            _ => return Err(UnknownQuirk(name.to_owned())),
        }
        Ok(self)
    }
}

#[derive(Debug, thiserror::Error)]
#[error("unknown quirk `{0}`; the only one that can be switched on is `kept-def-skips-liveness`")]
pub struct UnknownQuirk(String);
