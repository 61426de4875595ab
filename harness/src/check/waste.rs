//! The check `waste`: is a register spilled, marked as clobbered or renamed for no reason?

use std::collections::HashSet;

use super::{Check, Halt, Job, final_code};
use crate::verdict::{Outcome, Verdict};

pub(super) const CHECK: Check = Check { run, counters: &[] };

fn run(job: &Job) -> Result<Vec<Outcome>, Halt> {
    let mut outcomes =
        final_code::outcomes(job, Verdict::Wasteful, |judgements| &judgements.waste)?;
    let futile = job.futile_renames();
    let wasteful: HashSet<_> = futile.iter().map(|outcome| &outcome.function).collect();
    outcomes.retain(|outcome| !outcome.verdict.is_pass() || !wasteful.contains(&outcome.function));
    outcomes.extend_from_slice(futile);
    Ok(outcomes)
}
