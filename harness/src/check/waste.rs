//! Is something spilled, or called clobbered, for no reason?

use super::{Check, Halt, Job, final_code};
use crate::verdict::{Outcome, Verdict};

pub(super) const CHECK: Check = Check { run, counters: &[] };

fn run(job: &Job) -> Result<Vec<Outcome>, Halt> {
    final_code::outcomes(job, Verdict::Wasteful, |judgements| &judgements.waste)
}
