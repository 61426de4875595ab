//! Decides which pass a bug report names as the one at fault.

use regdiff_reimpl::verify::{Judgement, Program, Stage};

use crate::check::Job;
use crate::llc::{Pass, Request};
use crate::verdict::{CheckName, Record};

/// That which the check names, else the only one that can be at fault, if there is one.
pub(super) fn pass(job: &Job, finding: &Record) -> Option<String> {
    let ran: Vec<&str> = job.flags.run_passes().collect();
    let implied = || match (finding.check?, &ran[..]) {
        (_, [only]) => Some(*only),
        (CheckName::Renames, _) => Some(Pass::POST_RA_SCHEDULER.0),
        (CheckName::Preserved | CheckName::Callmask, _) if is_broken_by_prologue(job, finding) => {
            Some(Pass::PROLOG_EPILOG.0)
        }
        _ => None,
    };
    (finding.outcome.pass.clone()).or_else(|| implied().map(|pass| job.llc.spell_pass(pass)))
}

/// No promise can be broken before there is a prologue, so one that is broken just after is its fault.
fn is_broken_by_prologue(job: &Job, finding: &Record) -> bool {
    let Ok(mir) = job.mir(&Request::stop_after(Pass::PROLOG_EPILOG)) else {
        return false;
    };
    let (module, outcome) = (&mir.module, &finding.outcome);
    let program = Program::new(module, job.target, Stage::PrologueInserted);
    let own = (module.functions.iter()).position(|it| Some(&it.name) == outcome.function.as_ref());
    match own.map(|index| program.preserved(index)) {
        Some(Judgement::Faults(faults)) => {
            (faults.iter()).any(|fault| Some(fault.rule.name()) == outcome.rule.as_deref())
        }
        _ => false,
    }
}
