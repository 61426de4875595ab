//! Holds the records of an llc against those of its base, the llc before a patch.

use super::expect::is_unmet_wish;
use super::versions::note_earlier_proofs;
use super::{Settings, changes, judge, target_of};
use crate::check::{Body, Halt, Job, Listing};
use crate::input::case::Case;
use crate::llc::Llc;
use crate::verdict::{Aspect, Change, Changes, Record, Verdict};

/// What `job` does otherwise than the base. It also notes in which of its records that is so.
pub(super) fn changes(
    job: &Job,
    base: &Llc,
    settings: &Settings,
    records: &mut [Record],
) -> Changes {
    let mut compare = || {
        let target = target_of(job.case, job.flags, base, settings)?;
        let theirs = Job::new(job.case, job.flags, base, &target, job.limits);
        let changes = changes::between(&theirs, job)?;
        let mut open: Vec<_> = (records.iter_mut())
            .filter(|it| changes.other_code > 0 && !it.verdict().is_pass())
            .collect();
        if !open.is_empty() {
            let differs = code_differs(&theirs, job);
            for record in &mut open {
                record.has_other_code = record.outcome.function.is_none() || differs(record);
            }
        }
        Ok(changes)
    };
    compare().unwrap_or_else(|Halt(obstacle)| {
        let mut changes = Changes::against(&base.version);
        let description = format!(
            "not compared, since llc or the base ended with `{}`",
            obstacle.verdict
        );
        changes.note(
            &description,
            &Change::new(Aspect::NotCompared, &job.case.name, Some("")),
        );
        changes
    })
}

/// Marks what the base has too. Only the checks that did not pass are run with the base.
pub(super) fn mark(case: &Case, base: &Llc, settings: &Settings, records: &mut Vec<Record>) {
    let is_open = |record: &Record| {
        let verdict = record.verdict();
        !(verdict.is_pass() || matches!(verdict, Verdict::Invalid | Verdict::Skipped))
    };
    let mut checks: Vec<_> = records
        .iter()
        .filter(|it| is_open(it))
        .filter_map(|it| it.check)
        .collect();
    checks.dedup();
    if checks.is_empty() {
        return;
    }
    let alone = Settings {
        checks,
        base: None,
        ..settings.clone()
    };
    let theirs = judge(case, base, &alone);
    for record in records.iter_mut().filter(|it| is_open(it)) {
        // That the base's code was not proved says nothing of other code.
        record.in_base = has(&theirs, record) && !(record.is_gap() && record.has_other_code);
        record.known = record.in_base && !record.expected;
    }
    note_earlier_proofs(&theirs, records);
    tell_of_unmet_wishes(records);
}

/// Whether the base's records have this one. Another allocation may move a fault to another
/// register, but one that costs more registers is new.
pub fn has(theirs: &[Record], record: &Record) -> bool {
    let is_same = |other: &&Record| {
        (other.check, other.verdict(), &other.outcome.function)
            == (record.check, record.verdict(), &record.outcome.function)
            && other.origin.configuration == record.origin.configuration
            && other.is_like(record)
    };
    let mut same = theirs.iter().filter(is_same).peekable();
    same.peek().is_some()
        && same.map(|it| it.outcome.registers.len()).max() >= Some(record.outcome.registers.len())
}

/// If a fault that a case expects is gone with the patch, or a count is another, that is a change
/// and no new fault.
fn tell_of_unmet_wishes(records: &mut Vec<Record>) {
    let Some(holder) = records.iter().position(|it| it.changes.is_some()) else {
        return;
    };
    let unmet = records.extract_if(holder + 1.., |it| is_unmet_wish(it) && !it.in_base);
    for record in unmet.collect::<Vec<_>>() {
        let (case, message) = (
            &record.origin.case,
            record.outcome.message.unwrap_or_default(),
        );
        let change = Change::new(Aspect::Expectation, case, None);
        (records[holder].changes.iter_mut())
            .for_each(|it| it.note(&format!("{case}: {message}"), &change));
    }
}

/// Tells whether the function of a record has other code in the two compilations.
pub fn code_differs(base: &Job, patched: &Job) -> impl Fn(&Record) -> bool + use<> {
    let listings = Listing::of(base).ok().zip(Listing::of(patched).ok());
    move |record| {
        let name = record.outcome.function.as_deref().unwrap_or_default();
        let code = |listing: &Listing| listing.function(name).map(Body::code);
        listings
            .as_ref()
            .is_some_and(|(old, new)| code(old) != code(new))
    }
}
