//! Reads and writes a baseline: the file of known findings, which do not fail a run.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::input::case::Versions;
use crate::process::replace_file;
use crate::verdict::{BROKEN_PROMISE, Origin, Record, root_cause};

const FORMAT: u32 = 3;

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
    /// A case that shows the finding.
    pub case: Option<String>,
    pub link: Option<String>,
    pub note: Option<String>,
    /// The entry is from format 1, and covers a finding whatever its further conditions are.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub broad: bool,
    /// Compilations that showed the finding, each with the versions on which it did.
    #[serde(
        default,
        rename = "seen-in",
        skip_serializing_if = "BTreeMap::is_empty"
    )]
    pub seen_in: BTreeMap<String, Versions>,
    /// Builds of llc, each with its major. On a major that has any, the entry covers no other build.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub builds: BTreeMap<String, u32>,
}

impl Entry {
    /// Whether it speaks for the llc of this compilation.
    pub fn covers(&self, origin: &Origin) -> bool {
        let major = origin.llc.major();
        let is_listed = (origin.build.as_ref()).is_some_and(|it| self.builds.contains_key(it));
        self.llc.contains(major) && (is_listed || !self.names_builds_of(major))
    }

    pub fn names_builds_of(&self, major: u32) -> bool {
        self.builds.values().any(|&own| own == major)
    }

    /// The compilations that must be clean on this major for the finding to count as fixed there.
    pub fn witnesses(&self, major: u32) -> Vec<&str> {
        let has_own = self.seen_in.values().any(|llc| llc.contains(major));
        let fitting = self
            .seen_in
            .iter()
            .filter(|(_, llc)| !has_own || llc.contains(major));
        fitting
            .map(|(compilation, _)| compilation.as_str())
            .collect()
    }

    /// Whether the signature alone shows that this entry covers faults of many causes.
    pub fn names_no_cause(&self) -> bool {
        let parts: Vec<_> = self.signature.split('/').collect();
        // The last part may be the name of a bank of registers, which no condition is as short as.
        let is_vague = match parts[..] {
            ["preserved" | "exec", _, "callee-saved", _, _, ref bank @ ..]
            | [
                _,
                "unsound",
                _,
                _,
                "ccc" | "ipra-write" | BROKEN_PROMISE,
                ref bank @ ..,
            ] => bank.iter().all(|bank| bank.len() <= 3),
            _ => false,
        };
        self.broad && is_vague
    }
}

impl Baseline {
    pub fn read(path: &Path) -> Result<Self, FileError> {
        read_toml(path, FORMAT).map(Self::migrated)
    }

    /// Empty without a path.
    pub fn read_optional(path: Option<&Path>) -> Result<Self, FileError> {
        path.map_or_else(|| Ok(Self::default()), Self::read)
    }

    /// In today's format, and covering what it always did.
    #[must_use]
    pub fn migrated(mut self) -> Self {
        for entry in &mut self.entries {
            entry.broad |= self.format < 2;
        }
        Self {
            format: FORMAT,
            ..self
        }
    }

    pub fn write(mut self, path: &Path) -> Result<(), FileError> {
        self.format = FORMAT;
        self.entries.sort_by(|a, b| a.signature.cmp(&b.signature));
        let text = toml::to_string(&self).map_err(|error| FileError::new(path, error))?;
        replace_file(path, text.as_bytes()).map_err(|error| FileError::new(path, error))
    }

    pub fn entry(&self, signature: &str) -> Option<&Entry> {
        self.position(signature).map(|index| &self.entries[index])
    }

    fn position(&self, signature: &str) -> Option<usize> {
        let (root, entries) = (root_cause(signature), || self.entries.iter());
        let exact = entries().position(|entry| entry.signature == signature);
        exact.or_else(|| entries().position(|entry| root_cause(&entry.signature) == root))
    }

    /// The entries that list this finding, on whichever versions. Broad ones come last.
    pub fn listing(&self, record: &Record) -> Vec<&Entry> {
        let Some(signature) = &record.signature else {
            return Vec::new();
        };
        let (root, broad) = (root_cause(signature), root_cause(&record.broad_signature()));
        let mut entries: Vec<_> = (self.entries.iter())
            .filter(|entry| {
                let own = root_cause(&entry.signature);
                own == root || entry.broad && own == broad
            })
            .collect();
        entries.sort_by_key(|entry| (entry.broad, entry.signature != *signature));
        entries
    }

    /// Sets `known` on each record.
    pub fn mark(&self, records: &mut [Record]) {
        for record in records {
            let listing = self.listing(record);
            record.known = record.in_base && !record.expected
                || listing.iter().any(|it| it.covers(&record.origin));
        }
    }

    /// Records on which majors a finding is present and on which it is absent. An entry that is
    /// present on none is dropped, and one that was there keeps its link and its note.
    pub fn update(&mut self, signature: &str, case: Option<&str>, evidence: &[(u32, bool)]) {
        let entry = self.entry_mut(signature);
        entry.llc = entry.llc.revised(evidence);
        entry.case = entry.case.take().or(case.map(str::to_owned));
        let absent: Vec<_> = evidence
            .iter()
            .copied()
            .filter(|(_, present)| !present)
            .collect();
        entry.seen_in.retain(|_, llc| {
            *llc = llc.revised(&absent);
            !llc.is_empty()
        });
        self.entries.retain(|entry| !entry.llc.is_empty());
    }

    /// The entry for this finding, which lists no version if it is new.
    pub fn entry_mut(&mut self, signature: &str) -> &mut Entry {
        let index = self.position(signature).unwrap_or_else(|| {
            self.entries.push(Entry {
                signature: signature.to_owned(),
                llc: Versions::of([]),
                ..Entry::default()
            });
            self.entries.len() - 1
        });
        &mut self.entries[index]
    }
}
