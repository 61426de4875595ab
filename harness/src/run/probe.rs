//! Tests whether an edited case still shows a given finding, for shrinking and reducing.

use regdiff_reimpl::target::Target;

use super::{Settings, base, isolate, target_of};
use crate::check::{Halt, Job};
use crate::input::case::Case;
use crate::llc::{Flags, Llc};
use crate::verdict::{CheckName, Record, Verdict};

/// One finding, and the compilation in which it appeared.
pub struct Probe<'a> {
    pub llc: &'a Llc,
    pub settings: &'a Settings,
    pub target: &'a Target,
    pub flags: Flags,
    /// Its case's name tells the language of the text.
    pub finding: &'a Record,
    pub control: Option<&'a Control<'a>>,
}

/// The base, which must go on passing where the patched llc fails.
pub struct Control<'a> {
    llc: &'a Llc,
    target: Target,
    /// The base has other faults in the function from the start, so only the one finding is ruled out.
    is_faulty: bool,
    /// The two give the function other code from the start, and that is the miscompile to keep.
    has_other_code: bool,
}

impl<'a> Control<'a> {
    /// `job` shows `finding`.
    pub fn new(
        llc: &'a Llc,
        job: &Job,
        finding: &Record,
        settings: &Settings,
    ) -> Result<Self, Halt> {
        let target = target_of(job.case, job.flags, llc, settings)?;
        let base = Job::new(job.case, job.flags, llc, &target, job.limits);
        let theirs = records(&base, finding.check.as_slice(), finding);
        let is_faulty = has_fault(&theirs, finding);
        let has_other_code = base::code_differs(&base, job)(finding);
        Ok(Self {
            llc,
            target,
            is_faulty,
            has_other_code,
        })
    }
}

fn records(job: &Job, checks: &[CheckName], finding: &Record) -> Vec<Record> {
    let mut outcomes = Vec::new();
    isolate::attempt(job, checks, &mut outcomes);
    let record = |(check, outcome)| Record::new(finding.origin.clone(), Some(check), outcome);
    outcomes.into_iter().map(record).collect()
}

/// Whether there is one in the function of `record`.
fn has_fault(records: &[Record], record: &Record) -> bool {
    (records.iter())
        .any(|it| it.verdict().is_fault() && it.outcome.function == record.outcome.function)
}

impl Probe<'_> {
    /// The records of the finding's check on `text`. A crash of llc ends them.
    pub fn records(&self, text: &str) -> Vec<Record> {
        self.records_of(text, self.finding.check.as_slice())
    }

    pub fn records_of(&self, text: &str, checks: &[CheckName]) -> Vec<Record> {
        let origin = &self.finding.origin;
        let Ok(case) = Case::from_text(&origin.case, text) else {
            return Vec::new();
        };
        let job = Job::new(
            &case,
            &self.flags,
            self.llc,
            self.target,
            self.settings.limits,
        );
        let mut own = records(&job, checks, self.finding);
        let Some(control) = self
            .control
            .filter(|_| own.iter().any(|it| self.is_same(it)))
        else {
            return own;
        };
        let base = Job::new(&case, &self.flags, control.llc, &control.target, job.limits);
        let theirs = records(&base, self.finding.check.as_slice(), self.finding);
        // A text that stops the base is no test for it.
        if let Some(obstacle) = theirs.iter().find(|it| it.hides_others()) {
            let mut outcome = obstacle.outcome.clone();
            outcome.verdict = Verdict::Invalid;
            return vec![Record::new(origin.clone(), obstacle.check, outcome)];
        }
        let differs = control
            .has_other_code
            .then(|| base::code_differs(&base, &job));
        own.retain(|record| {
            let is_shared =
                base::has(&theirs, record) || !control.is_faulty && has_fault(&theirs, record);
            !self.is_same(record) || !is_shared && differs.as_ref().is_none_or(|it| it(record))
        });
        own
    }

    /// Whether the base, if there is one, passes these checks on `text`.
    pub fn base_passes(&self, text: &str, checks: &[CheckName]) -> bool {
        let case = Case::from_text(&self.finding.origin.case, text).ok();
        self.control.zip(case).is_none_or(|(control, case)| {
            let base = Job::new(
                &case,
                &self.flags,
                control.llc,
                &control.target,
                self.settings.limits,
            );
            !records(&base, checks, self.finding)
                .iter()
                .any(super::reproducer::keeps_from_ok)
        })
    }

    pub fn is_same(&self, record: &Record) -> bool {
        record.is_like(self.finding)
    }

    /// The finding as `text` shows it, if it does.
    pub fn shown_by(&self, text: &str) -> Option<Record> {
        self.records(text)
            .into_iter()
            .find(|record| self.is_same(record))
    }

    /// Some of the candidates that show the finding, in order, or none if none does. `write` puts
    /// several in one file, and `owner` says whose a function is. Each file takes one of `runs`.
    pub fn sift(
        &self,
        candidates: &[usize],
        write: &dyn Fn(&[usize]) -> String,
        owner: &dyn Fn(&str) -> Option<usize>,
        runs: &mut usize,
    ) -> Vec<usize> {
        if candidates.is_empty() || *runs == 0 {
            return Vec::new();
        }
        *runs -= 1;
        let records = self.records(&write(candidates));
        let owner_of = |record: &Record| match candidates {
            [only] => Some(*only),
            _ => owner(record.outcome.function.as_deref()?).filter(|own| candidates.contains(own)),
        };
        let same = || records.iter().filter(|record| self.is_same(record));
        let mut showing: Vec<usize> = same().filter_map(owner_of).collect();
        showing.sort_unstable();
        showing.dedup();
        let halted = records
            .iter()
            .find(|record| record.hides_others())
            .or(same().next());
        let Some(halted) = halted.filter(|_| showing.is_empty() && candidates.len() > 1) else {
            return showing;
        };
        if let Some(culprit) = owner_of(halted) {
            let rest: Vec<usize> = candidates
                .iter()
                .copied()
                .filter(|&other| other != culprit)
                .collect();
            return self.sift(&rest, write, owner, runs);
        }
        let (front, back) = candidates.split_at(candidates.len() / 2);
        let showing = self.sift(front, write, owner, runs);
        match showing.is_empty() {
            true => self.sift(back, write, owner, runs),
            false => showing,
        }
    }
}
