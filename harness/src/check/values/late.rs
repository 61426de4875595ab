//! The passes after `postrapseudos` that only rename, copy or re-encode.
//!
//! Passes that the proof does not cover run between them, so each needs two snapshots of its own.
//! Those are taken only for functions that cannot be proved straight through to the final code.

use std::collections::HashSet;

use regdiff_reimpl::verify::{Kept, Reading};

use super::located;
use super::plan::{Span, bounds};
use super::proof::{Paired, Proof};
use crate::check::snapshots::Snapshots;
use crate::check::{Halt, Job, Mir};
use crate::llc::{Pass, Request, Stage};
use crate::verdict::{Outcome, Verdict};

/// A function that keeps its values up to `postrapseudos`.
#[derive(Clone, Copy)]
pub struct Candidate<'a> {
    pub function: Paired<'a>,
    /// That of its outcome.
    pub place: usize,
    /// It does so even if all that its flags call undefined is lost.
    pub has_true_flags: bool,
}

pub fn judge<'a>(
    job: &Job,
    span: &Span,
    [first, middle]: [&Mir; 2],
    kept: &[Candidate<'a>],
    outcomes: &mut [Outcome],
) -> Result<(), Halt> {
    let pipeline = Snapshots::of_case(job).pipeline()?;
    let later = bounds(&pipeline).map_or(&[][..], |[_, last]| &pipeline.stages()[last + 1..]);
    let so_far = Proof::new(&first.module, &middle.module, job.target);
    let stages_of = |candidate: &Candidate<'a>| {
        let function = candidate
            .function
            .indices
            .map(|[_, index]| &middle.module.functions[index]);
        let passes = function
            .map(|function| so_far.comparison.late_passes(function))
            .unwrap_or_default();
        let stages = later
            .iter()
            .filter(|stage| Pass::is_among(&stage.pass, &passes));
        Some((*candidate, stages.collect::<Vec<_>>())).filter(|(_, stages)| !stages.is_empty())
    };
    let mut open: Vec<_> = kept.iter().filter_map(stages_of).collect();
    if open.is_empty() {
        return Ok(());
    }
    let last = job.final_mir()?;
    let [from_first, from_middle] =
        [first, middle].map(|start| Proof::new(&start.module, &last.module, job.target));
    open.retain(|(candidate, _)| {
        let proof = if candidate.has_true_flags {
            &from_middle
        } else {
            &from_first
        };
        let function = proof.function(candidate.function.name);
        function.is_none_or(|it| !proof.is_plainly_kept(it, Reading::Hardware))
    });
    if open.is_empty() {
        return Ok(());
    }
    let names: HashSet<&str> = open
        .iter()
        .map(|(candidate, _)| candidate.function.name)
        .collect();
    let snapshots = Snapshots::of_functions(job, &names, &Request::whole_pipeline(), &last);
    for (place, stage) in later.iter().enumerate() {
        let concerned = open.iter().filter(|(candidate, stages)| {
            stages.contains(&stage) && outcomes[candidate.place].verdict == Verdict::Sound
        });
        let concerned: Vec<Candidate> = concerned.map(|(candidate, _)| *candidate).collect();
        if concerned.is_empty() {
            continue;
        }
        // Up to LLVM 16, `break-false-deps` cannot be named, but the passes around it can.
        let take = |own: Request, other: Option<Request>| {
            snapshots
                .take(own)
                .or_else(|halt| other.map_or(Err(halt), |other| snapshots.take(other)))
        };
        let before = take(stage.before(), later[..place].last().map(Stage::after));
        let after = take(stage.after(), later.get(place + 1).map(Stage::before));
        match before.and_then(|before| Ok([before, after?])) {
            Ok([before, after]) => judge_stage(
                job,
                span,
                &snapshots,
                (stage, [&before, &after]),
                &concerned,
                outcomes,
            )?,
            Err(Halt(obstacle)) => {
                for candidate in concerned {
                    let reason = format!(
                        "llc cannot be stopped at `{}`: {}",
                        stage.pass,
                        obstacle.message.as_deref().unwrap_or_default()
                    );
                    outcomes[candidate.place] = Outcome::unproved(candidate.function.name, reason);
                }
            }
        }
    }
    Ok(())
}

fn judge_stage(
    job: &Job,
    span: &Span,
    snapshots: &Snapshots,
    (stage, [before, after]): (&Stage, [&Mir; 2]),
    candidates: &[Candidate],
    outcomes: &mut [Outcome],
) -> Result<(), Halt> {
    let local = Proof::new(&before.module, &after.module, job.target);
    // A false flag would excuse the pass that acts on it, so such a function is proved from the start.
    let first = candidates
        .iter()
        .any(|candidate| !candidate.has_true_flags)
        .then(|| span.first(job, snapshots))
        .transpose()?;
    let anchored = first
        .as_ref()
        .map(|first| [before, after].map(|end| Proof::new(&first.module, &end.module, job.target)));
    for candidate in candidates {
        let name = candidate.function.name;
        let values = |proof: &Proof| match proof.function(name) {
            Some(function) => proof.values(function, Reading::Hardware),
            None => Kept::Unproved("the function has no name by which to find it".to_owned()),
        };
        let verdict = match (
            values(&local),
            anchored.as_ref().filter(|_| !candidate.has_true_flags),
        ) {
            (Kept::All, Some([up_to, through])) => match (values(through), values(up_to)) {
                (Kept::Lost(loss), earlier) if earlier != Kept::All => Kept::Unproved(loss.message),
                (verdict, _) => verdict,
            },
            (verdict, _) => verdict,
        };
        let outcome = match verdict {
            Kept::All => continue,
            Kept::Lost(loss) => located(&loss, after, name, job.target).pass(&stage.pass),
            Kept::Unproved(reason) => {
                Outcome::unproved(name, format!("in `{}`, {reason}", stage.pass))
            }
        };
        outcomes[candidate.place] = outcome;
    }
    Ok(())
}
