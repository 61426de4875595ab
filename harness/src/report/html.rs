//! Writes the report as one self-contained page. The template escapes every value, so text from a case
//! stays text.

use askama::Template;

use super::{Digest, Finding, printable, printable_lines};
use crate::verdict::Record;

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    digest: &'a Digest,
    findings: Vec<(&'a str, &'a Finding)>,
}

struct Line<'a> {
    number: usize,
    offending: bool,
    /// Pieces of the text, each with whether it is marked.
    pieces: Vec<(&'a str, bool)>,
}

pub fn html(digest: &Digest) -> String {
    let findings = digest.findings();
    printable_lines(&Page { digest, findings }.to_string())
}

impl Page<'_> {
    fn lines<'r>(&self, record: &'r Record) -> Vec<Line<'r>> {
        let Some(excerpt) = &record.outcome.excerpt else {
            return Vec::new();
        };
        let line = |(number, text): (usize, &'r str)| {
            let offending = Some(number) == excerpt.line;
            let marks = if offending {
                excerpt.marks(text, &record.outcome.registers)
            } else {
                Vec::new()
            };
            let (mut pieces, mut done) = (Vec::new(), 0);
            for mark in marks {
                pieces.extend([
                    (&text[done..mark.start], false),
                    (&text[mark.clone()], true),
                ]);
                done = mark.end;
            }
            pieces.push((&text[done..], false));
            Line {
                number,
                offending,
                pieces,
            }
        };
        excerpt.numbered_lines().map(line).collect()
    }

    fn line(&self, text: impl AsRef<str>) -> String {
        printable(text.as_ref())
    }

    /// Only a web address becomes a link, since a `javascript:` one would run.
    fn is_web_address(&self, link: &str) -> bool {
        link.starts_with("https://") || link.starts_with("http://")
    }
}
