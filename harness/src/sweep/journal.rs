//! The journal: the file in which a shard stores its records. It has a header, then a line for each
//! finished unit of work. A line counts only once its line break is there, so an interrupted sweep
//! loses only the units that were under way.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use tempfile::NamedTempFile;

use super::{MetLimits, Plan};
use crate::baseline::{Baseline, FileError, Format};
use crate::llc::Version;
use crate::process::replace_file;
use crate::verdict::{Policy, Record};

const FORMAT: u32 = 3;

/// Share `index` of `count`, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    pub index: usize,
    pub count: usize,
}

impl Shard {
    const MAX_COUNT: usize = 10_000;

    fn is_valid(self) -> bool {
        (1..=self.count).contains(&self.index) && self.count <= Self::MAX_COUNT
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let read = |(index, count): (&str, &str)| {
            Some(Self {
                index: index.parse().ok()?,
                count: count.parse().ok()?,
            })
        };
        let shard = text
            .split_once('/')
            .and_then(read)
            .filter(|shard| shard.is_valid());
        shard.ok_or_else(|| {
            format!(
                "expected I/N, with I from 1 to N and N up to {}",
                Self::MAX_COUNT
            )
        })
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Header {
    format: u32,
    pub(super) plan: String,
    /// What `--resume` has to find unchanged. Before format 3, that was all of the plan.
    #[serde(default)]
    ways: Option<String>,
    /// In the whole sweep.
    pub(super) units: usize,
    pub(super) shard: Shard,
    /// What the sweep was started with, so that a report needs nothing but the journals.
    pub baseline: Baseline,
    #[serde(flatten)]
    pub policy: Policy,
    /// That of `--function`. A unit without it has no record.
    #[serde(default)]
    pub function: Option<String>,
    /// Some units are those of a build. Formats 1 and 2 do not say.
    #[serde(default)]
    pub has_build: bool,
    /// Each of these must judge something. Format 1 does not say.
    #[serde(default)]
    pub llc: Option<Vec<Version>>,
}

impl Header {
    pub fn new(plan: &Plan, shard: Shard, baseline: Baseline, policy: Policy) -> Self {
        Self {
            format: FORMAT,
            plan: plan.fingerprint(),
            ways: Some(plan.ways()),
            units: plan.unit_count(),
            shard,
            baseline: baseline.migrated(),
            policy,
            function: plan.function.clone(),
            has_build: plan.has_build(),
            llc: Some(plan.required.clone()),
        }
    }

    /// Neighbours are alike in cost, so dealing them out in turn gives even shares.
    pub fn own_units(&self) -> impl ExactSizeIterator<Item = usize> + use<> {
        (self.shard.index - 1..self.units).step_by(self.shard.count)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Line<R = Vec<Record>> {
    Unit(Finished<R>),
    /// An earlier run's records of this unit still hold.
    Confirmed {
        unit: usize,
    },
    /// The budget ended the sweep here.
    OutOfTime,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Finished<R = Vec<Record>> {
    pub unit: usize,
    /// Finds the unit in a plan with other cases. Formats 1 and 2 have none.
    #[serde(default)]
    pub id: Option<String>,
    /// Stands for all that the records depend on. Format 1 has none.
    #[serde(default)]
    pub key: Option<String>,
    #[serde(default, skip_serializing_if = "MetLimits::is_empty")]
    pub limits: MetLimits,
    /// It is from before a `--resume`, and counts only once a later line confirms it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_unconfirmed: bool,
    /// The versions whose records came from the cache.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub reused: BTreeSet<Version>,
    pub records: R,
}

/// Where the units of a journal are.
pub(super) struct Index {
    pub path: PathBuf,
    pub header: Header,
    /// The offset of the line of each unit that counts.
    pub units: BTreeMap<usize, u64>,
    /// The others, each with its key.
    unconfirmed: BTreeMap<usize, (u64, Option<String>)>,
    pub out_of_time: bool,
    /// Without a last line that was cut off.
    length: u64,
}

pub(super) fn read_unit<R: DeserializeOwned>(path: &Path, offset: u64) -> io::Result<Finished<R>> {
    let mut file = File::open(path)?;
    file.seek(SeekFrom::Start(offset))?;
    let mut line = Vec::new();
    BufReader::new(file).read_until(b'\n', &mut line)?;
    match serde_json::from_slice(&line)? {
        Line::Unit(finished) => Ok(finished),
        _ => Err(io::Error::other("the file changed while it was read")),
    }
}

impl Index {
    pub fn read(path: &Path) -> Result<Self, FileError> {
        let mut reader =
            BufReader::new(File::open(path).map_err(|error| FileError::new(path, error))?);
        let mut next_line = || {
            let mut line = Vec::new();
            reader
                .read_until(b'\n', &mut line)
                .map_err(|error| FileError::new(path, error))?;
            Ok(Some(line).filter(|line| line.ends_with(b"\n")))
        };
        let damaged = |number: usize| {
            FileError::new(path, format!("line {number} is not from a regdiff sweep"))
        };
        let first = next_line()?.ok_or_else(|| damaged(1))?;
        let Format { format } = serde_json::from_slice(&first).map_err(|_| damaged(1))?;
        FileError::check_format(path, format, FORMAT)?;
        let header = serde_json::from_slice(&first)
            .ok()
            .filter(|header: &Header| header.shard.is_valid());
        let (mut header, length) = (header.ok_or_else(|| damaged(1))?, first.len() as u64);
        header.baseline = header.baseline.migrated();
        let mut index = Self {
            path: path.to_owned(),
            header,
            units: BTreeMap::new(),
            unconfirmed: BTreeMap::new(),
            out_of_time: false,
            length,
        };
        for number in 2.. {
            let Some(line) = next_line()? else { break };
            let read: Line<serde::de::IgnoredAny> =
                serde_json::from_slice(&line).map_err(|_| damaged(number))?;
            index.note(&read, line.len());
        }
        Ok(index)
    }

    fn note<R>(&mut self, line: &Line<R>, bytes: usize) {
        self.out_of_time = matches!(line, Line::OutOfTime);
        match line {
            Line::Unit(it) if it.is_unconfirmed => {
                _ = self
                    .unconfirmed
                    .insert(it.unit, (self.length, it.key.clone()))
            }
            Line::Unit(it) => {
                self.unconfirmed.remove(&it.unit);
                self.units.insert(it.unit, self.length);
            }
            Line::Confirmed { unit } => self
                .units
                .extend(self.unconfirmed.remove(unit).map(|it| (*unit, it.0))),
            Line::OutOfTime => {}
        }
        self.length += bytes as u64;
    }
}

/// A journal that is being written.
pub struct Journal {
    file: File,
    index: Index,
}

impl Journal {
    /// What an earlier run left there awaits confirmation.
    pub fn open(
        folder: &Path,
        plan: &Plan,
        header: &Header,
        resume: bool,
    ) -> Result<Self, FileError> {
        let path = folder.join(format!(
            "shard-{}-of-{}.jsonl",
            header.shard.index, header.shard.count
        ));
        let failed = |error| FileError::new(&path, error);
        if !fs::exists(&path).map_err(failed)? {
            replace_file(&path, &json_line(header)).map_err(failed)?;
        } else if !resume {
            return Err(FileError::new(
                &path,
                "a sweep is already here; add --resume, or choose another --out",
            ));
        }
        let file = File::options().append(true).open(&path).map_err(failed)?;
        lock(&file, &path)?;
        let index = Index::read(&path)?;
        if index.header.plan != header.plan && index.header.ways != header.ways {
            return Err(FileError::new(
                &path,
                "cannot resume: that sweep had other versions, checks or flags",
            ));
        }
        let mut journal = Self { file, index };
        if resume {
            let copy = journal.carried_over(plan, header).map_err(failed)?;
            lock(copy.as_file(), &path)?;
            journal.file = copy.persist(&path).map_err(|error| failed(error.error))?;
            journal.index = Index::read(&path)?;
        }
        Ok(journal)
    }

    /// A journal beside this one, with those of its units that the shard still has, under their new numbers.
    fn carried_over(&self, plan: &Plan, header: &Header) -> io::Result<NamedTempFile> {
        let Index {
            path,
            units,
            unconfirmed,
            ..
        } = &self.index;
        let mut copy = tempfile::Builder::new()
            .permissions(self.file.metadata()?.permissions())
            .tempfile_in(path.parent().unwrap_or(Path::new(".")))?;
        copy.write_all(&json_line(header))?;
        let numbers: HashMap<_, _> = header
            .own_units()
            .map(|unit| (plan.id(unit), unit))
            .collect();
        for &offset in units.values().chain(unconfirmed.values().map(|it| &it.0)) {
            let mut finished: Finished<Box<RawValue>> = read_unit(path, offset)?;
            let unit = match &finished.id {
                Some(id) if self.index.header.plan != header.plan => numbers.get(id).copied(),
                _ => Some(finished.unit).filter(|&unit| unit < plan.unit_count()),
            };
            let Some(unit) = unit else { continue };
            finished
                .key
                .take_if(|_| finished.limits.are_raised_in(plan.settings(unit)));
            (finished.unit, finished.is_unconfirmed) = (unit, true);
            copy.write_all(&json_line(&Line::Unit(finished)))?;
        }
        Ok(copy)
    }

    /// The key of each unit that awaits confirmation.
    pub(super) fn earlier_keys(&self) -> BTreeMap<usize, Option<String>> {
        let units = self.index.unconfirmed.iter();
        units.map(|(&unit, (_, key))| (unit, key.clone())).collect()
    }

    pub fn path(&self) -> &Path {
        &self.index.path
    }

    /// The shard's units that are still to do.
    pub fn pending(&self) -> Vec<usize> {
        let own = self.index.header.own_units();
        own.filter(|unit| !self.index.units.contains_key(unit))
            .collect()
    }

    pub(super) fn append(&mut self, line: &Line) -> Result<(), FileError> {
        let bytes = json_line(line);
        let failed = |error| {
            FileError::new(
                &self.index.path,
                format!("{error}; --resume will go on from here"),
            )
        };
        self.file.write_all(&bytes).map_err(failed)?;
        self.index.note(line, bytes.len());
        Ok(())
    }
}

/// A file system without locks is let through.
fn lock(file: &File, path: &Path) -> Result<(), FileError> {
    match rustix::fs::flock(file, rustix::fs::FlockOperation::NonBlockingLockExclusive) {
        Err(rustix::io::Errno::WOULDBLOCK) => {
            Err(FileError::new(path, "another sweep is writing this shard"))
        }
        _ => Ok(()),
    }
}

fn json_line(value: &impl Serialize) -> Vec<u8> {
    let mut line = serde_json::to_vec(value).expect("records are plain data");
    line.push(b'\n');
    line
}
