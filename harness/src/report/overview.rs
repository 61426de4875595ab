//! Writes the end of a run's report, as text or JSON: the findings by signature, and the groups of llc
//! versions that behave alike.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::{Value, json};

use super::terminal::{BOLD, DIM, GREEN, RED, YELLOW};
use super::{Digest, Finding, Standing, Terminal, printable};
use crate::compare::Grouping;
use crate::llc::Version;
use crate::verdict::{Open, Summary};

const MAX_DIFFERENCES: usize = 6;

/// The last line of a JSON report.
#[derive(Serialize)]
pub struct JsonSummary<'a> {
    #[serde(flatten)]
    summary: &'a Summary,
    findings: Vec<Value>,
    versions: &'a [Grouping],
    not_proved: &'a [Open],
    missing: Vec<String>,
    warnings: Vec<String>,
}

impl<'a> JsonSummary<'a> {
    pub fn new(digest: &'a Digest, versions: &'a [Grouping]) -> Self {
        let describe = |(signature, finding): (&str, &Finding)| {
            let cases = finding.cases.iter().map(|(case, history)| {
                json!({ "case": case, "llc": history, "introduced_in": history.introduced_in(), "fixed_in": history.fixed_in() })
            });
            json!({
                "signature": signature,
                "status": finding.standing(),
                "llc": finding.history,
                "introduced_in": finding.history.introduced_in(),
                "fixed_in": finding.history.fixed_in(),
                "link": finding.link(),
                "cases": cases.collect::<Vec<_>>(),
            })
        };
        let findings = digest.findings().into_iter().map(describe).collect();
        Self {
            summary: &digest.summary,
            findings,
            versions,
            not_proved: &digest.summary.coverage.open,
            missing: digest.missing(),
            warnings: digest.warnings(),
        }
    }
}

impl Terminal {
    /// The new findings in full, then every finding in a line or a few.
    pub fn digest(&mut self, out: &mut impl Write, digest: &Digest) -> io::Result<()> {
        let findings = digest.findings();
        let new = findings
            .iter()
            .filter(|(_, finding)| finding.standing() == Standing::New);
        for record in new
            .filter_map(|(_, finding)| finding.example.as_ref())
            .chain(&digest.problems)
        {
            self.record(out, record)?;
            writeln!(out)?;
        }
        for (signature, finding) in findings {
            self.finding(out, signature, finding)?;
        }
        for open in &digest.summary.coverage.open {
            writeln!(
                out,
                "{YELLOW}not proved{YELLOW:#}: {}",
                printable(&open.describe())
            )?;
        }
        self.warnings(out, digest)?;
        digest
            .gaps
            .iter()
            .try_for_each(|gap| writeln!(out, "{RED}missing{RED:#}: {gap}"))
    }

    pub fn warnings(&self, out: &mut impl Write, digest: &Digest) -> io::Result<()> {
        (digest.warnings().iter())
            .try_for_each(|text| writeln!(out, "{YELLOW}warning{YELLOW:#}: {}", printable(text)))
    }

    pub fn finding(
        &self,
        out: &mut impl Write,
        signature: &str,
        finding: &Finding,
    ) -> io::Result<()> {
        let style = match finding.standing() {
            Standing::New => RED.bold(),
            Standing::Fixed => GREEN.bold(),
            Standing::Known | Standing::Expected => DIM,
        };
        let (standing, history) = (finding.standing().name(), finding.history.describe());
        writeln!(
            out,
            "{style}{standing:<8}{style:#} {BOLD}{}{BOLD:#}: {history}",
            printable(signature)
        )?;
        for (case, history) in &finding.cases {
            writeln!(out, "         {}: {}", printable(case), history.describe())?;
        }
        finding
            .link()
            .iter()
            .try_for_each(|link| writeln!(out, "         {DIM}{}{DIM:#}", printable(link)))
    }

    pub fn grouping(&self, out: &mut impl Write, grouping: &Grouping) -> io::Result<()> {
        let list = |group: &Vec<Version>| {
            group
                .iter()
                .map(Version::as_str)
                .collect::<Vec<_>>()
                .join(" ")
        };
        let groups = grouping
            .groups
            .iter()
            .map(list)
            .collect::<Vec<_>>()
            .join(" | ");
        let verdict = grouping
            .first_changed
            .as_ref()
            .map_or("no real change".to_owned(), |llc| {
                format!("first changed in {llc}")
            });
        writeln!(
            out,
            "{BOLD}versions{BOLD:#} {}: {groups}; {verdict}",
            printable(&grouping.case)
        )?;
        for change in &grouping.changes {
            for difference in change.differences.iter().take(MAX_DIFFERENCES) {
                writeln!(out, "  {}: {}", change.llc, printable(difference))?;
            }
            if let more @ 1.. = change.differences.len().saturating_sub(MAX_DIFFERENCES) {
                writeln!(out, "  {}: and {more} more", change.llc)?;
            }
            if !change.target_registers.is_empty() {
                let registers = crate::compare::shortened(&change.target_registers);
                writeln!(
                    out,
                    "  {DIM}{}: merely added to or removed from the target: {registers}{DIM:#}",
                    change.llc
                )?;
            }
        }
        writeln!(out)
    }
}
