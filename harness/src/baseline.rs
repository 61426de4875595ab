//! The file of known findings. Only findings that it does not list fail a run.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::case::Versions;
use crate::process::replace_file;
use crate::verdict::Record;

const FORMAT: u32 = 1;

/// A stored file that cannot be read or written.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct FileError {
    path: PathBuf,
    cause: String,
}

impl FileError {
    pub fn new(path: &Path, cause: impl ToString) -> Self {
        Self {
            path: path.to_owned(),
            cause: cause.to_string(),
        }
    }

    pub fn check_format(path: &Path, found: u32, newest: u32) -> Result<(), Self> {
        if found > newest {
            return Err(Self::new(
                path,
                format!("the file has format {found}, and this regdiff reads up to {newest}"),
            ));
        }
        Ok(())
    }
}

/// Only the `format` key of a stored file, which says whether the rest can be read.
#[derive(Deserialize)]
pub struct Format {
    #[serde(default)]
    pub format: u32,
}

/// Reads a TOML file whose `format` is no newer than `newest`.
pub fn read_toml<T: serde::de::DeserializeOwned>(path: &Path, newest: u32) -> Result<T, FileError> {
    let text = fs::read_to_string(path).map_err(|error| FileError::new(path, error))?;
    let Format { format } = toml::from_str(&text).map_err(|error| FileError::new(path, error))?;
    FileError::check_format(path, format, newest)?;
    toml::from_str(&text).map_err(|error| FileError::new(path, error))
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Baseline {
    #[serde(default)]
    format: u32,
    #[serde(default, rename = "finding")]
    pub entries: Vec<Entry>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    pub signature: String,
    #[serde(default)]
    pub llc: Versions,
    /// A case that shows the finding, by which a run can tell that it was fixed.
    pub case: Option<String>,
    pub link: Option<String>,
    pub note: Option<String>,
}

impl Baseline {
    pub fn read(path: &Path) -> Result<Self, FileError> {
        read_toml(path, FORMAT)
    }

    /// Empty without a path.
    pub fn read_optional(path: Option<&Path>) -> Result<Self, FileError> {
        path.map_or_else(|| Ok(Self::default()), Self::read)
    }

    pub fn write(mut self, path: &Path) -> Result<(), FileError> {
        self.format = FORMAT;
        self.entries.sort_by(|a, b| a.signature.cmp(&b.signature));
        let text = toml::to_string(&self).map_err(|error| FileError::new(path, error))?;
        replace_file(path, text.as_bytes()).map_err(|error| FileError::new(path, error))
    }

    pub fn entry(&self, signature: &str) -> Option<&Entry> {
        self.entries
            .iter()
            .find(|entry| entry.signature == signature)
    }

    /// Sets `known` on each record.
    pub fn mark(&self, records: &mut [Record]) {
        for record in records {
            let lists = |entry: &Entry| {
                record.signature.as_ref() == Some(&entry.signature)
                    && entry.llc.contains(record.origin.llc.major())
            };
            record.known = self.entries.iter().any(lists);
        }
    }

    /// Records on which majors a finding is present and on which it is absent. An entry that is
    /// present on none is dropped, and one that was there keeps its link and its note.
    pub fn update(&mut self, signature: &str, case: Option<&str>, evidence: &[(u32, bool)]) {
        let index = self
            .entries
            .iter()
            .position(|entry| entry.signature == signature);
        let mut entry = index.map_or_else(
            || Entry {
                signature: signature.to_owned(),
                llc: Versions::of([]),
                ..Entry::default()
            },
            |index| self.entries.remove(index),
        );
        entry.llc = entry.llc.revised(evidence);
        entry.case = entry.case.or(case.map(str::to_owned));
        if !entry.llc.is_empty() {
            self.entries.push(entry);
        }
    }
}
