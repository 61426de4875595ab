//! The totals of a run, and the exit status that follows from them.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::process::ExitCode;

use serde::Serialize;

use super::{Changes, Counters, Coverage, Policy, Record, Verdict};
use crate::llc::Version;

/// The version of the JSON report.
const FORMAT: u32 = 1;
/// The note of a unit that is judged with another llc than its compiler's.
pub const OTHER_LLC: &str = "`shipped` does not apply where llc is not the compiler's own, so the results are not about the build's objects";
/// The notes of bitcode that nothing ties to an object.
pub const BEFORE_OPTIMIZER: &str = "Some bitcode is not optimized yet, so it is not what the code generator \
    will get. Check the source file or compile_commands.json instead";
pub const NO_OBJECT: &str = "Some bitcode has neither a command nor an object beside it, so nothing shows that \
    llc's code is the code that ships. Check compile_commands.json or Cargo.toml for that";
const ALWAYS_SHOWN: [&str; 4] = ["functions", "custom_masks", "renames", "renamed_functions"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Passed = 0,
    Failed = 1,
    /// Bad input, or nothing was judged.
    Error = 2,
    /// No fault was found, but some code was not proved.
    Incomplete = 3,
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        Self::from(status as u8)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "type", rename = "summary")]
pub struct Summary {
    format: u32,
    pub verdicts: BTreeMap<Verdict, u64>,
    pub exercised: Counters,
    /// Records other than passes that a case expects.
    pub expected: u64,
    /// Findings that the baseline lists or the base has, and no case expects.
    pub known: u64,
    /// Those of them that the base has.
    pub in_base: u64,
    /// How each llc differs from the base.
    pub changes: BTreeMap<Version, Changes>,
    /// Records that make the run fail.
    pub failures: u64,
    /// Records that make the run `incomplete`.
    pub incomplete: u64,
    /// Compilations whose records an earlier run made.
    pub reused: u64,
    #[serde(skip)]
    pub compilations: u64,
    /// The notes of the records, each once.
    pub notes: BTreeSet<String>,
    #[serde(skip)]
    pub policy: Policy,
    /// Part of the run is missing, so that it cannot pass.
    #[serde(skip)]
    pub lacks_a_part: bool,
    /// The budget ended a sweep of a build, whose other units count as `skipped`.
    #[serde(skip)]
    pub ran_out_in_build: bool,
    /// Faults and invalid input that only `--allow` accepts.
    #[serde(skip)]
    pub allowed: u64,
    /// Judging nothing is no error, as in one shard of many.
    #[serde(skip)]
    pub may_be_empty: bool,
    #[serde(skip)]
    pub coverage: Coverage,
    /// Findings that would fail the run only if their verdict were denied.
    #[serde(skip)]
    pub tolerated: BTreeMap<Verdict, u64>,
    /// Those that judged a build which another LLVM compiled.
    #[serde(skip)]
    pub other_llcs: BTreeSet<Version>,
    /// Those of the failures that are the input's fault.
    #[serde(skip)]
    pub invalid: u64,
}

impl Summary {
    pub fn new(policy: &Policy) -> Self {
        Self {
            format: FORMAT,
            verdicts: BTreeMap::new(),
            exercised: ALWAYS_SHOWN.map(|name| (name.to_owned(), 0)).into(),
            expected: 0,
            known: 0,
            in_base: 0,
            changes: BTreeMap::new(),
            failures: 0,
            notes: BTreeSet::new(),
            policy: policy.clone(),
            incomplete: 0,
            reused: 0,
            compilations: 0,
            lacks_a_part: false,
            ran_out_in_build: false,
            allowed: 0,
            may_be_empty: false,
            coverage: Coverage::default(),
            tolerated: BTreeMap::new(),
            other_llcs: BTreeSet::new(),
            invalid: 0,
        }
    }

    /// Counts records. All those of one compilation must come together, in one call.
    pub fn add(&mut self, records: &[Record]) {
        for record in records {
            let (verdict, fails) = (record.verdict(), self.policy.fails(record));
            *self.verdicts.entry(verdict).or_default() += 1;
            self.expected += u64::from(record.expected && !verdict.is_pass());
            self.known += u64::from(record.known && !record.expected);
            self.in_base += u64::from(record.in_base && !record.expected);
            if let Some(changes) = &record.changes {
                let total = self.changes.entry(record.origin.llc.clone());
                total
                    .or_insert(Changes::against(&changes.base))
                    .add(changes);
            }
            self.incomplete += u64::from(self.policy.leaves_open(record));
            self.failures += u64::from(fails);
            self.allowed += u64::from(!fails && Policy::default().fails(record));
            if record.outcome.notes.iter().any(|note| note == OTHER_LLC) {
                self.other_llcs.insert(record.origin.llc.clone());
            }
            self.notes.extend(record.outcome.notes.iter().cloned());
            self.invalid += u64::from(fails && verdict == Verdict::Invalid);
            if verdict.is_finding() && !(fails || record.is_gap() || self.policy.accepts(record)) {
                *self.tolerated.entry(verdict).or_default() += 1;
            }
        }
        self.coverage.add(records, &self.policy);
        for compilation in records.chunk_by(|a, b| a.origin == b.origin) {
            self.compilations += u64::from(!compilation[0].has_rule(Record::NO_CODE));
            self.reused += u64::from(compilation[0].reused);
            self.add_counters(&Self::exercised_by(compilation));
        }
    }

    pub fn add_counters(&mut self, counters: &Counters) {
        for (name, times) in counters {
            *self.exercised.entry(name.clone()).or_default() += times;
        }
    }

    /// What one compilation exercised. A rename that two checks saw counts once.
    pub fn exercised_by(records: &[Record]) -> Counters {
        let mut most: HashMap<(Option<&str>, &str), u64> = HashMap::new();
        for record in records {
            let function = record.outcome.function.as_deref();
            let judged =
                (function.is_some() && record.verdict().is_judgement()).then_some(("functions", 1));
            let counted = record
                .outcome
                .exercised
                .iter()
                .map(|(name, &times)| (name.as_str(), times));
            for (name, times) in counted.chain(judged) {
                let seen = most.entry((function, name)).or_default();
                *seen = times.max(*seen);
            }
        }
        let mut total = Counters::new();
        for ((_, name), times) in most {
            *total.entry(name.to_owned()).or_default() += times;
        }
        total
    }

    pub fn judged_nothing(&self) -> bool {
        self.coverage.cases.is_empty()
    }

    /// A sentence for each llc that judged nothing although another did.
    pub fn idle_versions(&self) -> Vec<String> {
        let matters = !self.may_be_empty && !self.judged_nothing();
        let idle = self
            .coverage
            .idle()
            .filter(|(llc, _)| matters && self.coverage.requires(llc));
        idle.map(|(llc, reason)| format!("llc {llc} judged nothing ({reason})"))
            .collect()
    }

    /// Such as `12 agree, 1 unsound; 1 in the baseline`.
    pub fn describe_verdicts(&self) -> String {
        let counts = self
            .verdicts
            .iter()
            .map(|(verdict, count)| format!("{count} {verdict}"));
        let nothing = self.judged_nothing().then(|| match self.may_be_empty {
            true => {
                "this shard judged nothing, which is an error only for a whole sweep".to_owned()
            }
            false => "nothing was judged".to_owned(),
        });
        let mut text = counts.chain(nothing).collect::<Vec<_>>().join(", ");
        for (count, label) in [
            (self.expected, "expected by their cases"),
            (self.known - self.in_base, "in the baseline"),
            (self.in_base, "that the base has too"),
        ] {
            if count > 0 {
                text.push_str(&format!("; {count} {label}"));
            }
        }
        text
    }

    pub fn describe_exercised(&self) -> String {
        let counts = self
            .exercised
            .iter()
            .map(|(name, count)| format!("{count} {}", name.replace('_', " ")));
        counts.collect::<Vec<_>>().join(", ")
    }

    pub fn is_incomplete(&self) -> bool {
        self.incomplete > 0
            || self.ran_out_in_build && !self.policy.allow.contains(&Verdict::Skipped)
    }

    pub fn status(&self) -> Status {
        if self.invalid > 0 || self.lacks_a_part || !self.idle_versions().is_empty() {
            Status::Error
        } else if self.failures > 0 {
            Status::Failed
        } else if self.is_incomplete() {
            Status::Incomplete
        } else if !self.judged_nothing() || self.may_be_empty {
            Status::Passed
        } else {
            Status::Error
        }
    }
}
