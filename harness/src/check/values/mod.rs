//! Does every call, store, branch and return still see the values that it saw before?
//!
//! Runs of llc are the cost, so one proof spans all passes from `phi-node-elimination` to
//! the final MIR. It is split only where it fails, which names the pass.

mod blame;
mod plan;
mod proof;

use regdiff_reimpl::mir::{Function, Module};
use regdiff_reimpl::target::Target;
use regdiff_reimpl::verify::{Activity, Kept, LostValue};

use super::snapshots::Snapshots;
use super::{Check, Halt, Job, Mir};
use crate::verdict::{Excerpt, Outcome, Verdict};
use blame::Blame;
use plan::{Plan, Span};
use proof::{Paired, Proof};

pub(super) const CHECK: Check = Check {
    run,
    counters: &Activity::NAMES,
};

fn run(job: &Job) -> Result<Vec<Outcome>, Halt> {
    let snapshots = Snapshots::of_case(job);
    let Some(span) = Plan::of(job, &snapshots)? else {
        return Ok(Vec::new());
    };
    let (before, after) = span.ends(job, &snapshots)?;
    let proof = Proof::new(&before.module, &after.module, job.target);
    let functions: Vec<Paired> = proof.functions().collect();
    let outcomes = judge(job, &span, &proof, &after, &functions)?;
    let outcomes = (outcomes.into_iter().zip(functions))
        .map(|(outcome, function)| counted(outcome, proof.activity(function)));
    Ok(outcomes.collect())
}

/// An outcome for each of `functions`.
fn judge(
    job: &Job,
    span: &Span,
    proof: &Proof,
    after: &Mir,
    functions: &[Paired],
) -> Result<Vec<Outcome>, Halt> {
    let (mut outcomes, mut lost) = (Vec::new(), Vec::new());
    for &function in functions {
        if let Some(outcome) = proof.unsupported(function) {
            outcomes.push(outcome);
            continue;
        }
        let outcome = match proof.values(function) {
            Kept::All => Outcome::sound(function.name),
            Kept::Lost(loss) => {
                lost.push((function, outcomes.len(), loss.construct));
                located(&loss, after, function.name, job.target)
            }
            Kept::Unproved(reason) => {
                Outcome::unproved(function.name, reason).command(after.command.clone())
            }
        };
        outcomes.push(outcome);
    }
    if !lost.is_empty() {
        let names: Vec<&str> = lost.iter().map(|(function, ..)| function.name).collect();
        let mut blames = blame::passes(job, span, after, names)?;
        for (function, place, construct) in lost {
            let Some(Blame { pass, first_loss }) = blames.remove(function.name) else {
                continue;
            };
            // A function can have two faults, and the pass is that of the earlier one.
            if let Some((loss, mir)) = first_loss
                && loss.construct.is_some_and(|first| Some(first) != construct)
            {
                outcomes[place] = located(&loss, &mir, function.name, job.target);
            }
            outcomes[place].pass = Some(pass);
        }
    }
    Ok(outcomes)
}

fn finding(loss: &LostValue, target: &Target) -> Outcome {
    let register = loss.register.map(|reg| target.tables.reg_name(reg));
    Outcome {
        cause: loss.construct.map(str::to_owned).into_iter().collect(),
        witness: loss.witness.clone(),
        ..Outcome::new(Verdict::Unsound, loss.rule, &loss.message).registers(register)
    }
}

pub(super) fn located(loss: &LostValue, mir: &Mir, function: &str, target: &Target) -> Outcome {
    // The line may be in a function that the outliner made.
    let has_line = |it: &&Function| loss.line.is_some_and(|line| it.lines.contains(&line));
    let holder = mir.module.functions.iter().find(has_line);
    match holder.or_else(|| mir.module.function(function)) {
        Some(holder) => mir.locate(finding(loss, target), holder, loss.line),
        None => finding(loss, target),
    }
    .in_function(function)
}

fn counted(outcome: Outcome, activity: Activity) -> Outcome {
    activity
        .counts()
        .fold(outcome, |outcome, (name, times)| outcome.count(name, times))
}

/// For `regdiff verify`: two files from any two points of one compilation.
pub fn compare_values(
    before: &Module,
    after: &Module,
    after_text: &str,
    target: &Target,
) -> Vec<Outcome> {
    let proof = Proof::new(before, after, target);
    let judge = |function: Paired| match proof.values(function) {
        Kept::All => Outcome::sound(function.name),
        Kept::Unproved(reason) => Outcome::unproved(function.name, reason),
        Kept::Lost(loss) => Outcome {
            excerpt: (loss.line).map(|line| Excerpt::of_line(after_text, line as usize)),
            ..finding(&loss, target).in_function(function.name)
        },
    };
    let outcome = |function| {
        proof
            .unsupported(function)
            .unwrap_or_else(|| judge(function))
    };
    proof.functions().map(outcome).collect()
}
