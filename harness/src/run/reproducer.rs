//! Turns text that shows a finding into an ordinary case, with a RUN line and expectations.

use std::fmt::Write;

use super::Probe;
use crate::input::case::{Case, Expectation, Versions};
use crate::verdict::{CheckName, Policy, Record, Verdict};

impl Probe<'_> {
    /// `text` as a case that expects the finding. With a base it expects nothing, so that it fails
    /// on the patch and passes on the base.
    pub fn as_case(&self, text: &str, shown: &Record) -> String {
        self.with_header(text, &[self.expectation(shown)])
    }

    /// The same, but it also expects whatever other checks find in it, so that it passes as it is.
    /// `None` if `text` does not show the finding.
    pub fn as_complete_case(&self, text: &str) -> Option<String> {
        let runs =
            |check: &CheckName| *check != CheckName::Exec || self.finding.check == Some(*check);
        let checks: Vec<CheckName> = CheckName::all().iter().copied().filter(runs).collect();
        if let Some(check) = self
            .finding
            .check
            .filter(|_| !self.base_passes(text, &checks))
        {
            let mark = Case::comment_mark(&self.finding.origin.case);
            return Some(self.with_header(&format!("{mark} regdiff-checks: {check}\n{text}"), &[]));
        }
        let records = self.records_of(text, &checks);
        let shown = records.iter().find(|record| self.is_same(record))?;
        let mut expectations = vec![self.expectation(shown)];
        for record in records.iter().filter(|record| keeps_from_ok(record)) {
            let wanted = self.expectation(record);
            let is_alike = |other: &&mut Expectation| {
                (other.verdict, &other.rule, &other.registers)
                    == (wanted.verdict, &wanted.rule, &wanted.registers)
            };
            match expectations.iter_mut().find(is_alike) {
                Some(alike) => {
                    let check = record.check.filter(|check| !alike.checks.contains(check));
                    alike.checks.extend(check);
                }
                None => expectations.push(wanted),
            }
        }
        Some(self.with_header(text, &expectations))
    }

    fn expectation(&self, record: &Record) -> Expectation {
        let outcome = &record.outcome;
        let names_register = outcome.verdict != Verdict::Diverge;
        Expectation {
            line: 0,
            checks: record.check.into_iter().collect(),
            verdict: outcome.verdict,
            rule: outcome.rule.clone(),
            registers: outcome
                .registers
                .iter()
                .filter(|_| names_register)
                .cloned()
                .collect(),
            versions: Versions::of([self.llc.version.major()]),
            function: None,
            pass: None,
        }
    }

    fn with_header(&self, text: &str, expectations: &[Expectation]) -> String {
        let mark = Case::comment_mark(&self.finding.origin.case);
        let flags = self.flags.to_string();
        let mut case = format!(
            "{mark} RUN: {} %s -o -\n",
            format!("llc {flags}").trim_end()
        );
        // Writing to a string cannot fail.
        for quirk in &self.settings.quirks {
            let _ = writeln!(case, "{mark} regdiff-quirk: {quirk}");
        }
        for expectation in expectations.iter().filter(|_| self.control.is_none()) {
            let _ = writeln!(case, "{mark} regdiff-expect: {expectation}");
        }
        case + text
    }
}

pub(super) fn keeps_from_ok(record: &Record) -> bool {
    Policy::default().fails(record) || record.is_gap()
}
