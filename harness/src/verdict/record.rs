//! A record: an outcome together with its case, configuration and llc. Its fields are the keys of the
//! JSON report.

use serde::{Deserialize, Serialize};

use super::{Changes, CheckName, Outcome, Signature, Verdict};
use crate::llc::Version;

/// One compilation: a case, in one configuration, by one llc.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    pub case: String,
    /// The flags that describe the compilation.
    pub configuration: String,
    pub llc: Version,
    /// Tells builds of one version of llc apart.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub build: Option<String>,
    /// The version of LLVM that the target tables were dumped from.
    pub tables: Option<String>,
    pub arch: Option<String>,
    /// Changes with the code and the flags, but not with the case's name, its comments or the llc.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub compilation: Option<String>,
}

impl Origin {
    /// For what is said of a case before any of its configurations is looked at.
    pub fn of_case(case: &str, llc: &Version) -> Self {
        Self {
            case: case.to_owned(),
            configuration: String::new(),
            llc: llc.clone(),
            build: None,
            tables: None,
            arch: None,
            compilation: None,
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
    /// The baseline lists this finding, or the base has it.
    pub known: bool,
    /// An earlier run made it. That is no part of the record, which is the same as a fresh one.
    #[serde(skip)]
    pub reused: bool,
    /// The case is a unit of a build.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub in_build: bool,
    /// An older llc, or the base, whose code for the function was proved where this one's is not.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proved_with: Option<Version>,
    /// The llc of `--base` has it in the same function.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub in_base: bool,
    /// The base gives the function other code. This is known only for what did not pass.
    #[serde(skip)]
    pub has_other_code: bool,
    /// How the whole compilation differs from the base's. Only its first record says so.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub changes: Option<Box<Changes>>,
    /// Names the cause of a finding, whatever the function, the position or the version.
    pub signature: Option<Signature>,
    /// The path of a minimized case that shows the finding.
    pub reproducer: Option<String>,
    /// The text of a small case, which a sweep keeps so that its report stands alone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
}

impl Record {
    /// The rule of a case for which a program was killed from outside.
    pub const KILLED: &str = "killed";
    /// The rule of a step of a build that is skipped since it makes no code.
    pub const NO_CODE: &str = "no-code";

    pub fn new(origin: Origin, check: Option<CheckName>, outcome: Outcome) -> Self {
        let signature = (outcome.verdict.is_finding())
            .then(|| Signature::of(check, origin.arch.as_deref(), &outcome));
        Self {
            origin,
            check,
            outcome,
            expected: false,
            known: false,
            reused: false,
            in_build: false,
            proved_with: None,
            in_base: false,
            has_other_code: false,
            changes: None,
            signature,
            reproducer: None,
            source: None,
        }
    }

    /// The signature that a baseline of format 1 has for this finding.
    pub fn broad_signature(&self) -> Signature {
        Signature::broad(self.check, self.origin.arch.as_deref(), &self.outcome)
    }

    /// Whether the signatures are the same, but for what only an experiment shows.
    pub fn is_like(&self, other: &Self) -> bool {
        let evident = |record: &Self| {
            let arch = record.origin.arch.as_deref();
            (record.signature.is_some())
                .then(|| Signature::evident(record.check, arch, &record.outcome))
        };
        evident(self) == evident(other)
    }

    /// Its place in the source if that is known, else its case.
    pub fn place(&self) -> &str {
        self.outcome.location.as_ref().unwrap_or(&self.origin.case)
    }

    pub fn verdict(&self) -> Verdict {
        self.outcome.verdict
    }

    pub fn has_rule(&self, rule: &str) -> bool {
        self.outcome.rule.as_deref() == Some(rule)
    }

    /// Whether this stands in place of the records of the file's other functions.
    pub fn hides_others(&self) -> bool {
        let verdict = self.verdict();
        matches!(
            verdict,
            Verdict::LlcCrash | Verdict::Timeout | Verdict::Invalid
        ) || self.outcome.function.is_none() && !verdict.is_pass()
    }

    /// Whether it leaves code without a proof that `ok` would speak for. A test may be unsupported,
    /// as under lit, but a build's code ships all the same.
    pub fn is_gap(&self) -> bool {
        match self.verdict() {
            Verdict::Unproved => true,
            Verdict::Unsupported => self.in_build,
            Verdict::Skipped => {
                self.in_build
                    && !matches!(
                        self.outcome.rule.as_deref(),
                        Some("assembly" | Self::NO_CODE | "checks")
                    )
            }
            _ => false,
        }
    }

    /// Marks it as one of a build, where whatever is left out needs a signature to be accepted by.
    pub fn place_in_build(&mut self) {
        self.in_build = true;
        if self.is_gap() {
            let arch = self.origin.arch.as_deref();
            self.signature = Some(Signature::of(self.check, arch, &self.outcome));
        }
    }
}
