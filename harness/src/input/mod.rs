//! What regdiff judges: cases with their RUN lines, and the units of builds. Each becomes a
//! [`case::Case`], which is all that the checks know.

mod build;
pub mod case;
mod configuration;
mod lit;
mod opened;
mod source;
mod symbol;

pub use build::{Clang, Discovery, Shipped, Unit, stand_in_for_rustc};
pub use configuration::Configuration;
pub use opened::Opened;
pub use source::{Source, collect};
pub use symbol::{defined_symbol, demangle, is_called, nearness};

use crate::verdict::{Outcome, Record, Verdict};

/// A fault on a numbered line of a file that is named elsewhere.
type LineError = (usize, String);

/// Why an input, or one compilation of it, cannot be judged.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Obstacle {
    pub verdict: Verdict,
    pub rule: &'static str,
    pub message: String,
}

impl Obstacle {
    fn new(verdict: Verdict, rule: &'static str, message: impl Into<String>) -> Self {
        Self {
            verdict,
            rule,
            message: message.into(),
        }
    }

    fn invalid(rule: &'static str, message: impl Into<String>) -> Self {
        Self::new(Verdict::Invalid, rule, message)
    }

    fn skipped(rule: &'static str, message: impl Into<String>) -> Self {
        Self::new(Verdict::Skipped, rule, message)
    }

    fn no_code(reason: &str) -> Self {
        Self::skipped(Record::NO_CODE, reason)
    }

    /// Puts the input's name before an error. A report groups other obstacles by their reason.
    fn naming(mut self, name: &str) -> Self {
        if self.verdict == Verdict::Invalid {
            self.message = format!("{name}: {}", self.message);
        }
        self
    }
}

impl From<case::CaseError> for Obstacle {
    fn from(error: case::CaseError) -> Self {
        Self::invalid("case", error.to_string())
    }
}

impl From<std::io::Error> for Obstacle {
    fn from(error: std::io::Error) -> Self {
        Self::invalid("system", error.to_string())
    }
}

impl From<Obstacle> for Outcome {
    fn from(obstacle: Obstacle) -> Self {
        Self::new(obstacle.verdict, obstacle.rule, obstacle.message)
    }
}
