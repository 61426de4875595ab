//! Tests whether an edited case still shows a given finding, for shrinking and reducing.

use regdiff_reimpl::target::Target;

use super::{Settings, isolate};
use crate::check::Job;
use crate::input::case::Case;
use crate::llc::{Flags, Llc};
use crate::verdict::{CheckName, Record};

/// One finding, and the compilation in which it appeared.
pub struct Probe<'a> {
    pub llc: &'a Llc,
    pub settings: &'a Settings,
    pub target: &'a Target,
    pub flags: Flags,
    /// Its case's name tells the language of the text.
    pub finding: &'a Record,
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
        let mut outcomes = Vec::new();
        isolate::attempt(&job, checks, &mut outcomes);
        let record = |(check, outcome)| Record::new(origin.clone(), Some(check), outcome);
        outcomes.into_iter().map(record).collect()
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
