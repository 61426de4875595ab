//! Writes `report.md`, the text to paste into LLVM's tracker.

use super::{Facts, Standing, wording};
use crate::check::Listing;
use crate::verdict::printable;

/// The checksum takes one more.
const MAX_LINES: usize = 79;
/// The output keeps this many lines, however long the input is.
const LEAST_OUTPUT: usize = 12;

pub(super) fn write(facts: &Facts) -> String {
    let input: Vec<String> = (facts.input.lines())
        .filter(|line| !line.is_empty())
        .map(str::to_owned)
        .collect();
    let output = marked(&facts.listing);
    let one_line = |lines: &[String]| lines[..lines.len().min(1)].to_vec();
    let texts: Vec<String> = output.iter().map(|(text, _)| text.clone()).collect();
    let frame = page(facts, &one_line(&input), &one_line(&texts));
    let room = (MAX_LINES + 1 + texts.len().min(1)).saturating_sub(frame.lines().count());
    let input = start_of(input, room - output.len().min(LEAST_OUTPUT), facts);
    page(facts, &input, &around_marks(&output, room - input.len()))
}

fn page(facts: &Facts, input: &[String], output: &[String]) -> String {
    let (outcome, file) = (&facts.finding.outcome, facts.test_name());
    let message = outcome.message.as_deref().unwrap_or_default();
    let mut parts = vec![
        format!("# {}", prose(&wording::title(facts))),
        format!("{}.", prose(message).trim_end_matches('.')),
        format!(
            "`{file}`:\n{}",
            fenced(if facts.is_mir { "yaml" } else { "llvm" }, input)
        ),
        fenced("sh", &[command(facts)]),
    ];
    if !output.is_empty() {
        let language = if facts.listing.is_mir { "text" } else { "asm" };
        let llc = &facts.finding.origin.llc;
        parts.push(format!("llc {llc} prints:\n{}", fenced(language, output)));
    }
    let pass = (facts.pass.as_ref()).map_or("not determined".to_owned(), |it| format!("`{it}`"));
    let mut list = vec![
        format!("- **Expected:** {}", wording::expected(facts)),
        format!("- **Pass:** {pass}"),
    ];
    for (heading, wanted) in [
        ("Affected", Standing::Faulty),
        (
            "Affected, as seen before the input was reduced",
            Standing::FaultyOnOriginal,
        ),
        ("Not affected", Standing::Clean),
        ("Could not be judged on this input", Standing::Unjudged),
    ] {
        let versions = facts.versions.iter().filter(|(_, it)| *it == wanted);
        let versions: Vec<String> = versions.map(|(version, _)| version.to_string()).collect();
        if !versions.is_empty() {
            list.push(format!("- **{heading}:** llc {}", versions.join(", ")));
        }
    }
    list.extend(facts.base.iter().map(|base| {
        format!(
            "- **Base:** llc {} does not have the fault, and `{file}` checks its output",
            base.llc
        )
    }));
    parts.push(list.join("\n"));
    parts.join("\n\n") + "\n"
}

fn command(facts: &Facts) -> String {
    let only_prints = facts.listing.is_mir && !facts.flags.has_stop_point();
    let stage = if only_prints { " -run-pass=none" } else { "" };
    format!("llc {}{stage} {} -o -", facts.flags, facts.test_name())
}

/// One line, in which a name can be neither markup nor a mention of somebody.
fn prose(text: &str) -> String {
    let text = printable(text);
    let is_balanced = text.matches('`').count().is_multiple_of(2);
    let part = |(index, part): (usize, &str)| match is_balanced && index % 2 == 1 {
        true => format!("`{part}`"),
        false => (part.replace('&', "&amp;").replace('<', "&lt;"))
            .replace('@', "@&#8203;")
            .replace('*', r"\*")
            .replace("](", r"]\("),
    };
    text.split('`').enumerate().map(part).collect()
}

fn fenced(language: &str, lines: &[String]) -> String {
    let text = lines.join("\n");
    let longest = text.split(|c| c != '`').map(str::len).max();
    let fence = "`".repeat(longest.unwrap_or_default().max(2) + 1);
    format!("{fence}{language}\n{text}\n{fence}")
}

fn start_of(mut lines: Vec<String>, room: usize, facts: &Facts) -> Vec<String> {
    if lines.len() > room {
        let rest = lines.len() - (room - 1);
        lines.truncate(room - 1);
        let file = facts.test_name();
        lines.push(format!(
            "... and {rest} more lines: see the attached {file}"
        ));
    }
    lines
}

/// Each line, with whether it must be shown.
fn marked(listing: &Listing) -> Vec<(String, bool)> {
    let mut lines = Vec::new();
    for body in &listing.functions {
        lines.push((body.heading.clone(), true));
        lines.extend(body.lines.iter().map(|line| {
            let indent = if line.text.ends_with(':') { "" } else { "  " };
            match line.mark {
                Some(mark) => (format!("{indent}{:36} <-- {mark}", line.text), true),
                None => (format!("{indent}{}", line.text), false),
            }
        }));
    }
    lines
}

/// As many lines around those that must be shown as fit, with `...` for the others.
fn around_marks(lines: &[(String, bool)], room: usize) -> Vec<String> {
    let within = |reach: usize| {
        let mut shown = Vec::new();
        for (place, (text, _)) in lines.iter().enumerate() {
            let near = &lines[place.saturating_sub(reach)..lines.len().min(place + reach + 1)];
            if near.iter().any(|(_, is_needed)| *is_needed) {
                shown.push(text.clone());
            } else if shown.last().is_none_or(|last| last != "  ...") {
                shown.push("  ...".to_owned());
            }
        }
        shown
    };
    let fitting = (0..=room).rev().map(within).find(|it| it.len() <= room);
    fitting.unwrap_or_else(|| within(0).into_iter().take(room).collect())
}
