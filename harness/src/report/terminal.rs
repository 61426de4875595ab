//! Writes the text report. It always writes colours, and the output stream strips them where they are
//! not wanted.

use std::collections::HashMap;
use std::io::{self, Write};

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use anstyle::{AnsiColor, Style};

use super::printable;
use crate::input::demangle;
use crate::verdict::{Excerpt, Policy, Record, Status, Summary, Verdict};

pub(super) const BOLD: Style = Style::new().bold();
pub(super) const DIM: Style = Style::new().dimmed();
pub(super) const RED: Style = AnsiColor::Red.on_default();
pub(super) const GREEN: Style = AnsiColor::Green.on_default();
pub(super) const YELLOW: Style = AnsiColor::Yellow.on_default();

/// Lines shown on each side of the offending one.
const CONTEXT: usize = 4;

#[derive(Debug, Default)]
pub struct Terminal {
    /// Shows every record, not just those that need attention.
    verbose: bool,
    policy: Policy,
}

impl Terminal {
    pub fn new(verbose: bool, policy: &Policy) -> Self {
        Self {
            verbose,
            policy: policy.clone(),
        }
    }

    /// Writes the records of one case. Those with one cause are shown once, with a count.
    pub fn records(&mut self, out: &mut impl Write, records: &[Record]) -> io::Result<()> {
        let mut groups: Vec<Vec<&Record>> = Vec::new();
        let mut group_of = HashMap::new();
        for record in records {
            for warning in &record.outcome.warnings {
                writeln!(
                    out,
                    "{YELLOW}warning{YELLOW:#}: {}: {}",
                    printable(&record.origin.case),
                    printable(warning)
                )?;
            }
            if self.verbose {
                groups.push(vec![record]);
            } else if self.needs_attention(record) {
                let index = *group_of
                    .entry((&record.origin.llc, &record.proved_with, cause_of(record)))
                    .or_insert(groups.len());
                groups.resize_with(groups.len().max(index + 1), Vec::new);
                groups[index].push(record);
            }
        }
        for group in groups {
            self.record(out, group[0])?;
            others(out, &group)?;
            if !group[0].verdict().is_pass() {
                writeln!(out)?;
            }
        }
        Ok(())
    }

    fn needs_attention(&self, record: &Record) -> bool {
        let quiet = record.verdict().is_pass()
            || record.verdict() == Verdict::Skipped
            || record.expected
            || record.known;
        !quiet || self.policy.fails(record) || self.policy.leaves_open(record)
    }

    /// Writes one record in full.
    pub fn record(&self, out: &mut impl Write, record: &Record) -> io::Result<()> {
        let (origin, outcome) = (&record.origin, &record.outcome);
        let style = match record.verdict() {
            _ if self.policy.fails(record) => RED.bold(),
            verdict if verdict.is_pass() => GREEN,
            _ => YELLOW.bold(),
        };
        let mut head = format!("{style}{}{style:#}", record.verdict());
        head.extend(record.check.map(|check| format!(" {check}")));
        head.extend(outcome.rule.iter().map(|rule| format!(" [{rule}]")));
        head.push_str(&format!(" {BOLD}{}{BOLD:#}", printable(&origin.case)));
        head.extend(
            outcome
                .function
                .iter()
                .map(|name| format!(" in {BOLD}{}{BOLD:#}", printable(&demangle(name)))),
        );
        head.extend(
            outcome
                .pass
                .iter()
                .map(|pass| format!(", by the pass {}", printable(pass))),
        );
        let note = if record.expected {
            ", expected"
        } else if record.in_base {
            ", as in the base"
        } else if record.known {
            ", known"
        } else {
            ""
        };
        let llc = format!("llc {} {}", origin.llc, printable(&origin.configuration));
        writeln!(out, "{head} {DIM}({}{note}){DIM:#}", llc.trim_end())?;

        if let Some(location) = &outcome.location {
            writeln!(out, "  {DIM}at{DIM:#} {}", printable(location))?;
        }
        if let Some(message) = &outcome.message {
            writeln!(out, "  {}", printable(message))?;
        }
        if let Some(older) = &record.proved_with {
            writeln!(
                out,
                "  {BOLD}the code of llc {older} for this function was proved{BOLD:#}"
            )?;
        }
        if let Some(excerpt) = outcome
            .excerpt
            .as_ref()
            .filter(|excerpt| excerpt.line.is_some())
        {
            writeln!(out, "{}", snippet(excerpt, &outcome.registers))?;
        }
        for line in outcome.diff.iter().flat_map(|diff| diff.lines()) {
            let style = match line.as_bytes().first() {
                Some(b'-') => RED,
                Some(b'+') => GREEN,
                _ => Style::new(),
            };
            writeln!(out, "  {style}{}{style:#}", printable(line))?;
        }
        for (label, text) in [
            ("repeat", &outcome.command),
            ("reproducer", &record.reproducer),
        ] {
            if let Some(text) = text {
                writeln!(out, "  {DIM}{label}:{DIM:#} {}", printable(text))?;
            }
        }
        Ok(())
    }

    pub fn summary(&self, out: &mut impl Write, summary: &Summary) -> io::Result<()> {
        if self.verbose {
            writeln!(out, "{DIM}verdicts: {}{DIM:#}", summary.describe_verdicts())?;
            writeln!(
                out,
                "{DIM}exercised: {}{DIM:#}",
                summary.describe_exercised()
            )?;
        }
        for (label, remark) in summary.remarks() {
            writeln!(out, "{BOLD}{label}{BOLD:#}: {}", printable(&remark))?;
        }
        let style = match summary.status() {
            Status::Passed => GREEN.bold(),
            Status::Incomplete => YELLOW.bold(),
            Status::Failed | Status::Error => RED.bold(),
        };
        let (word, sentence) = (summary.status_word(), printable(&summary.sentence()));
        writeln!(out, "{style}{word}{style:#}: {sentence}")
    }
}

/// Records with the same one are shown once. A crash or a refusal stops many checks alike.
fn cause_of(record: &Record) -> Option<&str> {
    let message = record.outcome.message.as_deref();
    match (record.verdict(), &record.signature) {
        (Verdict::LlcCrash | Verdict::Timeout, _) | (_, None) => message,
        _ if record.outcome.function.is_none() || record.is_gap() => message,
        (_, Some(signature)) => Some(signature.as_str()),
    }
}

fn others(out: &mut impl Write, group: &[&Record]) -> io::Result<()> {
    // Nothing else would say which functions `ok` does not speak for.
    let most = if group[0].is_gap() { usize::MAX } else { 5 };
    let mut functions: Vec<_> = (group.iter().map(|record| &record.outcome))
        .filter_map(|it| Some((it.function.as_deref()?, it.location.as_deref())))
        .collect();
    functions.sort_unstable();
    functions.dedup_by_key(|(name, _)| *name);
    functions.retain(|&(name, _)| Some(name) != group[0].outcome.function.as_deref());
    if functions.is_empty() {
        return Ok(());
    }
    let named = functions
        .iter()
        .take(most)
        .map(|(name, location)| match location {
            Some(location) => format!("{} ({location})", demangle(name)),
            None => demangle(name).into_owned(),
        });
    let named = printable(&named.collect::<Vec<_>>().join(", "));
    let ellipsis = if functions.len() > most { ", ..." } else { "" };
    writeln!(
        out,
        "  {DIM}likewise in {} more:{DIM:#} {named}{ellipsis}",
        functions.len()
    )
}

/// The lines around the offending one, with the first of `registers` on it underlined, else all of it.
fn snippet(excerpt: &Excerpt, registers: &[String]) -> String {
    let marked = excerpt.line.unwrap_or(excerpt.first_line);
    let (mut source, mut span) = (String::new(), 0..0);
    for (number, line) in excerpt
        .numbered_lines()
        .filter(|(number, _)| number.abs_diff(marked) <= CONTEXT)
    {
        let line = &*printable(line);
        if number == marked {
            let whole = line.len() - line.trim_start().len()..line.len();
            let part = excerpt
                .marks(line, registers)
                .into_iter()
                .next()
                .unwrap_or(whole);
            span = source.len() + part.start..source.len() + part.end;
        }
        source.extend([line, "\n"]);
    }
    let snippet = Snippet::source(&source)
        .line_start(excerpt.first_line.max(marked.saturating_sub(CONTEXT)))
        .fold(false)
        .annotation(AnnotationKind::Primary.span(span));
    Renderer::styled()
        .render(&[annotate_snippets::Group::with_level(Level::ERROR).element(snippet)])
}
