//! Finds which of several drafts still show the finding, with as few runs of llc as it can.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::draft::{Draft, File};
use crate::run::Probe;
use crate::verdict::{CheckName, Record, Verdict, without_particulars};

pub struct Trial<'a> {
    pub probe: &'a Probe<'a>,
    checks: Vec<CheckName>,
    /// The fault is in the text itself, where one more missing instruction could pass for it.
    holds_registers: bool,
    files: AtomicUsize,
}

/// A draft with its text.
#[derive(Clone)]
pub struct Candidate {
    pub draft: Draft,
    pub text: String,
}

impl<'a> Trial<'a> {
    /// `as_written` is for MIR that the check judges without running a pass on it.
    pub fn new(probe: &'a Probe<'a>, as_written: bool, input: &str) -> Self {
        let mut checks: Vec<CheckName> = probe.finding.check.into_iter().collect();
        // Only then would llc not see the text, and so not refuse a draft that is invalid.
        let reload = [CheckName::Reload];
        if as_written
            && !probe
                .records_of(input, &reload)
                .iter()
                .any(Record::hides_others)
        {
            checks.extend(reload);
        }
        Self {
            probe,
            checks,
            holds_registers: as_written,
            files: AtomicUsize::new(0),
        }
    }

    /// How many files have been judged.
    pub fn files(&self) -> usize {
        self.files.load(Ordering::Relaxed)
    }

    fn records(&self, text: &str) -> Vec<Record> {
        self.files.fetch_add(1, Ordering::Relaxed);
        self.probe.records_of(text, &self.checks)
    }

    /// A pass can crash for several reasons, which a signature does not tell apart.
    fn is_same(&self, record: &Record) -> bool {
        let (found, wanted) = (&record.outcome, &self.probe.finding.outcome);
        let reason = |message: &Option<String>| {
            let (_, reason) = message.as_deref()?.split_once("': ")?;
            without_particulars(reason)
                .split(':')
                .next()
                .map(str::to_owned)
        };
        let shares_register = || {
            found
                .registers
                .iter()
                .any(|it| wanted.registers.contains(it))
        };
        self.probe.is_same(record)
            && (found.verdict != Verdict::LlcCrash
                || reason(&found.message) == reason(&wanted.message))
            && (!self.holds_registers || wanted.registers.is_empty() || shares_register())
    }

    pub fn is_shown_by(&self, text: &str) -> bool {
        let records = self.records(text);
        let is_refused = records.iter().any(|it| it.verdict() == Verdict::Invalid);
        !is_refused && records.iter().any(|record| self.is_same(record))
    }

    /// Whether a draft that shows the finding still does, under its own name, beside a twin.
    pub fn can_share(&self, candidate: &Candidate) -> bool {
        // The function that llc is in when time runs out need not be the slow one.
        if self.probe.finding.verdict() == Verdict::Timeout {
            return false;
        }
        let draft = &candidate.draft;
        let records = self.records(&File::of_many(draft, &[draft, draft]).text);
        let mut same = records.iter().filter(|record| self.is_same(record));
        same.any(|it| {
            it.outcome
                .function
                .as_deref()
                .and_then(File::owner_of_function)
                == Some(0)
        })
    }

    /// An answer for each candidate, which are edits of `base`. After one that shows the finding,
    /// answers may be missing.
    pub fn sift(&self, base: &Draft, candidates: &[&Candidate]) -> Vec<Option<bool>> {
        match candidates {
            [] => return Vec::new(),
            [only] => return vec![Some(self.is_shown_by(&only.text))],
            _ => {}
        }
        let drafts: Vec<&Draft> = candidates.iter().map(|it| &it.draft).collect();
        let file = File::of_many(base, &drafts);
        let records = self.records(&file.text);
        let owner = |record: &Record| {
            let outcome = &record.outcome;
            let by_line = || {
                let excerpt = outcome.excerpt.as_ref();
                file.owner_of_line(
                    excerpt
                        .filter(|_| outcome.verdict == Verdict::Invalid)?
                        .line?,
                )
            };
            let by_name = outcome
                .function
                .as_deref()
                .and_then(File::owner_of_function);
            by_name.or_else(by_line).filter(|&it| it < candidates.len())
        };
        let same = || records.iter().filter(|record| self.is_same(record));
        let obstacle = records.iter().find(|record| record.hides_others());
        let Some(obstacle) = obstacle.or(same().find(|record| owner(record).is_none())) else {
            let shows = |index| Some(same().any(|record| owner(record) == Some(index)));
            return (0..candidates.len()).map(shows).collect();
        };
        let Some(culprit) = owner(obstacle) else {
            let (front, back) = candidates.split_at(candidates.len() / 2);
            let mut answers = self.sift(base, front);
            if !answers.contains(&Some(true)) {
                answers.extend(self.sift(base, back));
            }
            answers.resize(candidates.len(), None);
            return answers;
        };
        let (before, after) = (&candidates[..culprit], &candidates[culprit + 1..]);
        // llc compiles the drafts in order, so those before a crash did not crash.
        let is_crash = |record: &Record| record.verdict() == Verdict::LlcCrash;
        if is_crash(obstacle) && is_crash(self.probe.finding) {
            let mut answers = vec![Some(false); culprit];
            answers.push(Some(self.is_same(obstacle)));
            if !self.is_same(obstacle) {
                answers.extend(self.sift(base, after));
            }
            answers.resize(candidates.len(), None);
            return answers;
        }
        let mut answers = self.sift(base, &[before, after].concat());
        answers.insert(culprit, Some(false));
        answers
    }
}
