//! Finds the first pass after which a function has lost a value.

use std::collections::HashMap;
use std::rc::Rc;

use regdiff_reimpl::verify::{Kept, LostValue, Reading};

use super::plan::{Span, Step};
use super::proof::Proof;
use crate::check::bisection::onsets;
use crate::check::snapshots::Snapshots;
use crate::check::{Halt, Job, Mir};
use crate::llc::{Request, Stage};

pub struct Blame {
    pub pass: String,
    /// What is lost just after the pass, unless that is the end of the span.
    pub first_loss: Option<(LostValue, Rc<Mir>)>,
}

/// For those of `names` whose pass can be told. Each has lost a value in `last`, the end of the span.
pub fn passes<'n>(
    job: &Job,
    span: &Span,
    last: &Mir,
    names: Vec<&'n str>,
) -> Result<HashMap<&'n str, Blame>, Halt> {
    let snapshots =
        Snapshots::of_functions(job, &names.iter().copied().collect(), &span.last, last);
    let (steps, before) = (span.steps(&snapshots)?, span.first(job, &snapshots)?);
    let Some(end) = steps.len().checked_sub(1) else {
        return Ok(HashMap::new());
    };
    // The search only moves towards the start from a loss, so the last that it sees is the first.
    let mut losses = HashMap::new();
    let mut are_lost = |request: &Request, names: &[&'n str]| {
        let Ok(after) = snapshots.take(request.clone()) else {
            return vec![None; names.len()];
        };
        let proof = Proof::new(&before.module, &after.module, job.target);
        let is_lost = |&name: &&'n str| match proof.values(proof.function(name)?) {
            Kept::All => Some(false),
            Kept::Lost(loss) => {
                losses.insert(name, (loss, Rc::clone(&after)));
                Some(true)
            }
            Kept::Unproved(_) => None,
        };
        names.iter().map(is_lost).collect()
    };
    let mut found = onsets(0..end, names, |point, names| {
        are_lost(&steps[point].after, names)
    });
    // llc could not stop after the passes before the culprit, but may stop before the culprit itself.
    found.retain(|&(name, onset)| {
        let start = steps[onset.point].before.as_ref();
        onset.untold == 0 || start.is_some_and(|start| are_lost(start, &[name]) == [Some(false)])
    });
    let blames = found.into_iter().filter_map(|(name, onset)| {
        let point = flag_writer(job, &snapshots, &before, &steps[..=onset.point], name);
        let pass = steps[point.unwrap_or(onset.point)].pass.clone();
        let first_loss = losses.remove(name);
        Stage::first(&pass)
            .can_be_told_apart()
            .then_some((name, Blame { pass, first_loss }))
    });
    Ok(blames.collect())
}

/// The last of `steps` may have done right by flags that were false, such as `nsw` or `undef`. Then
/// the fault is that of the step that wrote them.
fn flag_writer(
    job: &Job,
    snapshots: &Snapshots,
    first: &Mir,
    steps: &[Step],
    name: &str,
) -> Option<usize> {
    let [earlier @ .., previous, last] = steps else {
        return None;
    };
    let take = |step: &Step| snapshots.take(step.after.clone()).ok();
    let holds = |before: &Mir, after: &Mir, reading| {
        let proof = Proof::new(&before.module, &after.module, job.target);
        Some(proof.read_as(proof.function(name)?, reading) == Kept::All)
    };
    let (believed, result) = (take(previous)?, take(last)?);
    if !holds(&believed, &result, Reading::Hardware)? || holds(first, &believed, Reading::Flags)? {
        return None;
    }
    let is_false = |step: &Step| Some(!holds(first, &*take(step)?, Reading::Flags)?);
    let found = onsets(0..earlier.len(), vec![()], |point, _| {
        vec![is_false(&steps[point])]
    });
    found.first().map(|(_, onset)| onset.point)
}
