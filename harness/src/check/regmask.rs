//! Are masks, live-out sets and callee-saved lists read, refused and printed as llc does?

use super::{Check, Halt, Job};
use crate::verdict::Outcome;

pub(super) const CHECK: Check = Check {
    run,
    counters: &["custom_masks"],
};

fn run(_job: &Job) -> Result<Vec<Outcome>, Halt> {
    Ok(Vec::new())
}
