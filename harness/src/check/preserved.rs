//! The check `preserved`: does each exit keep the return address, the callee-saved registers and the
//! results?

use super::{Check, Halt, Job, final_code};
use crate::verdict::{Outcome, Verdict};

pub(super) const CHECK: Check = Check { run, counters: &[] };

fn run(job: &Job) -> Result<Vec<Outcome>, Halt> {
    let mut outcomes =
        final_code::outcomes(job, Verdict::Unsound, |judgements| &judgements.preserved)?;
    final_code::excuse_faults_of_the_input(job, &mut outcomes, |program, index| {
        program.preserved(index)
    })?;
    Ok(outcomes)
}
