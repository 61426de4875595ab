//! Counts the functions and cases that a run judged, and those that it left out, with the reasons.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use serde::Serialize;

use super::{CheckName, Policy, Record, Verdict};
use crate::llc::Version;

/// Reasons quote names, so there may be as many as there are functions.
const MAX_REASONS: usize = 1000;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Coverage {
    /// Each llc of the run. One that judged nothing has the first reason for that, or an empty one.
    versions: BTreeMap<Version, Option<String>>,
    required: BTreeSet<Version>,
    /// Those in which something was judged.
    pub cases: BTreeSet<String>,
    /// Each counts once, however many checks, configurations and versions judged it.
    pub functions: u64,
    /// Cases that expect something other than a pass.
    pub expecting: BTreeSet<String>,
    /// Cases with a record that fails the run.
    pub failing: BTreeSet<String>,
    /// Cases on which no selected check bears.
    pub unconcerned: u64,
    pub skipped: LeftOut,
    /// Steps of a build, such as links, that leave nothing to judge.
    pub without_code: LeftOut,
    pub unsupported_cases: LeftOut,
    pub unsupported_functions: LeftOut,
    /// Functions with a proof that failed, whether or not that was accepted.
    pub unproved_functions: u64,
    /// The same for a whole file.
    pub unproved_cases: u64,
    /// All that was not proved, and that neither a case nor the baseline accounts for.
    pub open: Vec<Open>,
}

/// A function, or a whole file, that `ok` cannot speak for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Open {
    pub case: String,
    pub function: Option<String>,
    pub location: Option<String>,
    pub check: Option<CheckName>,
    pub verdict: Verdict,
    pub llc: Version,
    pub proved_with: Option<Version>,
    /// `--allow` names its verdict.
    pub allowed: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LeftOut {
    pub count: u64,
    reasons: BTreeMap<String, u64>,
}

impl LeftOut {
    fn add(&mut self, reason: &str) {
        self.count += 1;
        if self.reasons.len() < MAX_REASONS || self.reasons.contains_key(reason) {
            *self.reasons.entry(reason.to_owned()).or_default() += 1;
        }
    }

    /// The commonest first.
    pub fn reasons(&self) -> Vec<(&str, u64)> {
        let mut reasons: Vec<_> = self.reasons.iter().map(|(text, &n)| (&**text, n)).collect();
        reasons.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        reasons
    }
}

impl Coverage {
    /// Why a case has no record.
    pub const UNCONCERNED: &str = "no selected check bears on the input";

    /// Makes the run fail unless this llc judges something.
    pub fn require(&mut self, llc: &Version) {
        self.required.insert(llc.clone());
        self.state_of(llc);
    }

    pub(super) fn requires(&self, llc: &Version) -> bool {
        self.required.contains(llc)
    }

    fn state_of(&mut self, llc: &Version) -> &mut Option<String> {
        self.versions
            .entry(llc.clone())
            .or_insert(Some(String::new()))
    }

    pub(super) fn add(&mut self, records: &[Record], policy: &Policy) {
        self.unconcerned += u64::from(records.is_empty());
        let mut counted = HashSet::new();
        for record in records {
            let (case, verdict) = (&record.origin.case, record.verdict());
            let function = record.outcome.function.as_deref();
            let reason = record.outcome.message.as_deref().unwrap_or_default();
            let judged = verdict.is_judgement() || record.expected;
            match self.state_of(&record.origin.llc) {
                idle if judged => *idle = None,
                Some(first) if first.is_empty() => reason.clone_into(first),
                _ => {}
            }
            for (set, belongs) in [
                (&mut self.cases, judged),
                (&mut self.expecting, record.expected && !verdict.is_pass()),
                (&mut self.failing, policy.fails(record)),
            ] {
                if belongs && !set.contains(case) {
                    set.insert(case.clone());
                }
            }
            if record.is_gap() && !record.expected && !record.known {
                self.open.push(Open {
                    case: case.clone(),
                    function: record.outcome.function.clone(),
                    location: record.outcome.location.clone(),
                    check: record.check,
                    verdict,
                    llc: record.origin.llc.clone(),
                    proved_with: record.proved_with.clone(),
                    allowed: policy.accepts(record),
                });
            }
            let is_unproved = verdict == Verdict::Unproved && !record.expected;
            if is_unproved && counted.insert((case, function, Some(verdict))) {
                self.unproved_functions += u64::from(function.is_some());
                self.unproved_cases += u64::from(function.is_none());
            }
            if !counted.insert((case, function, (!judged).then_some(verdict))) {
                continue;
            }
            match (verdict, function) {
                _ if judged => self.functions += u64::from(function.is_some()),
                _ if record.has_rule(Record::NO_CODE) => self.without_code.add(reason),
                (Verdict::Skipped, _) => self.skipped.add(reason),
                (Verdict::Unsupported, None) => self.unsupported_cases.add(reason),
                (Verdict::Unsupported, Some(_)) => self.unsupported_functions.add(reason),
                _ => {}
            }
        }
    }

    /// The versions that judged something.
    pub fn working(&self) -> impl Iterator<Item = &Version> {
        let working = self.versions.iter().filter(|(_, idle)| idle.is_none());
        working.map(|(llc, _)| llc)
    }

    /// The versions that judged nothing, each with the first reason.
    pub fn idle(&self) -> impl Iterator<Item = (&Version, &str)> {
        self.versions.iter().filter_map(|(llc, idle)| {
            let reason = Some(idle.as_deref()?).filter(|reason| !reason.is_empty());
            Some((llc, reason.unwrap_or(Self::UNCONCERNED)))
        })
    }
}
