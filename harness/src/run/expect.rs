//! Compares a case's records with its `regdiff-expect` and `regdiff-exercises` directives.

use crate::check::Check;
use crate::input::case::{Case, CaseError, Exercise};
use crate::llc::Version;
use crate::verdict::{CheckName, Excerpt, Origin, Outcome, Record, Summary, Verdict};

const MISSING_FINDING: &str = "missing-finding";
const NOT_EXERCISED: &str = "not-exercised";

/// Whether it says only that the case did not go as it foretells.
pub(super) fn is_unmet_wish(record: &Record) -> bool {
    matches!(
        record.outcome.rule.as_deref(),
        Some(MISSING_FINDING | NOT_EXERCISED)
    )
}

/// Refuses a `regdiff-exercises` that names neither a counter nor a check.
pub(super) fn validate(case: &Case) -> Result<(), CaseError> {
    match case
        .directives
        .exercises
        .iter()
        .find(|exercise| counted_by(exercise).is_empty())
    {
        None => Ok(()),
        Some(exercise) => {
            let mut known: Vec<_> = CheckName::all()
                .iter()
                .flat_map(|&check| Check::named(check).counters)
                .copied()
                .collect();
            known.sort_unstable();
            known.dedup();
            let cause = format!(
                "`{}` is not a check, nor one of the counters {}",
                exercise.name,
                known.join(", ")
            );
            Err(CaseError {
                case: case.name.clone(),
                line: Some(exercise.line),
                cause,
            })
        }
    }
}

/// Marks the records that the case expects, and adds a failure for each wish that was not met.
pub(super) fn apply(case: &Case, llc: &Version, checks: &[CheckName], records: &mut Vec<Record>) {
    if !records.is_empty()
        && records
            .iter()
            .all(|record| record.verdict() == Verdict::Skipped)
    {
        return;
    }
    records.iter_mut().for_each(|record| mark(case, record));
    let mut unmet = Vec::new();
    for expectation in case
        .directives
        .expectations
        .iter()
        .filter(|wish| wish.versions.contains(llc.major()))
    {
        let met = records.iter().any(|record| expectation.matches(record));
        if !met
            && expectation
                .checks
                .iter()
                .all(|check| checks.contains(check))
        {
            let message = format!("the case expects `{expectation}`, which did not appear");
            unmet.push((
                expectation.checks[0],
                expectation.line,
                MISSING_FINDING,
                message,
            ));
        }
    }
    for exercise in case
        .directives
        .exercises
        .iter()
        .filter(|wish| wish.versions.contains(llc.major()))
    {
        if let Some(check) = counted_by(exercise)
            .into_iter()
            .find(|check| checks.contains(check))
            && let Some(message) = shortfall(exercise, records)
        {
            unmet.push((check, exercise.line, NOT_EXERCISED, message));
        }
    }
    // Input that llc refused explains every unmet wish.
    if records
        .iter()
        .any(|record| record.verdict() == Verdict::Invalid && !record.expected)
    {
        return;
    }
    let origin = records.last().map_or_else(
        || Origin::of_case(&case.name, llc),
        |record| record.origin.clone(),
    );
    records.extend(unmet.into_iter().map(|(check, line, rule, message)| {
        let outcome = Outcome::new(Verdict::Diverge, rule, message)
            .excerpt(Excerpt::of_line(&case.text, line));
        Record::new(origin.clone(), Some(check), outcome)
    }));
}

/// Expectations that name registers cover a record only if, between them, they name all of its own.
fn mark(case: &Case, record: &mut Record) {
    let wishes = case.directives.expectations.iter();
    let matching: Vec<_> = wishes.filter(|wish| wish.matches(record)).collect();
    if matching.is_empty() {
        return;
    }
    let is_named = |register: &&String| {
        (matching.iter()).any(|wish| wish.registers.is_empty() || wish.registers.contains(register))
    };
    let unnamed = record
        .outcome
        .registers
        .iter()
        .filter(|register| !is_named(register));
    let unnamed: Vec<_> = unnamed.map(String::as_str).collect();
    record.expected = unnamed.is_empty();
    if !record.expected {
        let (line, unnamed) = (matching[0].line, unnamed.join(" "));
        let message = record.outcome.message.get_or_insert_default();
        message.push_str(&format!(
            "; the expectation on line {line} does not name {unnamed}"
        ));
    }
}

/// The checks that raise the counter, or else the check of that name.
fn counted_by(exercise: &Exercise) -> Vec<CheckName> {
    let counts = |check: &CheckName| {
        Check::named(*check)
            .counters
            .contains(&exercise.name.as_str())
    };
    let counting: Vec<_> = CheckName::all().iter().copied().filter(counts).collect();
    if counting.is_empty() {
        exercise.name.parse().into_iter().collect()
    } else {
        counting
    }
}

/// An exact count must hold in every configuration; "at least one" in any.
fn shortfall(exercise: &Exercise, records: &[Record]) -> Option<String> {
    let name = exercise.name.as_str();
    let is_counter = counted_by(exercise)
        .iter()
        .any(|&check| Check::named(check).counters.contains(&name));
    let count_in = |records: &[Record]| {
        if is_counter {
            return Summary::exercised_by(records)
                .get(name)
                .copied()
                .unwrap_or(0);
        }
        let check = name.parse().ok();
        records
            .iter()
            .filter(|record| record.check == check && record.verdict().is_judgement())
            .count() as u64
    };
    let mut counts: Vec<_> = records
        .chunk_by(|a, b| a.origin == b.origin)
        .map(count_in)
        .collect();
    counts.resize(counts.len().max(1), 0);
    match exercise.count {
        Some(wanted) => {
            let found = counts.into_iter().find(|&found| found != wanted)?;
            Some(format!(
                "the case should exercise `{name}` {wanted} times, and did so {found} times"
            ))
        }
        None => counts
            .iter()
            .all(|&found| found == 0)
            .then(|| format!("the case should exercise `{name}`, and did not")),
    }
}
