//! Writes the report as JUnit XML: a suite per llc, and a test per case, configuration and check.

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;

use anstream::StripStream;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::{Digest, Terminal, printable};
use crate::llc::Version;
use crate::output::Kind;
use crate::verdict::{Policy, Record, Status, Verdict};

pub struct JUnit {
    path: PathBuf,
    policy: Policy,
    suites: BTreeMap<Version, TestSuite>,
    /// What fails the run although no test does.
    whole_run: Option<TestSuite>,
}

impl JUnit {
    pub fn new(path: PathBuf, policy: &Policy) -> Self {
        Self {
            path,
            policy: policy.clone(),
            suites: BTreeMap::new(),
            whole_run: None,
        }
    }

    pub fn add(&mut self, records: &[Record]) -> io::Result<()> {
        for test in records.chunk_by(|a, b| (&a.origin, a.check) == (&b.origin, b.check)) {
            let origin = &test[0].origin;
            let check = test[0]
                .check
                .map_or_else(|| "case".to_owned(), |check| check.to_string());
            let mut case = TestCase::new(
                printable(format!("{check} {}", origin.configuration).trim_end()),
                self.status(test)?,
            );
            case.set_classname(printable(&origin.case));
            let new_suite = || TestSuite::new(printable(&format!("llc {}", origin.llc)));
            self.suites
                .entry(origin.llc.clone())
                .or_insert_with(new_suite)
                .add_test_case(case);
        }
        Ok(())
    }

    fn status(&self, records: &[Record]) -> io::Result<TestCaseStatus> {
        let failures: Vec<_> = records
            .iter()
            .filter(|record| self.policy.fails(record) || self.policy.leaves_open(record))
            .cloned()
            .collect();
        let (mut status, reason) = match failures.first() {
            Some(first) if first.verdict() == Verdict::Invalid => {
                (TestCaseStatus::non_success(NonSuccessKind::Error), first)
            }
            Some(first) => (TestCaseStatus::non_success(NonSuccessKind::Failure), first),
            None if records
                .iter()
                .any(|record| record.verdict().is_judgement() || record.expected) =>
            {
                return Ok(TestCaseStatus::success());
            }
            None => (TestCaseStatus::skipped(), &records[0]),
        };
        let mut details = StripStream::new(Vec::new());
        Terminal::new(false, &self.policy).records(&mut details, &failures)?;
        status
            .set_type(reason.verdict().to_string())
            .set_message(printable(
                reason.outcome.message.as_deref().unwrap_or_default(),
            ))
            .set_description(String::from_utf8_lossy(&details.into_inner()).into_owned());
        Ok(status)
    }

    /// Adds an error if the run lacks a part, so that the report is not green when the run is not.
    pub fn conclude(&mut self, digest: &Digest) {
        let summary = &digest.summary;
        let lacks_units = summary.status() == Status::Incomplete && summary.incomplete == 0;
        if lacks_units || summary.status() == Status::Error && summary.invalid == 0 {
            let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
            status.set_message(printable(&summary.sentence()));
            status.set_description(printable(&digest.missing().join("; ")));
            let mut suite = TestSuite::new("regdiff");
            suite.add_test_case(TestCase::new("the run is whole", status));
            self.whole_run = Some(suite);
        }
    }

    pub fn write(self) -> io::Result<()> {
        let mut report = Report::new("regdiff");
        report.add_test_suites(self.suites.into_values().chain(self.whole_run));
        let xml = report.to_string().map_err(io::Error::other)?;
        Kind::JUnit
            .at(self.path)
            .write(&xml)
            .map_err(io::Error::other)
    }
}
