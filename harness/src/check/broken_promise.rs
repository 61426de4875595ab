//! Finds the pass after which a function first breaks a rule of `preserved`.

use std::collections::HashMap;

use regdiff_reimpl::verify::{Judgement, Program, Stage};

use super::Job;
use super::bisection::onsets;
use super::snapshots::Snapshots;
use crate::llc::{Pass, Request};
use crate::verdict::{CheckName, Outcome, Verdict};

/// A function and a rule that its final code breaks.
pub(crate) type Suspect<'s> = (&'s str, &'s str);

/// Gives each finding of `preserved` its pass, if that comes after the one that writes the prologue.
pub(crate) fn name_late_passes(job: &Job, outcomes: &mut [(CheckName, Outcome)]) {
    fn suspect((check, outcome): &(CheckName, Outcome)) -> Option<Suspect<'_>> {
        let is_broken = *check == CheckName::Preserved && outcome.verdict == Verdict::Unsound;
        (outcome.function.as_deref().zip(outcome.rule.as_deref())).filter(|_| is_broken)
    }
    if job.is_mir() {
        return;
    }
    let blamed = passes(job, outcomes.iter().filter_map(suspect).collect());
    let is_late = |pass: &&String| !Pass::same(pass, Pass::PROLOG_EPILOG.0);
    let late = |it| blamed.get(&suspect(it)?).filter(is_late).cloned();
    let named: Vec<_> = outcomes.iter().map(late).collect();
    for ((_, outcome), pass) in outcomes.iter_mut().zip(named) {
        outcome.pass = outcome.pass.take().or(pass);
    }
}

/// No promise can be broken before there is a prologue, and most are broken by its pass.
pub(crate) fn passes<'s>(job: &Job, suspects: Vec<Suspect<'s>>) -> HashMap<Suspect<'s>, String> {
    let (mut blamed, mut later) = (HashMap::new(), Vec::new());
    let Some(last) = (!suspects.is_empty())
        .then(|| job.final_mir().ok())
        .flatten()
    else {
        return blamed;
    };
    let names = suspects.iter().map(|suspect| suspect.0).collect();
    let snapshots = Snapshots::of_functions(job, &names, &Request::whole_pipeline(), &last);
    let shows = |request, suspects: &[Suspect]| are_broken(job, &snapshots, request, suspects);
    let answers = shows(Request::stop_after(Pass::PROLOG_EPILOG), &suspects);
    for (suspect, answer) in suspects.into_iter().zip(answers) {
        match answer {
            Some(true) => blamed.extend([(suspect, job.llc.spell_pass(Pass::PROLOG_EPILOG.0))]),
            Some(false) => later.push(suspect),
            None => {}
        }
    }
    // A RUN line for MIR may run only a part of the pipeline.
    if !later.is_empty()
        && !job.is_mir()
        && let Ok(pipeline) = snapshots.pipeline()
        && let Some(prologue) = pipeline.position(Pass::PROLOG_EPILOG.0)
    {
        let stages = pipeline.stages();
        let after = |at: usize, suspects: &[Suspect]| shows(stages[at].after(), suspects);
        for (suspect, onset) in onsets(prologue + 1..stages.len(), later, after) {
            // The fault may be that of a pass just before it, which llc cannot name or stop after.
            if let Some(stage) = stages.get(onset.point).filter(|it| it.can_be_told_apart())
                && shows(stage.before(), &[suspect]) == [Some(false)]
            {
                blamed.insert(suspect, stage.pass.clone());
            }
        }
    }
    blamed
}

/// Whether each breaks its rule in this snapshot, if that can be told.
fn are_broken(
    job: &Job,
    snapshots: &Snapshots,
    request: Request,
    suspects: &[Suspect],
) -> Vec<Option<bool>> {
    let Ok(mir) = snapshots.take(request) else {
        return vec![None; suspects.len()];
    };
    let program = Program::new(&mir.module, job.target, Stage::PrologueInserted);
    let names = mir.module.functions.iter().map(|it| it.name.as_str());
    let places: HashMap<&str, usize> = names.zip(0..).collect();
    let is_broken = |&(function, rule): &Suspect| match program.preserved(*places.get(function)?) {
        Judgement::Faults(faults) => Some(faults.iter().any(|it| it.rule.name() == rule)),
        Judgement::Unproved(_) | Judgement::Unsupported(_) => None,
        _ => Some(false),
    };
    suspects.iter().map(is_broken).collect()
}
