//! Long runs over many cases and versions: planned as numbered units, split into shards, and
//! written to a journal as they finish. See docs/sweep.md.

mod config;
mod journal;
mod limits;
mod merge;
mod plan;

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::path::Path;
use std::time::Duration;

use crate::baseline::FileError;
use crate::check::Halt;
use crate::llc::Version;
use crate::process::{Moment, Trouble};
use crate::run;
use crate::verdict::Record;
pub use config::{Config, Suite};
use journal::{Finished, Line};
pub use journal::{Header, Journal, Shard};
use limits::MetLimits;
pub use merge::Merged;
pub use plan::Plan;

/// Does the units of the journal's shard, and starts no new work after `budget`. One that an earlier
/// run finished is kept if its key is the same. Returns how many of those were judged again.
pub fn run(
    plan: &Plan,
    journal: &mut Journal,
    jobs: NonZeroUsize,
    budget: Option<Duration>,
    on_unit: impl Fn(&str),
) -> Result<usize, FileError> {
    let started = Moment::now();
    let in_time = || budget.is_none_or(|budget| started.elapsed() < budget);
    let (pending, earlier) = (journal.pending(), journal.earlier_keys());
    let work = |unit: usize| {
        let (line, trouble) = Trouble::during(|| {
            let known = earlier.get(&unit).and_then(Option::as_ref);
            let begun = (known.is_some() || in_time()).then(|| plan.begin(unit))?;
            // The key comes first, so that a case which is edited meanwhile is judged again.
            let key = begun.key();
            match known.is_some() && known == key.as_ref() {
                true => Some(None),
                false => in_time().then(|| Some((key, begun.finish()))),
            }
        });
        let line = line?.map_or(Line::Confirmed { unit }, |(key, records)| {
            Line::Unit(Finished {
                unit,
                id: Some(plan.id(unit)),
                // Without a key, `--resume` judges it again.
                key: key.filter(|_| trouble.killed.is_none()),
                limits: MetLimits::new(&trouble, plan.settings(unit)),
                is_unconfirmed: false,
                reused: reused_versions(&records),
                records,
            })
        });
        Some((unit, line))
    };
    let mut again = 0;
    run::each_as_done(pending.into_iter(), jobs, work, |done| {
        let Some((unit, line)) = done else {
            return Ok(());
        };
        if let Line::Unit(Finished { records, .. }) = &line {
            // A full disk or the like says nothing about llc. The unit stays pending for `--resume`.
            let is_system = |record: &&Record| record.has_rule(Halt::SYSTEM);
            if let Some(record) = records.iter().find(is_system) {
                let message = record.outcome.message.as_deref().unwrap_or_default();
                return Err(FileError::new(Path::new(&record.origin.case), message));
            }
            again += usize::from(earlier.contains_key(&unit));
        }
        on_unit(&plan.name(unit));
        journal.append(&line)
    })?;
    if !journal.pending().is_empty() {
        journal.append(&Line::OutOfTime)?;
    }
    Ok(again)
}

fn reused_versions(records: &[Record]) -> BTreeSet<Version> {
    let reused = records.iter().filter(|record| record.reused);
    reused.map(|record| record.origin.llc.clone()).collect()
}
