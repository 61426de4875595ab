//! Groups findings by cause, and writes for each what a maintainer of LLVM needs: a report and a test.
//! Nothing is sent anywhere.

mod base;
mod blame;
mod lit_test;
mod marks;
mod report;
mod wording;

use std::io;
use std::num::NonZeroUsize;

use crate::check::{Job, Listing};
use crate::input::case::Case;
use crate::llc::{Flags, Language, Llc, Version};
use crate::reduce::{Observer, ReduceError, Wanted, reduce};
use crate::run::{self, Settings};
use crate::verdict::{BROKEN_PROMISE, CheckName, Record, Signature, Verdict};

/// One cause, with the compilation that shows it best.
pub struct Cause {
    /// The signature that all of its findings go back to.
    pub signature: Signature,
    case: Case,
    llc: Llc,
    finding: Record,
    /// The base gives some function of the case other code.
    has_other_code: bool,
    /// The versions with which some input showed it.
    seen_with: Vec<Version>,
}

/// The causes of some findings, in the order in which they were first seen.
#[derive(Default)]
pub struct Causes(Vec<Cause>);

impl Causes {
    /// Takes note of the records of one case. A divergence is a fault of our model, so it is left out.
    pub fn add(&mut self, case: &Case, llc: &Llc, records: &[Record]) {
        let has_other_code =
            (records.iter().flat_map(|it| &it.changes)).any(|it| it.other_code > 0);
        // The newest llc, then the function that is at fault itself, then the shortest input that shows the patch.
        let merit = |llc: &Llc, record: &Record, case: &Case, has_other_code: bool| {
            let is_own = !record.outcome.cause.iter().any(|it| it == BROKEN_PROMISE);
            let brevity = std::cmp::Reverse(case.text.len());
            (llc.version.clone(), is_own, has_other_code, brevity)
        };
        let is_of_llvm = |record: &&Record| {
            use Verdict::{Inexact, LlcCrash, Unsound};
            matches!(record.verdict(), Unsound | Inexact | LlcCrash) && !record.in_base
        };
        let is_own_cause = |record: &&Record| !records.iter().any(|it| follows_from(record, it));
        for record in records.iter().filter(is_of_llvm).filter(is_own_cause) {
            let signature = record.signature.clone().unwrap_or_default().root_cause();
            let known = self.0.iter().position(|it| it.signature == signature);
            let cause = |seen_with| Cause {
                signature,
                case: case.clone(),
                llc: llc.clone(),
                finding: record.clone(),
                has_other_code,
                seen_with,
            };
            let Some(old) = known.map(|place| &mut self.0[place]) else {
                self.0.push(cause(vec![llc.version.clone()]));
                continue;
            };
            if !old.seen_with.contains(&llc.version) {
                old.seen_with.push(llc.version.clone());
            }
            if merit(llc, record, case, has_other_code)
                > merit(&old.llc, &old.finding, &old.case, old.has_other_code)
            {
                *old = cause(std::mem::take(&mut old.seen_with));
            }
        }
    }

    /// Drops the causes that would not fail a run, if there is one that would. Returns how many went.
    pub fn keep_gravest(&mut self) -> usize {
        let (count, is_grave) = (self.0.len(), |it: &Cause| it.finding.verdict().is_fault());
        if self.0.iter().any(is_grave) {
            self.0.retain(is_grave);
        }
        count - self.0.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Cause> {
        self.0.iter()
    }
}

/// No unwind table can say where a register is that the function has lost.
fn follows_from(table: &Record, loss: &Record) -> bool {
    let (ours, theirs) = (&table.outcome, &loss.outcome);
    (table.check, loss.check) == (Some(CheckName::Unwind), Some(CheckName::Preserved))
        && theirs.verdict == Verdict::Unsound
        && (&table.origin, &ours.function) == (&loss.origin, &theirs.function)
        && ours
            .registers
            .iter()
            .any(|it| theirs.registers.contains(it))
}

/// The files of one cause.
pub struct Bug {
    pub title: String,
    pub report: String,
    /// `test.ll`, or `test.mir`.
    pub test_name: &'static str,
    pub test: String,
}

/// What one llc makes of the reduced input.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Standing {
    Faulty,
    /// It has the fault, but cannot read the reduced input or does not show the fault on it.
    FaultyOnOriginal,
    Clean,
    Unjudged,
}

/// All that the report and the test are written from.
struct Facts {
    /// The reduced input, without comments.
    input: String,
    is_mir: bool,
    flags: Flags,
    triple: String,
    /// As the reduced input shows it.
    finding: Record,
    /// Empty when llc crashes.
    listing: Listing,
    base: Option<base::Expected>,
    pass: Option<String>,
    versions: Vec<(Version, Standing)>,
}

impl Facts {
    fn test_name(&self) -> &'static str {
        if self.is_mir { "test.mir" } else { "test.ll" }
    }
}

impl Cause {
    /// The signature as the name of a folder.
    pub fn name(&self) -> String {
        let words =
            (self.signature.as_str()).split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
        let name = words.join("-").to_ascii_lowercase();
        name.chars().take(200).collect()
    }

    /// Reduces the input, and tries the result on each of `others` too.
    pub fn write_up(
        &self,
        others: &[Llc],
        settings: &Settings,
        jobs: NonZeroUsize,
    ) -> Result<Bug, ReduceError> {
        let facts = self.facts(&self.reduced(settings, jobs)?, others, settings)?;
        Ok(Bug {
            title: wording::title(&facts),
            report: report::write(&facts),
            test_name: facts.test_name(),
            test: lit_test::write(&facts),
        })
    }

    /// A case whose RUN line has all the flags.
    fn reduced(&self, settings: &Settings, jobs: NonZeroUsize) -> Result<Case, ReduceError> {
        let wanted = Wanted {
            check: self.finding.check,
            signature: self.finding.signature.clone().map(String::from),
            // With a base, the reducer looks for a function that has other code too.
            function: self
                .finding
                .outcome
                .function
                .clone()
                .filter(|_| settings.base.is_none()),
        };
        let settings = Settings {
            limits: settings.limits_for(&self.case),
            ..settings.clone()
        };
        let mut latest = Latest(String::new());
        reduce(&self.case, &self.llc, &settings, &wanted, jobs, &mut latest)?;
        let name = match self.case.language {
            Language::Mir => "test.mir",
            _ => "test.ll",
        };
        Ok(Case::from_text(name, latest.0)?)
    }

    fn facts(&self, case: &Case, others: &[Llc], given: &Settings) -> Result<Facts, ReduceError> {
        let flags = (case.configurations(true, &Flags::default())?.swap_remove(0)).flags;
        let mark = Case::comment_mark(&case.name);
        let code = case.text.lines().filter(|line| !line.starts_with(mark));
        let input = code.collect::<Vec<_>>().join("\n").trim().to_owned() + "\n";
        let case = &Case::from_text(&case.name, input.as_str())?;
        let settings = Settings {
            checks: self.finding.check.into_iter().collect(),
            flags: flags.clone(),
            limits: given.limits,
            ..Settings::default()
        };
        // The conditions in a signature may change as the input shrinks, or from one llc to the next.
        let is_same = |record: &Record| {
            (record.verdict(), &record.outcome.rule)
                == (self.finding.verdict(), &self.finding.outcome.rule)
        };
        let confirming = Settings {
            allow_exec: given.allow_exec,
            ..settings.clone()
        };
        let finding = (run::judge(case, &self.llc, &confirming).into_iter())
            .filter(is_same)
            .min_by_key(|record| record.signature != self.finding.signature)
            .ok_or_else(|| ReduceError::Unrepeatable(self.case.name.clone()))?;

        let mut versions = vec![(self.llc.version.clone(), Standing::Faulty)];
        for llc in others.iter().filter(|it| it.version != self.llc.version) {
            let records = run::judge(case, llc, &settings);
            let standing = if records.iter().any(is_same) {
                Standing::Faulty
            } else if self.seen_with.contains(&llc.version) {
                Standing::FaultyOnOriginal
            } else if records.iter().all(|record| record.verdict().is_pass()) {
                Standing::Clean
            } else {
                Standing::Unjudged
            };
            versions.push((llc.version.clone(), standing));
        }
        versions.sort_by(|a, b| a.0.cmp(&b.0));

        let target = run::target_of(case, &flags, &self.llc, &settings)?;
        let job = Job::new(case, &flags, &self.llc, &target, settings.limits);
        let listing = match finding.verdict() {
            Verdict::LlcCrash => Listing::default(),
            _ => marks::listing(&job, &finding)?,
        };
        let base =
            (given.base.as_ref()).map(|base| base::Expected::of(base, &job, &finding, &settings));
        Ok(Facts {
            input,
            is_mir: job.is_mir(),
            flags: self.llc.spell_passes(flags.clone()),
            triple: target.triple.text.clone(),
            base: base.transpose()?,
            pass: blame::pass(&job, &finding),
            finding,
            listing,
            versions,
        })
    }
}

struct Latest(String);

impl Observer for Latest {
    fn improved(&mut self, text: &str) -> io::Result<()> {
        text.clone_into(&mut self.0);
        Ok(())
    }

    fn trying(&mut self, _what: &str, _lines: usize) {}
}
