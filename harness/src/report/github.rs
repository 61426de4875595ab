//! Writes the report as workflow commands of GitHub Actions, which become annotations on the source.
//!
//! The syntax is that of GitHub's "Workflow commands", and the escapes are those that the runner's
//! `ActionCommand.cs` undoes.

use std::io::{self, Write};

use anstream::StripStream;

use super::{Digest, Terminal, printable};
use crate::input::demangle;
use crate::verdict::{Policy, Record};

/// An error for each record that keeps the run from `ok`, and a warning for each other new finding.
pub fn annotations(out: &mut impl Write, records: &[Record], policy: &Policy) -> io::Result<()> {
    let mut last = String::new();
    for record in records {
        let level = match record {
            _ if policy.fails(record) || policy.leaves_open(record) => "error",
            _ if record.verdict().is_finding() && !record.expected && !record.known => "warning",
            _ => continue,
        };
        let outcome = &record.outcome;
        let place = match outcome.location.as_ref().and_then(|it| it.rsplit_once(':')) {
            Some((file, line)) => format!("file={},line={line}", property(file)),
            None => format!("file={}", property(&record.origin.case)),
        };
        let function = outcome
            .function
            .iter()
            .map(|it| format!("In {}: ", demangle(it)));
        let message = outcome.message.as_deref().unwrap_or_default();
        let text = format!(
            "{}{message} (llc {})",
            function.collect::<String>(),
            record.origin.llc
        );
        // A crash or a refusal stops each check alike.
        let whole = format!("{place} {text}");
        if std::mem::replace(&mut last, whole) != last {
            let title = record
                .signature
                .clone()
                .map_or(record.verdict().to_string(), String::from);
            writeln!(
                out,
                "::{level} {place},title={}::{}",
                property(&title),
                data(&text)
            )?;
        }
    }
    Ok(())
}

/// The end of the text report. The runner takes `##[` for a command wherever it stands in a line.
pub fn github_summary(out: &mut impl Write, digest: &Digest) -> io::Result<()> {
    let (terminal, mut text) = (Terminal::default(), StripStream::new(Vec::new()));
    terminal.warnings(&mut text, digest)?;
    terminal.summary(&mut text, &digest.summary)?;
    let text = String::from_utf8_lossy(&text.into_inner()).replace("##[", r"##\5B");
    out.write_all(text.as_bytes())
}

fn data(text: &str) -> String {
    printable(text).replace('%', "%25")
}

fn property(text: &str) -> String {
    let lines = text.split('\n').map(data).collect::<Vec<_>>();
    lines.join("%0A").replace(':', "%3A").replace(',', "%2C")
}
