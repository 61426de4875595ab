//! The check `callmask`: do the callee and the linker really preserve every register in a call's mask?

use super::{Check, Halt, Job, final_code};
use crate::verdict::{Outcome, Verdict};

pub(super) const CHECK: Check = Check { run, counters: &[] };

fn run(job: &Job) -> Result<Vec<Outcome>, Halt> {
    final_code::outcomes(job, Verdict::Unsound, |judgements| &judgements.call_masks)
}
