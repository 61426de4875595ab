//! A program that was killed from outside says nothing about llc.

use crate::llc::Llc;
use crate::process::Trouble;
use crate::verdict::{Origin, Outcome, Record, Verdict};

/// The records of `judge`, or one error if a program that it ran was killed. No other record is kept
/// then, since a lost run may have changed any verdict or signature.
pub(super) fn unless_killed(
    case: &str,
    llc: &Llc,
    judge: impl FnOnce() -> Vec<Record>,
) -> Vec<Record> {
    let (records, trouble) = Trouble::during(judge);
    let Some(what) = trouble.killed else {
        return records;
    };
    let version = records.first().map_or(&llc.version, |it| &it.origin.llc);
    let message = format!("{case}: {what}; if the machine ran out of memory, lower --jobs");
    let outcome = Outcome::new(Verdict::Invalid, Record::KILLED, message);
    vec![Record::new(Origin::of_case(case, version), None, outcome)]
}
