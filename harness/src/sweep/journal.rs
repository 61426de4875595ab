//! The journal: the file in which a shard stores its records. It has a header, then a line for each
//! finished unit of work. A line counts only once its line break is there, so an interrupted sweep
//! loses only the units that were under way.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use serde::{Deserialize, Serialize};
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
    /// Each of these must judge something. Format 1 does not say.
    #[serde(default)]
    pub llc: Option<Vec<Version>>,
}

impl Header {
    pub fn new(plan: &Plan, shard: Shard, baseline: Baseline, policy: Policy) -> Self {
        Self {
            format: FORMAT,
            plan: plan.fingerprint(),
            units: plan.unit_count(),
            shard,
            baseline: baseline.migrated(),
            policy,
            function: plan.function.clone(),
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
    Unit {
        unit: usize,
        /// Stands for all that the records depend on. Format 1 has none.
        #[serde(default)]
        key: Option<String>,
        #[serde(default, skip_serializing_if = "MetLimits::is_empty")]
        limits: MetLimits,
        records: R,
    },
    /// The budget ended the sweep here.
    OutOfTime,
}

/// Where the units of a journal are.
pub(super) struct Index {
    pub path: PathBuf,
    pub header: Header,
    /// Each finished unit with the offset of its line.
    pub units: Vec<(usize, u64)>,
    /// The key of each of `units`, and the limits that it met.
    keys: Vec<(Option<String>, MetLimits)>,
    pub out_of_time: bool,
    /// Without a last line that was cut off.
    length: u64,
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
            units: Vec::new(),
            keys: Vec::new(),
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
        if let Line::Unit {
            unit, key, limits, ..
        } = line
        {
            self.keys.push((key.clone(), *limits));
            self.units.push((*unit, self.length));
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
    pub fn open(folder: &Path, header: &Header, resume: bool) -> Result<Self, FileError> {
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
        if index.header.plan != header.plan {
            return Err(FileError::new(
                &path,
                "cannot resume: that sweep had other cases, versions or flags",
            ));
        }
        file.set_len(index.length).map_err(failed)?;
        Ok(Self { file, index })
    }

    /// Forgets each unit that cannot be shown to be current, and takes on this run's header. Returns
    /// how many units that was.
    pub fn drop_outdated(&mut self, plan: &Plan, header: &Header) -> Result<usize, FileError> {
        let units = self.index.units.iter().zip(&self.index.keys);
        let current: Vec<u64> = units
            .filter(|&(&(unit, _), (key, limits))| {
                key.is_some()
                    && unit < plan.unit_count()
                    && !limits.are_raised_in(plan.settings(unit))
                    && *key == plan.key(unit)
            })
            .map(|(&(_, offset), _)| offset)
            .collect();
        let outdated = self.index.units.len() - current.len();
        if outdated > 0 || self.index.header != *header {
            let path = self.index.path.clone();
            let failed = |error| FileError::new(&path, error);
            let copy = self.copy(header, &current).map_err(failed)?;
            lock(copy.as_file(), &path)?;
            self.file = copy.persist(&path).map_err(|error| failed(error.error))?;
            self.index = Index::read(&path)?;
        }
        Ok(outdated)
    }

    /// A journal beside this one, with the lines at `offsets`.
    fn copy(&self, header: &Header, offsets: &[u64]) -> io::Result<NamedTempFile> {
        let path = &self.index.path;
        let mut copy = tempfile::Builder::new()
            .permissions(self.file.metadata()?.permissions())
            .tempfile_in(path.parent().unwrap_or(Path::new(".")))?;
        copy.write_all(&json_line(header))?;
        let mut reader = BufReader::new(File::open(path)?);
        for &offset in offsets {
            let mut line = Vec::new();
            reader.seek(SeekFrom::Start(offset))?;
            reader.read_until(b'\n', &mut line)?;
            copy.write_all(&line)?;
        }
        Ok(copy)
    }

    pub fn path(&self) -> &Path {
        &self.index.path
    }

    /// The shard's units that are still to do.
    pub fn pending(&self) -> Vec<usize> {
        let mut done: Vec<_> = self.index.units.iter().map(|&(unit, _)| unit).collect();
        done.sort_unstable();
        self.index
            .header
            .own_units()
            .filter(|unit| done.binary_search(unit).is_err())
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
