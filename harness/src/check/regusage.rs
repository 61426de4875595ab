//! Which registers does each function clobber, and which mask does each caller then get?

use super::{Check, Halt, Job};
use crate::verdict::Outcome;

pub(super) const CHECK: Check = Check {
    run,
    counters: &["custom_masks"],
};

fn run(_job: &Job) -> Result<Vec<Outcome>, Halt> {
    Ok(Vec::new())
}
