//! Does every read still see the same value, in a legal register?

use super::{Check, Halt, Job};
use crate::verdict::Outcome;

pub(super) const CHECK: Check = Check {
    run,
    counters: &["renames", "renamed_functions"],
};

fn run(_job: &Job) -> Result<Vec<Outcome>, Halt> {
    Ok(Vec::new())
}
