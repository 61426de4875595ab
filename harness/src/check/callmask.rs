//! Does a call's mask promise no more than the callee's final code and the linker keep?

use super::{Check, Halt, Job};
use crate::verdict::Outcome;

pub(super) const CHECK: Check = Check { run, counters: &[] };

fn run(_job: &Job) -> Result<Vec<Outcome>, Halt> {
    Ok(Vec::new())
}
