//! Prints records to standard output as they arrive, with a progress bar on a terminal.

use std::io::{self, Write};

use indicatif::{ProgressBar, ProgressStyle};
use regdiff::baseline::Baseline;
use regdiff::compare::Grouping;
use regdiff::llc::{Flags, Llc};
use regdiff::report::{self, Digest, JsonSummary, Standing, Terminal, json_line, printable};
use regdiff::verdict::{Policy, Record, Status};

use crate::options::Format;

pub struct Output {
    pub digest: Digest,
    pub progress: ProgressBar,
    format: Format,
    terminal: Terminal,
    groupings: Vec<Grouping>,
}

impl Output {
    pub fn new(format: Format, verbose: bool, policy: &Policy, baseline: Baseline) -> Self {
        Self {
            digest: Digest::new(baseline, policy),
            groupings: Vec::new(),
            progress: ProgressBar::hidden(),
            format,
            terminal: Terminal::new(verbose, policy),
        }
    }

    /// Holds the records of one case against the baseline, and counts and shows them.
    pub fn add(&mut self, records: &mut [Record]) -> io::Result<()> {
        self.digest.add(records);
        self.groupings.extend(Grouping::of(records));
        self.show(records)
    }

    pub fn show(&mut self, records: &[Record]) -> io::Result<()> {
        let mut bytes = Vec::new();
        match self.format {
            Format::Text => self.terminal.records(&mut bytes, records)?,
            Format::Github => {
                report::annotations(&mut bytes, records, &self.digest.summary.policy)?
            }
            Format::Json => records
                .iter()
                .try_for_each(|record| json_line(&mut bytes, record))?,
        }
        self.write(&bytes)
    }

    /// Writes what is already in the chosen format.
    pub fn write(&self, bytes: &[u8]) -> io::Result<()> {
        match self.format {
            _ if bytes.is_empty() => Ok(()),
            Format::Text => self
                .progress
                .suspend(|| anstream::stdout().write_all(bytes)),
            Format::Json | Format::Github => {
                self.progress.suspend(|| io::stdout().write_all(bytes))
            }
        }
    }

    pub fn finish(self) -> io::Result<Status> {
        self.progress.finish_and_clear();
        let mut bytes = Vec::new();
        match self.format {
            Format::Text => {
                for grouping in &self.groupings {
                    self.terminal.grouping(&mut bytes, grouping)?;
                }
                // New findings were shown as they came.
                for (signature, finding) in self.digest.findings() {
                    if matches!(finding.standing(), Standing::Known | Standing::Fixed) {
                        self.terminal.finding(&mut bytes, signature, finding)?;
                    }
                }
                self.terminal.warnings(&mut bytes, &self.digest)?;
                self.terminal.summary(&mut bytes, &self.digest.summary)?;
            }
            Format::Github => report::github_summary(&mut bytes, &self.digest)?,
            Format::Json => {
                json_line(&mut bytes, &JsonSummary::new(&self.digest, &self.groupings))?
            }
        }
        self.write(&bytes)?;
        if self.format == Format::Json {
            tell_what_json_hides(&self.digest)?;
        }
        Ok(self.digest.summary.status())
    }
}

/// Nobody reads a report for programs, so what a person must act on goes to standard error too.
pub fn tell_what_json_hides(digest: &Digest) -> io::Result<()> {
    Terminal::default().warnings(&mut anstream::stderr(), digest)?;
    if matches!(digest.summary.status(), Status::Error | Status::Incomplete) {
        writeln!(
            io::stderr(),
            "regdiff: {}",
            printable(&digest.summary.sentence())
        )?;
    }
    Ok(())
}

/// llc goes on without a feature that it does not know, so that a misspelt one would seem to pass.
pub fn warn_of_ignored_features(llcs: &[Llc], flags: &Flags) -> io::Result<()> {
    for llc in llcs {
        for feature in llc.ignored_features(flags) {
            writeln!(
                io::stderr(),
                "warning: llc {} ignored `{feature}` in -mattr: the target has no such feature",
                llc.version
            )?;
        }
    }
    Ok(())
}

/// A bar on standard error, drawn only when that is a terminal.
pub fn progress_bar(length: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {elapsed} {wide_msg}");
    ProgressBar::new(length as u64).with_style(style.expect("the template is valid"))
}
