//! Decides which pass a bug report names as the one at fault.

use regdiff_reimpl::mir::Module;
use regdiff_reimpl::verify::{Judgement, Program, Stage};

use crate::check::Job;
use crate::check::bisection::onsets;
use crate::check::snapshots::Snapshots;
use crate::llc::{Pass, Request};
use crate::verdict::{CheckName, Record};

/// That which the check names, else the only one that can be at fault, else the first that shows the fault.
pub(super) fn pass(job: &Job, finding: &Record) -> Option<String> {
    let ran: Vec<&str> = job.flags.run_passes().collect();
    let implied = || match (finding.check?, &ran[..]) {
        (_, [only]) => Some(job.llc.spell_pass(only)),
        (CheckName::Renames, _) => Some(job.llc.spell_pass(Pass::POST_RA_SCHEDULER.0)),
        (CheckName::Preserved | CheckName::Callmask, _) => first_to_break(job, finding),
        _ => None,
    };
    finding.outcome.pass.clone().or_else(implied)
}

/// No promise can be broken before there is a prologue, and most are broken by its pass.
fn first_to_break(job: &Job, finding: &Record) -> Option<String> {
    let snapshots = Snapshots::of_case(job);
    let shows = |request| is_broken(job, finding, &snapshots.take(request).ok()?.module);
    if shows(Request::stop_after(Pass::PROLOG_EPILOG))? {
        return Some(job.llc.spell_pass(Pass::PROLOG_EPILOG.0));
    }
    // A RUN line for MIR may run only a part of the pipeline.
    let pipeline = snapshots.pipeline().ok().filter(|_| !job.is_mir())?;
    let stages = pipeline.stages();
    let later = pipeline.position(Pass::PROLOG_EPILOG.0)? + 1..stages.len();
    let (_, onset) = onsets(later, vec![()], |at, _| vec![shows(stages[at].after())]).pop()?;
    let stage = stages.get(onset.point)?;
    // The fault may be that of a pass just before it, which llc cannot name or stop after.
    (!shows(stage.before())?).then(|| stage.pass.clone())
}

/// Whether the finding's function breaks its rule in this snapshot, if that can be told.
fn is_broken(job: &Job, finding: &Record, module: &Module) -> Option<bool> {
    let program = Program::new(module, job.target, Stage::PrologueInserted);
    let mut functions = module.functions.iter();
    let own = functions.position(|it| Some(&it.name) == finding.outcome.function.as_ref())?;
    match program.preserved(own) {
        Judgement::Faults(faults) => Some(faults.iter().any(|it| finding.has_rule(it.rule.name()))),
        Judgement::Unproved(_) | Judgement::Unsupported(_) => None,
        _ => Some(false),
    }
}
