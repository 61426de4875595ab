//! A configuration: one compilation that a case asks for, with its flags and the text that llc gets.

use std::borrow::Cow;
use std::fmt;

use super::case::{Case, CaseError};
use super::lit::{self, Feed};
use super::{Obstacle, build};
use crate::llc::{Flags, Llc};
use crate::process::Limits;
use crate::verdict::{Outcome, Record, Verdict};

/// What one llc command of a RUN line, or a build, asks of llc.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Configuration {
    pub flags: Flags,
    /// The flags that were left out because they change only what llc prints or verifies.
    pub dropped: Vec<String>,
    pub(super) feed: Feed,
    /// Why the command cannot be followed.
    pub(super) obstacle: Option<String>,
    /// The command is under `not`, or the test is marked `XFAIL`.
    pub(super) may_fail: bool,
}

/// Tells the compilations of one case apart: the flags, and what llc reads unless that is the case.
impl fmt::Display for Configuration {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.feed == Feed::default() {
            true => self.flags.fmt(f),
            false => f.write_str(format!("{} ({})", self.flags, self.feed).trim_start()),
        }
    }
}

impl Configuration {
    /// The case as llc gets it, after the commands that come before llc.
    pub fn input<'a>(
        &self,
        case: &'a Case,
        llc: &Llc,
        limits: Limits,
    ) -> Result<Cow<'a, Case>, Obstacle> {
        let unsupported = |reason| Obstacle::new(Verdict::Unsupported, "run-line", reason);
        match &self.obstacle {
            Some(reason) => Err(unsupported(reason.clone())),
            None if self.feed == Feed::default() => Ok(Cow::Borrowed(case)),
            None => (self.feed.apply(case, llc, limits).map(Cow::Owned)).map_err(unsupported),
        }
    }

    /// A failure of llc that the test asks for is neither bad input nor a finding.
    pub fn excuse(&self, record: &mut Record) {
        let outcome = &record.outcome;
        let is_ours = matches!(outcome.rule.as_deref(), Some("system" | "internal-error"));
        if self.may_fail
            && !is_ours
            && matches!(outcome.verdict, Verdict::Invalid | Verdict::LlcCrash)
        {
            let reason = "the test expects llc to fail, and it does";
            let outcome = Outcome {
                function: outcome.function.clone(),
                command: outcome.command.clone(),
                ..Outcome::new(Verdict::Unsupported, "run-line", reason)
            };
            *record = Record::new(record.origin.clone(), record.check, outcome);
        }
    }
}

impl Case {
    /// [`Self::configurations_for`] a release build of llc that has every target.
    pub fn configurations(
        &self,
        use_run_lines: bool,
        added: &Flags,
    ) -> Result<Vec<Configuration>, CaseError> {
        self.configurations_for(None, use_run_lines, added)
    }

    /// One for each distinct llc command of the RUN lines, with `added` on top, and at least one.
    pub fn configurations_for(
        &self,
        llc: Option<&Llc>,
        use_run_lines: bool,
        added: &Flags,
    ) -> Result<Vec<Configuration>, CaseError> {
        let mut written = match use_run_lines && self.compilation.is_none() {
            true => {
                lit::read(&self.text, self.language, llc).map_err(|(line, cause)| CaseError {
                    case: self.name.clone(),
                    line: Some(line),
                    cause,
                })?
            }
            false => Vec::new(),
        };
        if written.is_empty() {
            let flags = match &self.compilation {
                Some(compilation) => compilation.flags.clone(),
                None => build::relocation_flags(&self.text),
            };
            written.push(Configuration {
                flags,
                ..Configuration::default()
            });
        }
        let mut distinct: Vec<Configuration> = Vec::new();
        for mut next in written {
            next.flags = next.flags.overridden_by(added);
            // A case that states its own expectations wants to see the failure.
            next.may_fail &= self.directives.expectations.is_empty();
            let is_same = |seen: &&mut Configuration| {
                (&seen.flags, &seen.feed, &seen.obstacle)
                    == (&next.flags, &next.feed, &next.obstacle)
            };
            match distinct.iter_mut().find(is_same) {
                Some(seen) => seen.may_fail &= next.may_fail,
                None => distinct.push(next),
            }
        }
        Ok(distinct)
    }
}
