//! A feed: the input of one llc command in a RUN line. It is the case or a part of it, after any runs
//! of opt.

use std::fmt;

use crate::input::case::Case;
use crate::llc::{Language, Llc, OptRun};
use crate::process::{Limits, quote};

/// The default is the case as it is.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(in crate::input) struct Feed {
    /// Its name in the sense of `split-file`.
    pub part: Option<String>,
    pub opt_runs: Vec<OptRun>,
}

impl fmt::Display for Feed {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let part = self.part.iter().map(|name| format!("part {name}"));
        let runs = self.opt_runs.iter().map(|run| format!("after opt {run}"));
        f.write_str(&part.chain(runs).collect::<Vec<_>>().join(", "))
    }
}

impl Feed {
    pub(super) fn language(&self, whole: Language) -> Language {
        let of_part = self
            .part
            .as_ref()
            .and_then(|name| Language::of(name.as_ref()));
        of_part.unwrap_or(whole)
    }

    pub(in crate::input) fn apply(
        &self,
        case: &Case,
        llc: &Llc,
        limits: Limits,
    ) -> Result<Case, String> {
        let mut fed = case.with_text(case.text.clone());
        let mut pipeline = format!("cat {}", quote(&case.name));
        if let Some(name) = &self.part {
            fed.text = part(&case.text, name);
            fed.language = self.language(case.language);
            let path = quote(&format!("parts/{name}"));
            pipeline = format!("split-file {} parts && cat {path}", quote(&case.name));
        }
        for run in &self.opt_runs {
            fed.text = llc.optimize(run, &fed.text, limits)?;
            pipeline += &format!(" | opt {run}");
        }
        fed.pipeline = Some(pipeline);
        Ok(fed)
    }
}

/// The name after a comment mark and `--- `, with which `split-file` starts a part.
fn separator(line: &str) -> Option<&str> {
    let rest = line.strip_prefix("//").or(line.get(1..))?;
    rest.strip_prefix("--- ").map(str::trim)
}

pub(super) fn part_names(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter_map(separator)
}

/// All other lines are emptied, so that llc's positions are those of the case.
fn part(text: &str, name: &str) -> String {
    let mut current = None;
    let keep = |line| {
        current = separator(line).or(current);
        let is_inside = current == Some(name) && separator(line).is_none();
        if is_inside { line } else { "\n" }
    };
    text.split_inclusive('\n').map(keep).collect()
}
