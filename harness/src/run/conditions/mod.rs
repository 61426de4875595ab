//! Finds the conditions that a fault depends on. They go into its signature, so that a known fault in a
//! baseline cannot hide a different one under the same rule.
//!
//! Some can be read off the code: the check's own `cause`, and a [`constructs`] that is at work where
//! the fault is. When those say nothing, an [`experiment`] takes flags and attributes away.

pub(crate) mod constructs;
pub(super) mod experiment;
mod scene;

use crate::check::{Check, Job};
use crate::verdict::{BROKEN_PROMISE, CheckName, Outcome, Verdict};
use scene::{Code, Scene};

/// Sets the conditions that need no further run of llc. Call it while the job still holds its MIR.
pub(super) fn read_off(job: &Job, check: CheckName, outcomes: &mut [Outcome]) {
    let is_of_frames = matches!(
        check,
        CheckName::Preserved | CheckName::Callmask | CheckName::Unwind | CheckName::Exec
    );
    let is_unsound = |outcome: &Outcome| outcome.verdict == Verdict::Unsound;
    let mir = (is_of_frames && outcomes.iter().any(is_unsound)).then(|| job.final_mir());
    let code = mir
        .as_ref()
        .and_then(|mir| Some(Code::new(&mir.as_ref().ok()?.module, job.target)));
    let mut of_callees = None;
    for outcome in outcomes {
        if outcome.verdict == Verdict::LlcCrash && outcome.conditions.is_none() {
            let construct = constructs::of_crash(outcome, check, job.target);
            outcome.conditions =
                construct.map(|name| [&outcome.cause[..], &[name.to_owned()]].concat());
        } else if is_unsound(outcome)
            && let Some(scene) = code.as_ref().and_then(|code| code.scene(outcome))
        {
            outcome.conditions = match outcome.cause == [BROKEN_PROMISE] {
                true => of_callee(&scene, of_callees.get_or_insert_with(|| preserved(job))),
                false => of_tail_callee(&scene).or_else(|| Some(of_frame(&scene))),
            };
        }
    }
}

fn of_frame(scene: &Scene) -> Vec<String> {
    // What follows a slash in the checker's cause is the kind of register, which is no condition.
    let own = scene
        .cause
        .split('/')
        .take(1)
        .filter(|part| !part.is_empty());
    let construct = scene.construct();
    own.filter(|_| construct.is_none_or(|construct| !construct.in_any_convention))
        .chain(construct.map(|construct| construct.name))
        .map(str::to_owned)
        .collect()
}

/// Under IPRA the mask of a tail call shows a promise that its target breaks.
fn of_tail_callee(scene: &Scene) -> Option<Vec<String>> {
    let callee = scene.in_callee().filter(|callee| {
        scene.rule == "tail-call-clobbers"
            && callee.cause == scene.cause
            && callee.construct().is_some()
    })?;
    Some(
        [
            vec![BROKEN_PROMISE.to_owned(), callee.rule.clone()],
            of_frame(&callee),
        ]
        .concat(),
    )
}

fn preserved(job: &Job) -> Vec<Outcome> {
    let mut outcomes = (Check::named(CheckName::Preserved).run)(job).unwrap_or_default();
    outcomes.retain(|outcome| outcome.verdict == Verdict::Unsound);
    read_off(job, CheckName::Preserved, &mut outcomes);
    outcomes
}

/// The rule and the conditions of the callee's own fault. `preserved` has none in a callee that
/// answers only to masks, or where the mask promises more than the convention does.
fn of_callee(scene: &Scene, faults: &[Outcome]) -> Option<Vec<String>> {
    let callee = scene.in_callee()?;
    let is_its = |fault: &&Outcome| {
        fault.function.as_deref() == Some(callee.name()) && scene.overlaps(&fault.registers)
    };
    let (rule, conditions) = match faults.iter().find(is_its) {
        Some(fault) => (fault.rule.clone()?, fault.evident_conditions().to_vec()),
        None if scene.mask_splits_registers() => {
            return Some(vec![callee.cause, "split-register".to_owned()]);
        }
        None => (callee.rule.clone(), of_frame(&callee)),
    };
    Some([vec![BROKEN_PROMISE.to_owned(), rule], conditions].concat())
}
