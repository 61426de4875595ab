//! The summary of a run in words: what was judged, on which llc, what was not and why, and what next.

use crate::input::demangle;
use crate::verdict::{
    BEFORE_OPTIMIZER, Coverage, LeftOut, NO_OBJECT, Open, Policy, Status, Summary,
};

const MAX_REASONS: usize = 5;

/// Such as `1 case` or `2 cases`.
pub fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    match count.try_into().unwrap_or(u64::MAX) {
        1 => format!("1 {noun}"),
        count => format!("{count} {noun}s"),
    }
}

/// Such as `a, b and c`.
fn listed(mut items: Vec<String>) -> String {
    match items.pop() {
        Some(last) if !items.is_empty() => format!("{} and {last}", items.join(", ")),
        last => last.unwrap_or_default(),
    }
}

impl Summary {
    /// `ok`, `incomplete`, `FAILED` or `ERROR`.
    pub fn status_word(&self) -> &'static str {
        match self.status() {
            Status::Passed => "ok",
            Status::Incomplete => "incomplete",
            Status::Failed => "FAILED",
            Status::Error => "ERROR",
        }
    }

    /// What follows the status word.
    pub fn sentence(&self) -> String {
        let coverage = &self.coverage;
        let versions = listed(coverage.working().map(ToString::to_string).collect());
        let cases = counted(coverage.cases.len(), "case");
        let scope = match coverage.functions {
            0 => format!("{cases} on llc {versions}"),
            count => format!(
                "{} of {cases} on llc {versions}",
                counted(count, "function")
            ),
        };
        let mut parts = self.errors();
        if self.judged_nothing() {
            let reason = match coverage.idle().next() {
                Some((_, reason)) => reason,
                None if coverage.unconcerned > 0 => Coverage::UNCONCERNED,
                None if self.ran_out_in_build => "the budget ended the sweep first",
                None => "there is no case",
            };
            parts.push(match self.may_be_empty {
                true => {
                    "this shard judged nothing, which is an error only for a whole sweep".to_owned()
                }
                false if self.invalid > 0 => "nothing was judged".to_owned(),
                false => format!("nothing was judged ({reason})"),
            });
            return parts.join("; ");
        }
        let failing = coverage.failing.len();
        parts.push(match self.failures - self.invalid {
            0 if self.invalid + self.allowed > 0 => format!("no other problem in {scope}"),
            0 if self.is_incomplete() => format!("no fault was found in {scope}"),
            0 if !coverage.expecting.is_empty() => {
                format!("{cases} behaved as expected on llc {versions}")
            }
            0 if self.known > 0 => format!("no new fault in {scope}"),
            0 => format!("no fault in {scope}"),
            count if failing > 1 => format!(
                "{} in {failing} cases, after judging {scope}",
                counted(count, "problem")
            ),
            count => format!("{} in {scope}", counted(count, "problem")),
        });
        if let count @ 1.. = self.allowed {
            parts.push(format!("{} allowed", counted(count, "problem")));
        }
        parts.extend(
            self.ran_out_in_build
                .then(|| "the budget ended the sweep early".to_owned()),
        );
        for (count, noun) in [
            (coverage.unproved_functions, "function"),
            (coverage.unproved_cases, "case"),
        ] {
            parts.extend((count > 0).then(|| format!("{} not proved", counted(count, noun))));
        }
        let left_out = [
            (coverage.unsupported_functions.count, "function"),
            (
                coverage.unsupported_cases.count + coverage.skipped.count + coverage.unconcerned,
                "case",
            ),
        ];
        let left_out: Vec<_> = (left_out.into_iter())
            .filter(|&(count, _)| count > 0)
            .map(|(count, noun)| counted(count, noun))
            .collect();
        parts.extend(
            (!left_out.is_empty()).then(|| format!("{} not fully judged", listed(left_out))),
        );
        for (count, place) in [
            (self.known - self.in_base, "in the baseline"),
            (self.in_base, "that the base has too"),
        ] {
            parts.extend((count > 0).then(|| format!("{} {place}", counted(count, "finding"))));
        }
        if !self.other_llcs.is_empty() {
            let llcs = listed(self.other_llcs.iter().map(ToString::to_string).collect());
            parts.push(format!(
                "judged the code of llc {llcs}, not the code that the build ships"
            ));
        } else if [NO_OBJECT, BEFORE_OPTIMIZER]
            .iter()
            .any(|&it| self.notes.contains(it))
        {
            parts.push("some of that code may not be the code that ships".to_owned());
        }
        parts.join("; ")
    }

    fn errors(&self) -> Vec<String> {
        let mut errors = self.idle_versions();
        errors.extend((self.invalid > 0).then(|| "some input is invalid".to_owned()));
        errors.extend(
            self.lacks_a_part
                .then(|| "the run is incomplete".to_owned()),
        );
        errors
    }

    /// The lines before the sentence, each with its label.
    pub fn remarks(&self) -> Vec<(&'static str, String)> {
        let coverage = &self.coverage;
        let mut remarks: Vec<_> = self
            .notes
            .iter()
            .map(|note| ("note", note.clone()))
            .collect();
        if !coverage.expecting.is_empty() {
            let cases = counted(coverage.expecting.len(), "case");
            remarks.push(("note", format!("what a `regdiff-expect` line foretells, such as a known fault of LLVM, appeared in {cases}")));
        }
        for (verdict, &count) in &self.tolerated {
            let findings = counted(count, &format!("`{verdict}` finding"));
            remarks.push((
                "note",
                format!("{findings} would fail the run with --deny {verdict}"),
            ));
        }
        for (left_out, noun, label) in [
            (&coverage.unsupported_functions, "function", "unsupported"),
            (&coverage.unsupported_cases, "case", "unsupported"),
            (&coverage.skipped, "case", "skipped"),
            (&coverage.without_code, "step", "skipped"),
        ] {
            remarks.extend(
                reasons(left_out, noun)
                    .into_iter()
                    .map(|text| (label, text)),
            );
        }
        if coverage.unconcerned > 0 && !self.judged_nothing() {
            let cases = counted(coverage.unconcerned, "case");
            remarks.push((
                "skipped",
                format!("{cases}: no selected check bears on the input"),
            ));
        }
        remarks.extend((self.reused > 0).then(|| {
            let all = counted(self.compilations, "unit");
            (
                "reused",
                format!(
                    "{} of {all}, which an earlier run proved; --no-cache judges everything",
                    self.reused
                ),
            )
        }));
        for (llc, changes) in &self.changes {
            remarks.extend(changes.lines(llc).into_iter().map(|line| ("changed", line)));
        }
        remarks.extend(self.advice().map(|advice| ("next", advice.to_owned())));
        remarks
    }

    fn advice(&self) -> Option<&'static str> {
        let coverage = &self.coverage;
        let unsupported = coverage.unsupported_functions.count + coverage.unsupported_cases.count;
        Some(match self.status() {
            Status::Error if self.invalid > 0 => {
                "correct the input that is called `invalid` above, or choose an --llc that reads it"
            }
            Status::Error if self.lacks_a_part => return None,
            Status::Error => {
                "choose another --llc, --check or input; `regdiff doctor` lists the versions that are installed"
            }
            Status::Failed if !self.changes.is_empty() => {
                "`regdiff bug INPUT -o DIR`, with the same --llc and --base, writes a test for each new fault"
            }
            Status::Failed => {
                "`regdiff reduce FILE -o OUT` shrinks a finding, and --baseline passes over those that you know"
            }
            Status::Incomplete if self.incomplete == 0 => return None,
            Status::Incomplete => {
                "wrong code can be the reason that a proof fails, so read what is listed; a baseline accepts it function by function, and --allow VERDICT as a whole"
            }
            Status::Passed if unsupported > 0 && self.policy == Policy::default() => {
                "what is unsupported was not proved; --deny unsupported makes it fail the run"
            }
            Status::Passed if coverage.skipped.count > 0 => {
                "another --llc or --check may judge what was skipped"
            }
            Status::Passed => return None,
        })
    }
}

impl Open {
    /// Such as ``a.c, in f: `values` is unproved with llc 22.1.8, but was proved with llc 19.1.7``.
    pub fn describe(&self) -> String {
        let function = self
            .function
            .iter()
            .map(|it| format!(", in {}", demangle(it)));
        let subject = self
            .check
            .map_or("the file".to_owned(), |it| format!("`{it}`"));
        let older = self
            .proved_with
            .iter()
            .map(|it| format!(", but was proved with llc {it}"));
        let allowed = if self.allowed { " (allowed)" } else { "" };
        let [function, older] = [function.collect::<String>(), older.collect()];
        format!(
            "{}{function}: {subject} is {} with llc {}{older}{allowed}",
            self.location.as_ref().unwrap_or(&self.case),
            self.verdict,
            self.llc
        )
    }
}

fn reasons(left_out: &LeftOut, noun: &str) -> Vec<String> {
    let mut reasons = left_out.reasons();
    reasons.truncate(MAX_REASONS);
    let rest = left_out.count - reasons.iter().map(|(_, count)| count).sum::<u64>();
    reasons.extend((rest > 0).then_some(("other reasons, which `regdiff check -v` lists", rest)));
    let line = |(reason, count)| format!("{}: {reason}", counted(count, noun));
    reasons.into_iter().map(line).collect()
}
