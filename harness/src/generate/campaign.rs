//! A run of one generator. It goes in rounds: judge some batches, shrink what is new in them, report.
//! Only the rounds' length depends on the number of threads, and no result does.

use std::collections::{HashMap, HashSet};
use std::convert::Infallible;
use std::io;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::batch::Batch;
use super::shrink::{reduce_if_large, shrink};
use super::{Generator, Kind};
use crate::case::Case;
use crate::llc::Llc;
use crate::process::{quote, replace_file};
use crate::run::{self, Probe, Settings, each_in_order};
use crate::verdict::{Record, Verdict};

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
    /// One for each cause that no earlier batch showed.
    pub reproducers: Vec<Reproducer>,
}

pub struct Reproducer {
    pub text: String,
    /// The finding as that case shows it.
    pub record: Record,
}

#[derive(Debug, thiserror::Error)]
pub enum FuzzError {
    #[error("{0}")]
    Setup(String),
    #[error("cannot write {0}: {1}")]
    Write(PathBuf, io::Error),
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
    let (mut left, deadline) = match campaign.budget {
        Budget::Functions(count) => (count, None),
        Budget::Time(time) => (u64::MAX, Some(Instant::now() + time)),
    };
    let mut sizes = (0..).map_while(|number: u64| {
        let size = (G::BATCH * (number + 2).min(RAMP)).div_ceil(RAMP).min(left);
        left -= size;
        let in_time = number == 0 || deadline.is_none_or(|deadline| Instant::now() < deadline);
        (size > 0 && in_time).then_some((number, size))
    });
    let (mut seen, mut paths, mut total) = (HashSet::new(), HashMap::new(), 0);
    for round in 1.. {
        let drawn = sizes.by_ref().take(campaign.jobs.get() * round.min(ROUND));
        let batches = campaign.map(drawn, |(number, size)| {
            let batch = Batch::<G>::new(campaign, number, size)?;
            Ok((batch.judge(campaign)?, batch, size))
        });
        let batches: Vec<_> = batches.into_iter().collect::<Result<_, FuzzError>>()?;
        if batches.is_empty() {
            break;
        }
        let mut firsts = Vec::new();
        for (place, (records, batch, _)) in batches.iter().enumerate() {
            let new = records
                .iter()
                .filter(|(record, _)| cause(record).is_some_and(|cause| seen.insert(cause)));
            firsts.extend(new.map(|(record, unit)| (place, batch, record, *unit)));
        }
        let deadline = deadline.map(|deadline| deadline + GRACE);
        let reproducers = campaign.map(firsts.into_iter(), |(place, batch, record, unit)| {
            (place, reproduce(campaign, batch, record, unit, deadline))
        });

        let mut reproducers = reproducers.into_iter().peekable();
        for (place, (records, _, functions)) in batches.into_iter().enumerate() {
            total += functions;
            let own = std::iter::from_fn(|| reproducers.next_if(|(own, _)| *own == place));
            let reproducers: Vec<_> = own
                .map(|(_, reproducer)| reproducer)
                .collect::<Result<_, _>>()?;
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

/// A finding's signature, less the check where every check meets the same failure of llc.
fn cause(record: &Record) -> Option<String> {
    let signature = record.signature.as_deref()?;
    Some(match record.verdict() {
        Verdict::LlcCrash | Verdict::Timeout => signature.split_once('/')?.1.to_owned(),
        _ => signature.to_owned(),
    })
}

/// The smallest case that shows the finding: its unit shrunk, or as it is, or else the whole batch,
/// and that reduced if it is large.
fn reproduce<G: Generator>(
    campaign: &Campaign,
    batch: &Batch<G>,
    finding: &Record,
    unit: Option<usize>,
    deadline: Option<Instant>,
) -> Result<Reproducer, FuzzError> {
    let Campaign { llc, settings, .. } = campaign;
    let probe = Probe {
        llc,
        settings,
        target: &batch.target,
        flags: batch.flags.clone(),
        finding,
    };
    let unit = unit.and_then(|index| batch.units.get(index));
    // Each candidate that hangs would cost the whole time limit.
    let may_shrink = campaign.shrink && finding.verdict() != Verdict::Timeout;
    let shrunk = unit
        .filter(|_| may_shrink)
        .map(|unit| shrink(batch, unit, &probe, deadline));
    let mut alone = shrunk
        .iter()
        .chain(unit)
        .map(|unit| batch.write_alone(unit));
    let text = alone
        .find_map(|text| probe.as_complete_case(&text))
        .unwrap_or_else(|| {
            let all: Vec<usize> = (0..batch.units.len()).collect();
            probe.as_case(&batch.write(&batch.units, &all), finding)
        });
    let text = match may_shrink {
        true => reduce_if_large(text, &probe, deadline),
        false => text,
    };

    let file = format!(
        "{}.{}",
        file_stem(&cause(finding).unwrap_or_default()),
        G::EXTENSION
    );
    let path = campaign.out.map(|folder| folder.join(&file));
    if let Some(path) = &path {
        replace_file(path, text.as_bytes())
            .map_err(|error| FuzzError::Write(path.clone(), error))?;
    }
    let path = path.map(|path| path.display().to_string());
    let case =
        Case::from_text(path.as_ref().unwrap_or(&file), text.as_str()).map_err(FuzzError::setup)?;
    let settings = Settings {
        checks: finding.check.into_iter().collect(),
        ..(*settings).clone()
    };
    let shown = run::judge(&case, llc, &settings)
        .into_iter()
        .find(|record| probe.is_same(record));
    let record = Record {
        reproducer: path,
        expected: false,
        ..shown.unwrap_or_else(|| finding.clone())
    };
    Ok(Reproducer { text, record })
}

fn file_stem(cause: &str) -> String {
    let words = cause
        .split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-").to_ascii_lowercase()
}
