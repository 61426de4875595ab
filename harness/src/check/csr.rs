//! Which registers does the convention preserve, which mask does a call get, which are saved?

use super::{Check, Halt, Job};
use crate::verdict::Outcome;

pub(super) const CHECK: Check = Check { run, counters: &[] };

fn run(_job: &Job) -> Result<Vec<Outcome>, Halt> {
    Ok(Vec::new())
}
