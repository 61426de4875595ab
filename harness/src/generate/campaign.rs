//! A campaign: one run of one generator. Each round judges some batches, shrinks their new findings,
//! and reports. The number of threads changes the length of a round, and no result.

use std::collections::{HashMap, HashSet};
use std::convert::Infallible;
use std::io;
use std::num::NonZeroUsize;
use std::path::Path;
use std::time::Duration;

use super::batch::Batch;
use super::lean::History;
use super::reproducer::{Oversized, Reproducer, Sighting, cause};
use super::{Generator, Kind};
use crate::llc::Llc;
use crate::output::OutputError;
use crate::process::Moment;
use crate::process::quote;
use crate::run::{Settings, each_in_order};
use crate::verdict::Record;

/// Batches grow to their full size in this many steps, so that a short run still meets many features.
const RAMP: u64 = 16;
/// The most batches that each thread judges in a round.
const ROUND: usize = 8;
/// How long shrinking may go on after a run's time is up.
const GRACE: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, Debug)]
pub enum Budget {
    Functions(u64),
    Time(Duration),
}

pub struct Campaign<'a> {
    pub generator: Kind,
    pub seed: u64,
    pub budget: Budget,
    pub shrink: bool,
    /// The folder for reproducers.
    pub out: Option<&'a Path>,
    pub jobs: NonZeroUsize,
    pub llc: &'a Llc,
    pub settings: &'a Settings,
}

/// The result of one batch.
pub struct Judged {
    pub functions: u64,
    pub records: Vec<Record>,
    /// One for each cause that no earlier batch showed, or showed only in a larger case.
    pub reproducers: Vec<Reproducer>,
}

#[derive(Debug, thiserror::Error)]
pub enum FuzzError {
    #[error("{0}")]
    Setup(String),
    #[error(transparent)]
    Write(#[from] OutputError),
    #[error(transparent)]
    Report(io::Error),
}

impl FuzzError {
    pub(super) fn setup(error: impl ToString) -> Self {
        Self::Setup(error.to_string())
    }
}

pub(super) type Sink<'a> = &'a mut dyn FnMut(Judged) -> io::Result<()>;

impl Campaign<'_> {
    /// Hands `sink` the batches in their order.
    pub fn run(&self, sink: Sink) -> Result<(), FuzzError> {
        (self.generator.run)(self, sink)
    }

    fn map<T: Send, R: Send>(
        &self,
        items: impl Iterator<Item = T> + Send,
        work: impl Fn(T) -> R + Sync,
    ) -> Vec<R> {
        let mut results = Vec::new();
        let Ok(()) = each_in_order(items, self.jobs, work, |result| {
            results.push(result);
            Ok::<_, Infallible>(())
        });
        results
    }

    /// The command that judges the first `functions` of this run again.
    fn command(&self, functions: u64) -> String {
        let Self {
            generator,
            seed,
            llc,
            settings,
            ..
        } = self;
        let llc = quote(&llc.path.to_string_lossy());
        let mut command = format!(
            "regdiff fuzz --generator {} --llc {llc} --seed {seed} --count {functions}",
            generator.name
        );
        command.extend(
            settings
                .quirks
                .iter()
                .map(|quirk| format!(" --quirk {quirk}")),
        );
        command.extend(
            settings
                .flags
                .iter()
                .next()
                .map(|_| format!(" -- {}", settings.flags)),
        );
        command
    }
}

pub(super) fn run<G: Generator>(campaign: &Campaign, sink: Sink) -> Result<(), FuzzError> {
    // One function on which llc hangs would otherwise use up the whole run. A build with assertions
    // may be a debug build, which is slow by nature.
    let mut settings = campaign.settings.clone();
    if !settings.has_fixed_time && !campaign.llc.has_assertions() {
        settings.limits.time = settings.limits.time.min(G::PATIENCE);
    }
    let campaign = &Campaign {
        settings: &settings,
        ..*campaign
    };
    let (mut left, deadline) = match campaign.budget {
        Budget::Functions(count) => (count, None),
        Budget::Time(time) => (u64::MAX, Some(Moment::now() + time)),
    };
    let mut sizes = (0..).map_while(|number: u64| {
        let size = (G::BATCH * (number + 2).min(RAMP)).div_ceil(RAMP).min(left);
        left -= size;
        let in_time = number == 0 || deadline.is_none_or(|deadline| Moment::now() < deadline);
        (size > 0 && in_time).then_some((number, size))
    });
    let (mut seen, mut paths, mut total) = (HashSet::new(), HashMap::new(), 0);
    let mut oversized = Oversized::default();
    let mut history = History::default();
    for round in 1.. {
        let most = if G::LEANS {
            history.left_in_epoch()
        } else {
            usize::MAX
        };
        let drawn = sizes
            .by_ref()
            .take(most.min(campaign.jobs.get() * round.min(ROUND)));
        let batches = campaign.map(drawn, |(number, size)| {
            let style = if G::LEANS {
                history.style_of(number)
            } else {
                number
            };
            let batch = Batch::<G>::new(campaign, number, style, size)?;
            Ok((batch.judge(campaign)?, batch, size))
        });
        let batches: Vec<_> = batches.into_iter().collect::<Result<_, FuzzError>>()?;
        if batches.is_empty() {
            break;
        }
        let deadline = deadline.map(|deadline| deadline + GRACE);
        let mut firsts = Vec::new();
        for (place, (records, batch, _)) in batches.iter().enumerate() {
            let new = Sighting::all(campaign, batch, records, deadline)
                .filter(|sighting| seen.insert(sighting.cause.clone()));
            firsts.extend(new.map(|sighting| (place, sighting)));
        }
        let reproducers = campaign.map(firsts.into_iter(), |(place, sighting)| {
            (place, sighting.save(sighting.smallest_case(), None))
        });

        let mut reproducers = reproducers.into_iter().peekable();
        for (place, (records, batch, functions)) in batches.into_iter().enumerate() {
            total += functions;
            if G::LEANS {
                history.add(batch.style, records.iter().map(|(record, _)| record));
            }
            let smaller = oversized.retry(Sighting::all(campaign, &batch, &records, deadline))?;
            let own = std::iter::from_fn(|| reproducers.next_if(|(own, _)| *own == place));
            let mut reproducers: Vec<_> = own
                .map(|(_, reproducer)| reproducer)
                .collect::<Result<_, _>>()?;
            oversized.note(&reproducers);
            reproducers.extend(smaller);
            paths.extend(
                reproducers
                    .iter()
                    .map(|Reproducer { record, .. }| (cause(record), record.reproducer.clone())),
            );
            let mut records: Vec<Record> = records.into_iter().map(|(record, _)| record).collect();
            for record in records
                .iter_mut()
                .filter(|record| !record.verdict().is_pass())
            {
                let own = cause(record);
                let first = reproducers.iter().find(|first| cause(&first.record) == own);
                record.source = first.map(|first| first.text.clone());
                record.reproducer = paths.get(&own).cloned().flatten();
                record.outcome.command = Some(campaign.command(total));
            }
            sink(Judged {
                functions,
                records,
                reproducers,
            })
            .map_err(FuzzError::Report)?;
        }
    }
    Ok(())
}
