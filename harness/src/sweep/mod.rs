//! Long runs over many cases and versions: planned as numbered units, split into shards, and
//! written to a journal as they finish. See docs/sweep.md.

mod config;
mod journal;
mod key;
mod limits;
mod merge;
mod plan;

use std::num::NonZeroUsize;
use std::path::Path;
use std::time::Duration;

use crate::baseline::FileError;
use crate::check::Halt;
use crate::process::{Moment, Trouble};
use crate::run;
pub use config::{Config, Suite};
use journal::Line;
pub use journal::{Header, Journal, Shard};
use limits::MetLimits;
pub use merge::Merged;
pub use plan::Plan;

/// Runs the units of the journal's shard that it does not hold yet, and starts none after `budget`.
pub fn run(
    plan: &Plan,
    journal: &mut Journal,
    jobs: NonZeroUsize,
    budget: Option<Duration>,
    on_unit: impl Fn(&str),
) -> Result<(), FileError> {
    let started = Moment::now();
    let in_time = |_: &usize| budget.is_none_or(|budget| started.elapsed() < budget);
    let pending = journal.pending().into_iter().take_while(in_time);
    run::each_as_done(
        pending,
        jobs,
        // The key comes first, so that a case which is edited meanwhile is judged again.
        |unit| (unit, plan.key(unit), Trouble::during(|| plan.judge(unit))),
        |(unit, key, (records, trouble))| {
            // A full disk or the like says nothing about llc. The unit stays pending for `--resume`.
            if let Some(record) = records
                .iter()
                .find(|record| record.outcome.rule.as_deref() == Some(Halt::SYSTEM))
            {
                return Err(FileError::new(
                    Path::new(&record.origin.case),
                    record.outcome.message.as_deref().unwrap_or_default(),
                ));
            }
            on_unit(&plan.name(unit));
            journal.append(&Line::Unit {
                unit,
                // Without a key, `--resume` judges it again.
                key: key.filter(|_| trouble.killed.is_none()),
                limits: MetLimits::new(&trouble, plan.settings(unit)),
                records,
            })
        },
    )?;
    if journal.pending().is_empty() {
        Ok(())
    } else {
        journal.append(&Line::OutOfTime)
    }
}
