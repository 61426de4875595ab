//! Answers "what did my patch change?" in a few lines.

use super::counted;
use crate::input::demangle;
use crate::llc::Version;
use crate::verdict::{Aspect, Change, Changes};

/// For each aspect.
const MAX_LINES: usize = 8;

impl Changes {
    pub(super) fn lines(&self, llc: &Version) -> Vec<String> {
        let mut lines = vec![format!(
            "llc {llc} gives other code in {} of {}, against the base, llc {}",
            self.other_code,
            counted(self.compared, "function"),
            self.base,
        )];
        let mut kinds: Vec<_> = self.kinds.iter().collect();
        kinds.sort_by_key(|(_, change)| (change.aspect, std::cmp::Reverse(change.functions)));
        for alike in kinds.chunk_by(|a, b| a.1.aspect == b.1.aspect) {
            let shown = alike.iter().take(MAX_LINES);
            lines.extend(shown.map(|(description, change)| line(description, change)));
            if let more @ 1.. = alike.len().saturating_sub(MAX_LINES) {
                lines.push(format!(
                    "and {more} more of that kind, which --format json lists"
                ));
            }
        }
        lines
    }
}

fn line(description: &str, change: &Change) -> String {
    let amount = match change.bytes {
        Some([least, most]) if least == most => format!(" by {least} bytes"),
        Some([least, most]) => format!(" by {least} to {most} bytes"),
        None => String::new(),
    };
    let place = change.example.as_ref().map(|(case, function)| {
        let link = if change.functions == 1 {
            ":"
        } else {
            ", such as"
        };
        if change.aspect == Aspect::NotCompared {
            return format!(
                " ({}{link} {case})",
                counted(change.functions, "compilation")
            );
        }
        let count = counted(change.functions, "function");
        format!(" ({count}{link} {} in {case})", demangle(function))
    });
    format!("{description}{amount}{}", place.unwrap_or_default())
}
