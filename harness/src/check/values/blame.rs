//! Finds the first pass after which a function has lost a value.

use std::collections::HashMap;
use std::rc::Rc;

use regdiff_reimpl::verify::{Kept, LostValue};

use super::plan::Span;
use super::proof::Proof;
use crate::check::bisection::onsets;
use crate::check::snapshots::Snapshots;
use crate::check::{Halt, Job, Mir};
use crate::llc::Request;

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
    let blames = found.into_iter().map(|(name, onset)| {
        let (pass, first_loss) = (steps[onset.point].pass.clone(), losses.remove(name));
        (name, Blame { pass, first_loss })
    });
    Ok(blames.collect())
}
