//! Writes a test in LLVM's style, which passes while the fault is there and fails once it is fixed.
//! With a base it is the other way round: the test checks the base's output.

use super::{Facts, wording};
use crate::input::case::Case;
use crate::llc::Llc;
use crate::verdict::Verdict;

/// lit acts on these wherever they stand in a file, even inside a name or a string.
const LIT_KEYWORDS: [&str; 7] = [
    "RUN:",
    "XFAIL:",
    "REQUIRES:",
    "UNSUPPORTED:",
    "DEFINE:",
    "ALLOW_RETRIES:",
    "END.",
];

pub(super) fn write(facts: &Facts) -> String {
    let mut flags = facts.flags.to_string().replace('%', "%%");
    let listing = facts
        .base
        .as_ref()
        .map_or(&facts.listing, |base| &base.listing);
    let mask = facts.base.as_ref().and_then(|base| base.mask.as_ref());
    if listing.is_mir && !facts.flags.has_stop_point() {
        flags += " -run-pass=none";
    }
    let input = if facts.is_mir { "%s -o -" } else { "< %s" };
    let mut comments = match facts.finding.verdict() {
        Verdict::LlcCrash if facts.base.is_none() => {
            vec![format!("RUN: llc {flags} {input}"), "XFAIL: *".to_owned()]
        }
        _ => vec![format!("RUN: llc {flags} {input} | FileCheck %s")],
    };
    comments.extend(mask.map(|_| {
        format!(
            "RUN: llc {flags} {} {input} 2>&1 | FileCheck %s --check-prefix=MASK",
            Llc::PRINTS_MASKS
        )
    }));
    if LIT_KEYWORDS.iter().any(|word| facts.input.contains(word)) {
        comments.push("END.".to_owned());
    }
    comments.push(String::new());
    let label = if facts.base.is_some() {
        "Guards against"
    } else {
        "FIXME"
    };
    comments.push(format!("{label}: {}.", wording::fault(facts)));
    comments.push(format!("Expected: {}", wording::expected(facts)));
    comments.extend(
        mask.into_iter()
            .flat_map(|mask| [String::new(), format!("MASK: {mask}")]),
    );
    for body in &listing.functions {
        comments.push(String::new());
        comments.push(format!("CHECK-LABEL: {}", pattern(&body.heading)));
        for line in &body.lines {
            if line.mark.is_some_and(|mark| mark.starts_with("wrong")) {
                comments.push("FIXME: The next instruction is wrong.".to_owned());
            }
            let directive = if line.is_next {
                "CHECK-NEXT:"
            } else {
                "CHECK:"
            };
            comments.push(format!("{directive:12} {}", pattern(&line.text)));
        }
    }
    let mark = Case::comment_mark(facts.test_name());
    let comment = |text: &String| match text.is_empty() {
        true => "\n".to_owned(),
        false => format!("{mark} {text}\n"),
    };
    let header: String = comments.iter().map(comment).collect();
    format!("{header}\n{}", facts.input)
}

/// What FileCheck takes for this very text.
fn pattern(text: &str) -> String {
    text.replace("{{", r"{{\{\{()}}").replace("[[", r"{{\[\[}}")
}
