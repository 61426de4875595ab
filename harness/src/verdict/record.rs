//! An outcome with where it came from. Its fields are the keys of the JSON report.

use serde::{Deserialize, Serialize};

use super::pass::lasting_name;
use super::{CheckName, Outcome, Verdict};
use crate::llc::Version;

/// One compilation: a case, in one configuration, by one llc.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    pub case: String,
    /// The flags that describe the compilation.
    pub configuration: String,
    pub llc: Version,
    /// The version of LLVM that the target tables were dumped from.
    pub tables: Option<String>,
    pub arch: Option<String>,
}

impl Origin {
    /// For what is said of a case before any of its configurations is looked at.
    pub fn of_case(case: &str, llc: &Version) -> Self {
        Self {
            case: case.to_owned(),
            configuration: String::new(),
            llc: llc.clone(),
            tables: None,
            arch: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "result")]
pub struct Record {
    #[serde(flatten)]
    pub origin: Origin,
    /// `None` when no check could start.
    pub check: Option<CheckName>,
    #[serde(flatten)]
    pub outcome: Outcome,
    /// The case itself says that this happens.
    pub expected: bool,
    /// The baseline lists this finding.
    pub known: bool,
    /// Names the cause of a finding, whatever the function, the position or the version.
    pub signature: Option<String>,
    /// The path of a minimized case that shows the finding.
    pub reproducer: Option<String>,
    /// The text of a small case, which a sweep keeps so that its report stands alone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
}

impl Record {
    pub fn new(origin: Origin, check: Option<CheckName>, outcome: Outcome) -> Self {
        let signature = outcome.verdict.is_finding().then(|| {
            let fixed = [
                check.map(|check| check.to_string()),
                Some(outcome.verdict.to_string()),
                outcome.rule.clone(),
                origin.arch.clone(),
            ];
            let fixed = fixed.iter().map(|part| part.as_deref().unwrap_or("-"));
            fixed
                .chain(outcome.cause.iter().map(String::as_str))
                .chain(outcome.pass.as_deref().map(lasting_name))
                .collect::<Vec<_>>()
                .join("/")
        });
        Self {
            origin,
            check,
            outcome,
            expected: false,
            known: false,
            signature,
            reproducer: None,
            source: None,
        }
    }

    pub fn verdict(&self) -> Verdict {
        self.outcome.verdict
    }

    /// Whether this stands in place of the records of the file's other functions.
    pub fn hides_others(&self) -> bool {
        let verdict = self.verdict();
        matches!(
            verdict,
            Verdict::LlcCrash | Verdict::Timeout | Verdict::Invalid
        ) || self.outcome.function.is_none() && !verdict.is_pass()
    }

    /// Whether this makes the run fail, given the verdicts of `--deny`.
    pub fn fails(&self, denied: &[Verdict]) -> bool {
        let verdict = self.verdict();
        let bad = verdict.is_fault() || verdict == Verdict::Invalid || denied.contains(&verdict);
        bad && !self.expected && !self.known
    }
}
