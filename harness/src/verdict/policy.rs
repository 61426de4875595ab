//! Which records keep a run from ending with `ok`.

use serde::{Deserialize, Serialize};

use super::{Record, Verdict};

/// What the user has said of verdicts, beyond the defaults.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::Args)]
pub struct Policy {
    /// Fail on this verdict too; may be repeated
    #[arg(long, value_name = "VERDICT", value_delimiter = ',')]
    #[serde(default)]
    pub deny: Vec<Verdict>,
    /// Accept this verdict, such as `unproved`; may be repeated
    #[arg(long, value_name = "VERDICT", value_delimiter = ',')]
    #[serde(default)]
    pub allow: Vec<Verdict>,
}

impl Policy {
    pub fn denying(verdict: Verdict) -> Self {
        Self {
            deny: vec![verdict],
            ..Self::default()
        }
    }

    /// `stronger` wins where both name a verdict. One that it both denies and allows is an error.
    pub fn overridden_by(mut self, stronger: &Self) -> Result<Self, String> {
        if let Some(both) = stronger.deny.iter().find(|it| stronger.allow.contains(it)) {
            return Err(format!("`{both}` is both denied and allowed; choose one"));
        }
        self.deny.retain(|it| !stronger.allow.contains(it));
        self.allow.retain(|it| !stronger.deny.contains(it));
        self.deny.extend(&stronger.deny);
        self.allow.extend(&stronger.allow);
        Ok(self)
    }

    pub fn accepts(&self, record: &Record) -> bool {
        record.expected || record.known || self.allows(record)
    }

    /// Whoever allows invalid input has said nothing of the machine's trouble.
    fn allows(&self, record: &Record) -> bool {
        self.allow.contains(&record.verdict()) && !record.has_rule(Record::KILLED)
    }

    /// Whoever refuses what was not tried also refuses what was tried in vain.
    fn denies(&self, verdict: Verdict) -> bool {
        self.deny.contains(&verdict)
            || verdict == Verdict::Unproved && self.deny.contains(&Verdict::Unsupported)
    }

    pub fn fails(&self, record: &Record) -> bool {
        let verdict = record.verdict();
        (verdict.is_fault() || verdict == Verdict::Invalid || self.denies(verdict))
            && !self.accepts(record)
    }

    /// Whether the record makes the run `incomplete`.
    pub fn leaves_open(&self, record: &Record) -> bool {
        record.is_gap() && !self.accepts(record) && !self.fails(record)
    }
}
