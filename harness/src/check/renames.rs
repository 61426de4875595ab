//! The check `renames`: after the anti-dependence breaker and the scheduler, does every read still see
//! the same value, in a legal register?

use std::collections::BTreeMap;
use std::rc::Rc;

use regdiff_reimpl::mir::{Function, Module};
use regdiff_reimpl::model::anti_dep::breaker_is_on;
use regdiff_reimpl::target::Target;
use regdiff_reimpl::verify::renames::{Matching, RenameChecker, RenameFault, futile_renames};

use super::breaker::{BreakerRun, Versions, count_renames};
use super::{Check, Halt, Job, Mir};
use crate::llc::Pass;
use crate::verdict::{Excerpt, Outcome, Verdict};

pub(super) const CHECK: Check = Check {
    run,
    counters: &["renames", "renamed_functions"],
};

fn run(job: &Job) -> Result<Vec<Outcome>, Halt> {
    let Some(run) = job.breaker_run()? else {
        return Ok(Vec::new());
    };
    let judge = Judge {
        run: &run,
        target: job.target,
        checker: RenameChecker::new(job.target),
    };
    let judged = run
        .functions()
        .flat_map(|versions| judge.function(&versions));
    Ok(judged.chain(run.refused.iter().cloned()).collect())
}

struct Judge<'a> {
    run: &'a BreakerRun,
    target: &'a Target,
    checker: RenameChecker<'a>,
}

impl Judge<'_> {
    /// The model's renames are judged only if llc's are sound: otherwise they are llc's over again.
    fn function(&self, versions: &Versions) -> Vec<Outcome> {
        let outcomes = self.version(versions.before, versions.llc, "llc");
        let is_sound = |outcomes: &[Outcome]| {
            outcomes
                .iter()
                .all(|outcome| outcome.verdict == Verdict::Sound)
        };
        if let Ok((model, changes)) = versions.model
            && !changes.renames.is_empty()
            && is_sound(&outcomes)
        {
            let of_model = self.version(versions.before, model, "the model");
            if !is_sound(&of_model) {
                return of_model
                    .into_iter()
                    .map(|outcome| outcome.cause("model"))
                    .collect();
            }
        }
        outcomes
    }

    fn version(&self, before: &Function, after: &Function, author: &str) -> Vec<Outcome> {
        let matching = match Matching::new(before, after, self.target) {
            Ok(matching) => matching,
            Err(mismatch) => return vec![Outcome::unproved(&before.name, mismatch.to_string())],
        };
        let mut faults = self.checker.faults(&self.run.input.ir, &matching);
        let had_faults = !faults.is_empty();
        // The pass learns from live-ins what other blocks need, so without them it is not to blame.
        faults.retain(|fault| before.tracks_liveness || !fault.crosses_blocks);
        if had_faults && faults.is_empty() {
            let reason =
                "the breaker needs live-ins, and the function lacks `tracksRegLiveness: true`";
            return vec![Outcome::unsupported(&before.name, reason)];
        }
        rename_outcomes(&matching, faults, self.target, |outcome, line| {
            let message = outcome
                .message
                .as_ref()
                .map(|message| format!("after {author}'s renames, {message}"));
            self.run.locate(
                Outcome { message, ..outcome },
                before,
                matching.original_line(line),
            )
        })
    }
}

/// The verdicts on any pass that turned `before` into `after`, whose text the findings quote.
pub fn compare_renames(
    before: &Module,
    after: &Module,
    text: &str,
    target: &Target,
) -> Vec<Outcome> {
    let checker = RenameChecker::new(target);
    let lines: Vec<&str> = text.lines().collect();
    let mut unpaired: BTreeMap<&str, &Function> = after
        .functions
        .iter()
        .map(|function| (function.name.as_str(), function))
        .collect();
    let mut outcomes = Vec::new();
    for original in &before.functions {
        let name = original.name.as_str();
        let Some(changed) = unpaired.remove(name) else {
            outcomes.push(Outcome::unproved(
                name,
                "the second file lacks this function",
            ));
            continue;
        };
        let locate = |outcome: Outcome, line: u32| {
            let shown =
                changed.lines.start as usize..(changed.lines.end as usize).min(lines.len() + 1);
            outcome
                .in_function(name)
                .excerpt(Excerpt::new(shown, Some(line as usize), |number| {
                    lines[number - 1]
                }))
        };
        match Matching::new(original, changed, target) {
            Ok(matching) => outcomes.extend(rename_outcomes(
                &matching,
                checker.faults(&before.ir, &matching),
                target,
                locate,
            )),
            Err(mismatch) => outcomes.push(Outcome::unproved(name, mismatch.to_string())),
        }
    }
    let added = unpaired
        .into_keys()
        .map(|name| Outcome::unproved(name, "the first file lacks this function"));
    outcomes.into_iter().chain(added).collect()
}

/// `sound`, or a finding for the first fault under each rule. `locate` gets the second version's line.
fn rename_outcomes(
    matching: &Matching,
    mut faults: Vec<RenameFault>,
    target: &Target,
    locate: impl Fn(Outcome, u32) -> Outcome,
) -> Vec<Outcome> {
    faults.sort_by_key(|fault| fault.rule);
    faults.dedup_by_key(|fault| fault.rule);
    let unsound = |fault: RenameFault| {
        let names = fault
            .registers
            .iter()
            .map(|&reg| target.tables.reg_name(reg));
        locate(
            Outcome::new(Verdict::Unsound, fault.rule.name(), fault.message).registers(names),
            fault.line,
        )
    };
    let mut outcomes: Vec<Outcome> = faults.into_iter().map(unsound).collect();
    if outcomes.is_empty() {
        outcomes.push(Outcome::sound(&matching.before.name));
    }
    let renames = matching.renamed_values();
    outcomes
        .into_iter()
        .map(|outcome| count_renames(outcome, renames))
        .collect()
}

/// For `waste`: a finding for each function in which llc renames one part of a register to another.
pub(super) fn futile(job: &Job) -> Vec<Outcome> {
    let is_on = |mir: Rc<Mir>| {
        let mut functions = mir.module.functions.iter();
        functions.any(|function| breaker_is_on(&mir.module.ir, function, job.target))
    };
    // Where the breaker has been run already, its input tells that as well.
    let needs_asking = !job.has_breaker_run();
    if job.is_mir() && !job.flags.runs(Pass::POST_RA_SCHEDULER)
        || needs_asking && !job.final_mir().is_ok_and(is_on)
    {
        return Vec::new();
    }
    // Why there is no run is for `antidep` and `renames` to say.
    let Ok(Some(run)) = job.breaker_run() else {
        return Vec::new();
    };
    let report = |versions: Versions| {
        let matching = Matching::new(versions.before, versions.llc, job.target).ok()?;
        let rename = *futile_renames(&matching, job.target).first()?;
        let [from, to] = [rename.from, rename.to].map(|reg| job.target.tables.reg_name(reg));
        let message = format!(
            "the anti-dependence breaker renames ${from} to ${to}, another part of the same register, \
             which leaves the dependence in place on the hardware"
        );
        let outcome =
            Outcome::new(Verdict::Wasteful, "futile-rename", message).registers([to, from]);
        Some(run.locate(
            outcome,
            versions.before,
            matching.original_line(rename.instr.line),
        ))
    };
    let runs = |versions: &Versions| breaker_is_on(&run.input.ir, versions.before, job.target);
    run.functions().filter(runs).filter_map(report).collect()
}
