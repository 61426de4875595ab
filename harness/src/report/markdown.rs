//! Writes the report as Markdown, for a CI job's summary or a bug report.

use std::io::{self, Write};

use super::{Digest, Finding, Standing, printable, printable_lines};
use crate::input::demangle;
use crate::verdict::Record;

pub fn markdown(out: &mut impl Write, digest: &Digest) -> io::Result<()> {
    let findings = digest.findings();
    writeln!(out, "# regdiff: {}\n", digest.headline())?;
    let summary = &digest.summary;
    writeln!(
        out,
        "**{}:** {}\n",
        summary.status_word(),
        escaped(&summary.sentence())
    )?;
    for gap in &digest.gaps {
        writeln!(out, "**Missing:** {}\n", escaped(gap))?;
    }
    writeln!(out, "Verdicts: {}.\n", digest.summary.describe_verdicts())?;
    writeln!(out, "Exercised: {}.\n", digest.summary.describe_exercised())?;
    let warnings = digest.warnings().into_iter().map(|text| ("warning", text));
    for (label, remark) in warnings.chain(summary.remarks()) {
        writeln!(out, "**{label}:** {}\n", escaped(&remark))?;
    }

    if !findings.is_empty() {
        let versions: String = digest
            .versions
            .iter()
            .map(|version| format!(" {} |", escaped(version.as_str())))
            .collect();
        writeln!(out, "| Status | Finding |{versions} Fixed in |")?;
        writeln!(out, "|---|---|{}---|", "--:|".repeat(digest.versions.len()))?;
    }
    for (signature, finding) in &findings {
        write!(
            out,
            "| {} | {} |",
            finding.standing().name(),
            escaped(signature)
        )?;
        for version in &digest.versions {
            match finding.history.0.get(version) {
                Some(0) => write!(out, " clean |")?,
                Some(count) => write!(out, " **{count}** |")?,
                None => write!(out, " |")?,
            }
        }
        writeln!(
            out,
            " {} |",
            finding
                .history
                .fixed_in()
                .map(|version| escaped(version.as_str()))
                .unwrap_or_default()
        )?;
    }
    for (signature, finding) in findings
        .iter()
        .filter(|(_, finding)| finding.standing() == Standing::New)
    {
        details(out, signature, finding)?;
    }
    if !summary.coverage.open.is_empty() {
        writeln!(out, "\n## Not proved\n")?;
    }
    for open in &summary.coverage.open {
        writeln!(out, "- {}", escaped(&open.describe()))?;
    }
    for problem in &digest.problems {
        writeln!(
            out,
            "\n## {}: {}",
            problem.verdict(),
            escaped(&problem.origin.case)
        )?;
        record(out, problem)?;
    }
    Ok(())
}

fn details(out: &mut impl Write, signature: &str, finding: &Finding) -> io::Result<()> {
    writeln!(out, "\n## {}\n", escaped(signature))?;
    for (case, history) in &finding.cases {
        writeln!(out, "- {}: {}", escaped(case), escaped(&history.describe()))?;
    }
    finding
        .example
        .iter()
        .try_for_each(|example| record(out, example))
}

fn record(out: &mut impl Write, record: &Record) -> io::Result<()> {
    let outcome = &record.outcome;
    let function = outcome
        .function
        .iter()
        .map(|name| format!(", in {}", demangle(name)));
    let pass = outcome
        .pass
        .iter()
        .map(|pass| format!(", by the pass {pass}"));
    let location = outcome.location.iter().map(|it| format!(", at {it}"));
    let place: String = function.chain(location).chain(pass).collect();
    let message = outcome.message.as_deref().unwrap_or_default();
    writeln!(
        out,
        "\n{}",
        escaped(&format!("With llc {}{place}: {message}", record.origin.llc))
    )?;
    let code = outcome.excerpt.as_ref().map(|excerpt| {
        let marked = |(number, line)| {
            format!(
                "{} {line}\n",
                if Some(number) == excerpt.line {
                    '>'
                } else {
                    ' '
                }
            )
        };
        excerpt.numbered_lines().map(marked).collect()
    });
    for (language, text) in [
        ("", &code),
        ("diff", &outcome.diff),
        ("llvm", &record.source),
        ("sh", &outcome.command.as_deref().map(printable)),
    ] {
        let Some(text) = text else { continue };
        // A fence longer than any run of backticks in the text cannot be closed by it.
        let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
        let fence = "`".repeat(longest.max(2) + 1);
        writeln!(
            out,
            "\n{fence}{language}\n{}\n{fence}",
            printable_lines(text.trim_end())
        )?;
    }
    Ok(())
}

/// Text that stays text, in a paragraph or in a cell of a table.
fn escaped(text: &str) -> String {
    let mut escaped = String::new();
    for c in printable(text).chars() {
        if "\\`*_[]<>|&#$~@!".contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}
