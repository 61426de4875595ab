//! Turns a finding in a batch into a small case on disk.

use std::collections::{HashMap, HashSet};

use super::Generator;
use super::batch::Batch;
use super::campaign::{Campaign, FuzzError};
use super::shrink::{SMALL_ENOUGH, reduce_if_large, shrink};
use crate::input::case::Case;
use crate::output::{Kind, OutputFile};
use crate::process::Moment;
use crate::run::{self, Probe, Settings};
use crate::verdict::{Record, Verdict};

/// How many later batches get to replace a reproducer that stayed large.
const RETRIES: usize = 8;

pub struct Reproducer {
    pub text: String,
    /// The finding as that case shows it.
    pub record: Record,
    /// Its file, if this run made that.
    own_file: Option<OutputFile>,
}

/// A finding's signature, less the check where every check meets the same failure of llc.
pub(super) fn cause(record: &Record) -> Option<String> {
    Some(record.signature.as_ref()?.for_any_check().into())
}

/// One finding in one batch.
pub(super) struct Sighting<'a, G: Generator> {
    pub cause: String,
    campaign: &'a Campaign<'a>,
    batch: &'a Batch<G>,
    finding: &'a Record,
    unit: Option<&'a G::Unit>,
    deadline: Option<Moment>,
}

impl<'a, G: Generator> Sighting<'a, G> {
    pub fn all(
        campaign: &'a Campaign,
        batch: &'a Batch<G>,
        records: &'a [(Record, Option<usize>)],
        deadline: Option<Moment>,
    ) -> impl Iterator<Item = Self> {
        records.iter().filter_map(move |(finding, unit)| {
            Some(Self {
                cause: cause(finding)?,
                campaign,
                batch,
                finding,
                unit: unit.and_then(|index| batch.units.get(index)),
                deadline,
            })
        })
    }

    fn probe(&self) -> Probe<'a> {
        Probe {
            llc: self.campaign.llc,
            settings: self.campaign.settings,
            target: &self.batch.target,
            flags: self.batch.flags.clone(),
            finding: self.finding,
            control: None,
        }
    }

    /// Each candidate that hangs would cost the whole time limit.
    fn may_shrink(&self) -> bool {
        self.campaign.shrink && self.finding.verdict() != Verdict::Timeout
    }

    /// Its unit shrunk, or as it is, or else the whole batch, and that reduced if it is large.
    pub fn smallest_case(&self) -> String {
        let (batch, probe) = (self.batch, self.probe());
        let shrunk = (self.unit.filter(|_| self.may_shrink()))
            .map(|unit| shrink(batch, unit, &probe, self.deadline));
        let mut alone = (shrunk.iter().chain(self.unit)).map(|unit| batch.write_alone(unit));
        let text = alone
            .find_map(|text| probe.as_complete_case(&text))
            .unwrap_or_else(|| {
                let all: Vec<usize> = (0..batch.units.len()).collect();
                probe.as_case(&batch.write(&batch.units, &all), self.finding)
            });
        match self.may_shrink() {
            true => reduce_if_large(text, &probe, self.deadline),
            false => text,
        }
    }

    /// It replaces no file but `larger`, in which this run saved the same cause.
    pub fn save(&self, text: String, larger: Option<&OutputFile>) -> Result<Reproducer, FuzzError> {
        let Campaign {
            llc, settings, out, ..
        } = *self.campaign;
        let file = format!("{}.{}", file_stem(&self.cause), G::EXTENSION);
        let saved = match larger {
            Some(larger) if larger.write(&text).is_ok() => Some((larger.clone(), true)),
            _ => (out.map(|folder| Kind::Case.at(folder.join(&file)).add(&text))).transpose()?,
        };
        let path = saved.as_ref().map(|(it, _)| it.path.display().to_string());
        let case = Case::from_text(path.as_ref().unwrap_or(&file), text.as_str())
            .map_err(FuzzError::setup)?;
        let settings = Settings {
            checks: self.finding.check.into_iter().collect(),
            ..settings.clone()
        };
        let probe = self.probe();
        let shown = run::judge(&case, llc, &settings)
            .into_iter()
            .find(|record| probe.is_same(record));
        let record = Record {
            reproducer: path,
            expected: false,
            ..shown.unwrap_or_else(|| self.finding.clone())
        };
        let own_file = saved.and_then(|(file, is_new)| is_new.then_some(file));
        Ok(Reproducer {
            text,
            record,
            own_file,
        })
    }
}

/// The causes whose reproducer is still large. One fault can come about in several ways, and the
/// first may need, say, thirty live values where another needs only a call.
#[derive(Default)]
pub(super) struct Oversized(HashMap<String, Standing>);

struct Standing {
    lines: usize,
    retries: usize,
    own_file: Option<OutputFile>,
}

impl Oversized {
    pub fn note(&mut self, firsts: &[Reproducer]) {
        self.0.extend(firsts.iter().filter_map(|first| {
            let (lines, retries) = (first.text.lines().count(), RETRIES);
            let own_file = first.own_file.clone();
            Some((
                cause(&first.record)?,
                Standing {
                    lines,
                    retries,
                    own_file,
                },
            ))
        }));
    }

    /// Shrinks one sighting of each such cause, and saves those that come out smaller.
    pub fn retry<'a, G: Generator + 'a>(
        &mut self,
        sightings: impl Iterator<Item = Sighting<'a, G>>,
    ) -> Result<Vec<Reproducer>, FuzzError> {
        let (mut tried, mut smaller) = (HashSet::new(), Vec::new());
        for sighting in sightings.filter(Sighting::may_shrink) {
            if let Some(standing) = self.0.get_mut(&sighting.cause)
                && standing.lines > SMALL_ENOUGH
                && standing.retries > 0
                && tried.insert(sighting.cause.clone())
            {
                standing.retries -= 1;
                let text = sighting.smallest_case();
                if text.lines().count() < standing.lines {
                    standing.lines = text.lines().count();
                    let saved = sighting.save(text, standing.own_file.as_ref())?;
                    standing.own_file.clone_from(&saved.own_file);
                    smaller.push(saved);
                }
            }
        }
        Ok(smaller)
    }
}

fn file_stem(cause: &str) -> String {
    let words = cause
        .split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-").to_ascii_lowercase()
}
