//! Does each exit keep the return address, the promised registers and the results?

use super::{Check, Halt, Job, final_code};
use crate::verdict::{Outcome, Verdict};

pub(super) const CHECK: Check = Check { run, counters: &[] };

fn run(job: &Job) -> Result<Vec<Outcome>, Halt> {
    final_code::outcomes(job, Verdict::Unsound, |judgements| &judgements.preserved)
}
