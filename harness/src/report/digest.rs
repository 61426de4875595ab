//! Sums up a run as its findings by signature and version, in memory that does not grow with the run.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::evidence::Evidence;
use crate::baseline::{Baseline, Entry};
use crate::compare::could_have_shown;
use crate::llc::Version;
use crate::verdict::{Policy, Record, Signature, Summary};

const MAX_CASES: usize = 20;
const MAX_PROBLEMS: usize = 50;

/// For each version that could tell, how many functions show a finding. Zero means clean.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct History(pub BTreeMap<Version, u64>);

impl History {
    fn present(&self) -> impl DoubleEndedIterator<Item = &Version> {
        self.0
            .iter()
            .filter(|(_, count)| **count > 0)
            .map(|(version, _)| version)
    }

    /// The first version with the finding, if an older one is clean.
    pub fn introduced_in(&self) -> Option<&Version> {
        self.present()
            .next()
            .filter(|&first| Some(first) != self.0.keys().next())
    }

    /// The first clean version after the last one with the finding.
    pub fn fixed_in(&self) -> Option<&Version> {
        let last = self.present().next_back();
        self.0.keys().find(|&version| Some(version) > last)
    }

    /// Such as `since 19.1.7, fixed in 22.1.8`.
    pub fn describe(&self) -> String {
        let present: Vec<_> = self.present().map(Version::as_str).collect();
        let parts = [
            (!present.is_empty()).then(|| format!("on {}", present.join(" "))),
            self.introduced_in()
                .map(|version| format!("since {version}")),
            self.fixed_in().map(|version| format!("fixed in {version}")),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }

    fn add(&mut self, other: &Self) {
        for (version, count) in &other.0 {
            *self.0.entry(version.clone()).or_default() += count;
        }
    }
}

/// In the order in which they matter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Standing {
    New,
    /// The baseline lists it for a version that no longer shows it.
    Fixed,
    Known,
    /// Only cases that expect it show it.
    Expected,
}

impl Standing {
    pub fn name(self) -> &'static str {
        match self {
            Self::New => "new",
            Self::Fixed => "fixed",
            Self::Known => "known",
            Self::Expected => "expected",
        }
    }

    fn of(record: &Record) -> Self {
        match (record.known, record.expected) {
            (_, true) => Self::Expected,
            (true, _) => Self::Known,
            _ => Self::New,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Finding {
    pub history: History,
    /// The first few cases that show it.
    pub cases: BTreeMap<String, History>,
    /// `None` when no version shows it.
    pub example: Option<Record>,
    pub entry: Option<Entry>,
    /// The versions on which the entry's own compilation is clean.
    cleared: BTreeSet<Version>,
}

impl Finding {
    pub fn standing(&self) -> Standing {
        let fixed = (self.cleared.iter()).any(|llc| self.history.0.get(llc) == Some(&0));
        match self.example.as_ref().map(Standing::of) {
            Some(standing) if standing == Standing::New || !fixed => standing,
            _ => Standing::Fixed,
        }
    }

    pub fn link(&self) -> Option<&str> {
        self.entry.as_ref()?.link.as_deref()
    }

    /// Keeps the record that matters most, and of those the one with the smallest case.
    fn offer(&mut self, record: &Record) {
        let rank = |record: &Record| {
            (
                Standing::of(record),
                record.source.as_ref().map_or(usize::MAX, String::len),
            )
        };
        if self
            .example
            .as_ref()
            .is_none_or(|example| rank(record) < rank(example))
        {
            self.example = Some(record.clone());
        }
    }
}

pub struct Digest {
    pub summary: Summary,
    pub versions: BTreeSet<Version>,
    /// The first few `invalid` records, and those of other verdicts that were denied.
    pub problems: Vec<Record>,
    /// What is missing from the run, in sentences.
    pub gaps: Vec<String>,
    /// With `--function`, a clean compilation does not show that a finding is fixed.
    pub is_of_one_function: bool,
    findings: BTreeMap<Signature, Finding>,
    baseline: Baseline,
    evidence: Evidence,
}

impl Digest {
    pub fn new(baseline: Baseline, policy: &Policy) -> Self {
        Self {
            summary: Summary::new(policy),
            versions: BTreeSet::new(),
            problems: Vec::new(),
            gaps: Vec::new(),
            is_of_one_function: false,
            findings: BTreeMap::new(),
            baseline,
            evidence: Evidence::default(),
        }
    }

    /// Marks the known ones among the records of one case, oldest llc first, and takes them in.
    pub fn add(&mut self, records: &mut [Record]) {
        self.baseline.mark(records);
        self.summary.add(records);
        let by_llc: Vec<_> = records
            .chunk_by(|a, b| a.origin.llc == b.origin.llc)
            .collect();
        self.versions
            .extend(by_llc.iter().map(|own| own[0].origin.llc.clone()));

        let mut shown: BTreeMap<&Signature, Vec<&Record>> = BTreeMap::new();
        for record in records.iter() {
            match &record.signature {
                Some(signature) => shown.entry(signature).or_default().push(record),
                None if self.summary.policy.fails(record) && self.problems.len() < MAX_PROBLEMS => {
                    let repeats = |last: &Record| last.outcome.message == record.outcome.message;
                    self.problems.extend(
                        (!self.problems.last().is_some_and(repeats)).then(|| record.clone()),
                    );
                }
                None => {}
            }
        }
        for (&signature, showing) in &shown {
            let clean = by_llc
                .iter()
                .filter(|own| could_have_shown(own, showing[0]));
            let mut history = History(
                clean
                    .clone()
                    .map(|own| (own[0].origin.llc.clone(), 0))
                    .collect(),
            );
            let finding = self.findings.entry(signature.clone()).or_default();
            for record in showing {
                *history.0.entry(record.origin.llc.clone()).or_default() += 1;
                finding.offer(record);
                self.evidence.add_finding(record, signature, &self.baseline);
            }
            clean.for_each(|own| self.evidence.add_bystander(signature, &own[0].origin));
            finding.entry = self
                .baseline
                .listing(showing[0])
                .first()
                .map(|&it| it.clone());
            finding.history.add(&history);
            let case = &showing[0].origin.case;
            if finding.cases.len() < MAX_CASES || finding.cases.contains_key(case) {
                finding.cases.entry(case.clone()).or_default().add(&history);
            }
        }
        if !self.is_of_one_function {
            self.note_fixed(records);
        }
    }

    fn note_fixed(&mut self, records: &[Record]) {
        for own in records.chunk_by(|a, b| a.origin == b.origin) {
            for entry in &self.baseline.entries {
                if self.evidence.looks_fixed(entry, own) {
                    let finding = self.findings.entry(entry.signature.clone()).or_default();
                    finding.entry = Some(entry.clone());
                    finding.cleared.insert(own[0].origin.llc.clone());
                    finding
                        .history
                        .0
                        .entry(own[0].origin.llc.clone())
                        .or_default();
                }
            }
        }
    }

    /// All that keeps the run from being whole, in sentences.
    pub fn missing(&self) -> Vec<String> {
        [self.gaps.clone(), self.summary.idle_versions()].concat()
    }

    /// Which entries of the baseline are too broad, and how to narrow them.
    pub fn warnings(&self) -> Vec<String> {
        let warning = |entry: &Entry| {
            let start = format!("the baseline's entry `{}` is too broad", entry.signature);
            match &self.evidence.narrower(entry)[..] {
                [] => entry.names_no_cause().then_some(start),
                narrower => Some(format!(
                    "{start}; narrow it to `{}`",
                    narrower.join("` and `")
                )),
            }
        };
        let mut warnings: Vec<_> = self.baseline.entries.iter().filter_map(warning).collect();
        if !warnings.is_empty() {
            warnings.push(
                "such an entry also covers new faults; to narrow them all, run `regdiff sweep --out DIR` \
                 on their cases, then `regdiff baseline DIR --update FILE`"
                    .to_owned(),
            );
        }
        warnings
    }

    /// How many entries are proved fixed on some version.
    pub fn proved_fixed(&self) -> usize {
        let entries = self.baseline.entries.iter();
        entries
            .filter(|entry| !self.evidence.fixed_on(entry).is_empty())
            .count()
    }

    /// With their signatures, new ones first.
    pub fn findings(&self) -> Vec<(&str, &Finding)> {
        let mut all: Vec<_> = self
            .findings
            .iter()
            .map(|(signature, finding)| (signature.as_str(), finding))
            .collect();
        all.sort_by_key(|(_, finding)| finding.standing());
        all
    }

    pub fn count(&self, standing: Standing) -> usize {
        self.findings
            .values()
            .filter(|finding| finding.standing() == standing)
            .count()
    }

    /// Such as `1 new, 0 fixed and 12 known findings`.
    pub fn headline(&self) -> String {
        let [new, fixed, known] =
            [Standing::New, Standing::Fixed, Standing::Known].map(|standing| self.count(standing));
        format!("{new} new, {fixed} fixed and {known} known findings")
    }

    /// The baseline that lists what this run found and drops what it saw fixed.
    pub fn updated_baseline(&self) -> Baseline {
        self.evidence.applied_to(&self.baseline)
    }
}
