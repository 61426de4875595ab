//! Decides which pass a bug report names as the one at fault.

use crate::check::{Job, broken_promise};
use crate::llc::Pass;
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

fn first_to_break(job: &Job, finding: &Record) -> Option<String> {
    let outcome = &finding.outcome;
    let suspect = outcome.function.as_deref().zip(outcome.rule.as_deref())?;
    broken_promise::passes(job, vec![suspect]).remove(&suspect)
}
