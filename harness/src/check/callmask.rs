//! Does a call's mask promise no more than the callee's final code and the linker keep?

use super::{Check, Halt, Job, final_code};
use crate::verdict::{Outcome, Verdict};

pub(super) const CHECK: Check = Check { run, counters: &[] };

fn run(job: &Job) -> Result<Vec<Outcome>, Halt> {
    final_code::outcomes(job, Verdict::Unsound, |judgements| &judgements.call_masks)
}
