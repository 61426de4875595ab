//! Keeps one function that crashes llc from hiding the others: it is reported, taken out of the
//! case, and the checks that it stopped run again.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::{conditions, text_of};
use crate::check::{Check, Halt, Job, broken_promise};
use crate::input::case::{Case, documents};
use crate::verdict::{CheckName, Outcome, Verdict};

/// Each crash costs another compilation of the file.
const MAX_CRASHES: usize = 64;

/// The outcomes of each check, in the order of the checks.
pub fn run_checks(job: &Job, checks: &[CheckName]) -> Vec<(CheckName, Outcome)> {
    let mut outcomes = past_crashes(job, checks);
    conditions::experiment::find_needs(job, &mut outcomes);
    broken_promise::name_late_passes(job, &mut outcomes);
    outcomes
}

/// The same, without the experiments that complete a signature.
pub(super) fn past_crashes(job: &Job, checks: &[CheckName]) -> Vec<(CheckName, Outcome)> {
    let mut outcomes = Vec::new();
    let mut waiting = attempt(job, checks, &mut outcomes);
    let mut crashes = 0;
    while let Some((case, checks)) = waiting.pop() {
        crashes += 1;
        if crashes <= MAX_CRASHES {
            let rest = Job::new(&case, job.flags, job.llc, job.target, job.limits);
            waiting.extend(attempt(&rest, &checks, &mut outcomes));
        } else {
            let reason =
                format!("the other functions were not judged, since llc crashed on {MAX_CRASHES}");
            let outcome = Outcome::new(Verdict::Unsupported, "crashes", reason);
            outcomes.extend(checks.into_iter().map(|check| (check, outcome.clone())));
        }
    }
    outcomes.sort_by_key(|(check, _)| *check);
    outcomes
}

/// Runs the checks. For each function that crashed llc, returns the case without it and the checks
/// that it stopped, so that they go on sharing their runs.
pub fn attempt(
    job: &Job,
    checks: &[CheckName],
    outcomes: &mut Vec<(CheckName, Outcome)>,
) -> Vec<(Case, Vec<CheckName>)> {
    let mut stopped: Vec<(String, Vec<CheckName>)> = Vec::new();
    // These go first, so that their large run is freed before the others make theirs.
    let uses_breaker = |check: &CheckName| matches!(check, CheckName::Antidep | CheckName::Renames);
    let (first, rest): (Vec<_>, Vec<_>) = checks.iter().copied().partition(uses_breaker);
    for check in first.into_iter().chain(rest) {
        if !uses_breaker(&check) {
            job.forget_breaker_run(checks.contains(&CheckName::Waste));
        }
        match run_check(job, check) {
            Ok(found) => outcomes.extend(found.into_iter().map(|outcome| (check, outcome))),
            Err(Halt(outcome)) => {
                if let Some(name) = outcome.function.as_ref().filter(|_| is_isolated(&outcome)) {
                    match stopped.iter_mut().find(|(culprit, _)| culprit == name) {
                        Some((_, checks)) => checks.push(check),
                        None => stopped.push((name.clone(), vec![check])),
                    }
                }
                outcomes.push((check, *outcome));
            }
        }
        job.forget_unshared_runs();
    }
    let without = |(name, checks): (String, _)| {
        let text = text_of(job.case, job.flags, job.llc, job.limits).ok()?;
        Some((
            job.case
                .with_text(documents::without_function(&text, &name)?),
            checks,
        ))
    };
    stopped.into_iter().filter_map(without).collect()
}

/// A time-out is left out: the function that llc was in need not be the slow one.
fn is_isolated(outcome: &Outcome) -> bool {
    matches!(
        outcome.verdict,
        Verdict::LlcCrash | Verdict::Invalid | Verdict::Agree | Verdict::Diverge
    ) || outcome.rule.as_deref() == Some(Halt::UNPRINTABLE)
}

/// llc tells its masks, but not its lists of callee-saved registers. A patch to a mask usually changes
/// the list too, and need not, so the model is asked for both and the closer prediction stands.
fn with_either_lists(job: &Job, check: CheckName) -> Result<Vec<Outcome>, Halt> {
    let run = Check::named(check).run;
    let faults = |outcomes: &[Outcome]| outcomes.iter().filter(|it| it.verdict.is_fault()).count();
    use CheckName::{Antidep, Csr, Regusage, Renames};
    let is_open = job.target.tables.has_patched_masks()
        && matches!(check, Csr | Regusage | Antidep | Renames);
    let outcomes = run(job)?;
    if !is_open || faults(&outcomes) == 0 {
        return Ok(outcomes);
    }
    let mut target = job.target.clone();
    target.dialect.convention.lists_are_released = true;
    let others = run(&Job::new(job.case, job.flags, job.llc, &target, job.limits))?;
    Ok(std::cmp::min_by_key(outcomes, others, |it| faults(it)))
}

fn run_check(job: &Job, check: CheckName) -> Result<Vec<Outcome>, Halt> {
    let run = || {
        let mut result = with_either_lists(job, check);
        let outcomes = match &mut result {
            Ok(outcomes) => outcomes.as_mut_slice(),
            Err(Halt(outcome)) => std::slice::from_mut(&mut **outcome),
        };
        conditions::read_off(job, check, outcomes);
        result
    };
    // A bug of ours on one file must not cost the records of all the others.
    catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|_| {
        let message = format!(
            "{}: `{check}` met a bug in regdiff; please report it with this file",
            job.case.name
        );
        Err(Outcome::new(Verdict::Invalid, "internal-error", message).into())
    })
}
