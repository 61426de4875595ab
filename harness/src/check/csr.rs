//! Which registers does the convention preserve, which mask does a call get, which are saved?

use regdiff_reimpl::reg::RegMask;
use regdiff_reimpl::target::Tables;

use super::{Check, Halt, Job};
use crate::compare::{describe_mask, diff, diverging_sets};
use crate::verdict::Outcome;

pub(super) const CHECK: Check = Check { run, counters: &[] };

fn run(_job: &Job) -> Result<Vec<Outcome>, Halt> {
    Ok(Vec::new())
}

pub(super) fn diverging_masks(llc: &RegMask, model: &RegMask, tables: &Tables) -> Option<Outcome> {
    let (llc, model) = (llc.preserved(), model.preserved());
    let outcome = diverging_sets(
        "call-mask",
        "the registers that a call preserves",
        llc,
        model,
        tables,
    )?;
    let line = |preserved| format!("{}\n", describe_mask(preserved, tables));
    Some(outcome.diff(diff(&line(llc), &line(model))))
}
