//! Reads and writes a baseline: the file of known findings, which do not fail a run.

mod rewrite;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::input::case::Versions;
use crate::input::demangle;
use crate::verdict::{BROKEN_PROMISE, CheckName, Origin, Record, Signature, Verdict};

const FORMAT: u32 = 3;
/// Stands in place of a function for a record about a whole file.
const WHOLE_FILE: &str = "(the file)";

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
    pub signature: Signature,
    #[serde(default)]
    pub llc: Versions,
    /// A case that shows the finding.
    pub case: Option<String>,
    pub link: Option<String>,
    pub note: Option<String>,
    /// In a build too, it accepts the cause in any function.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub everywhere: bool,
    /// The entry is from before format 3, and does so until an update sees it in a build.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub inherited: bool,
    /// The entry is from format 1, and covers a finding whatever its further conditions are.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub broad: bool,
    /// The functions that were reviewed, by their case.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub functions: BTreeMap<String, BTreeSet<String>>,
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

    /// A test stands for its cause, but a build's other functions have not been reviewed. Nor does
    /// one proof that failed say anything of another.
    fn accepts(&self, record: &Record) -> bool {
        let is_listed = |(case, functions): (&String, &BTreeSet<String>)| {
            let symbol = record.outcome.function.as_deref().unwrap_or(WHOLE_FILE);
            is_same_file(case, file_of(record))
                && (functions.contains(symbol) || functions.contains(&*demangle(symbol)))
        };
        let by_signature =
            !record.is_gap() && (!record.in_build || self.everywhere || self.inherited);
        self.covers(&record.origin) && (by_signature || self.functions.iter().any(is_listed))
    }

    /// How `functions` would list the place of this record, if it has to. A Rust symbol ends in a
    /// hash that changes from build to build, and its demangled name does not.
    pub fn place_of(record: &Record) -> Option<(String, String)> {
        let function = record.outcome.function.as_deref().unwrap_or(WHOLE_FILE);
        (record.in_build || record.is_gap())
            .then(|| (file_of(record).to_owned(), demangle(function).into_owned()))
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
        let signature = &self.signature;
        let Some((first, bank)) = signature.details().split_first() else {
            return false;
        };
        let is_of_saves = matches!(
            signature.check(),
            Some(CheckName::Preserved | CheckName::Exec)
        ) && signature.rule() == "callee-saved";
        let is_usual = signature.verdict() == Some(Verdict::Unsound)
            && matches!(&**first, "ccc" | "ipra-write" | BROKEN_PROMISE);
        // The last part may be the name of a bank of registers, which no condition is as short as.
        let is_vague = (is_of_saves || is_usual) && bank.iter().all(|bank| bank.len() <= 3);
        self.broad && is_vague
    }
}

/// rustc moves functions between codegen units as a crate changes, so those go by their project.
fn file_of(record: &Record) -> &str {
    const MANIFEST: &str = "Cargo.toml";
    let case = &record.origin.case;
    let end = case
        .find(&format!("{MANIFEST}("))
        .filter(|_| record.outcome.function.is_some());
    end.map_or(case, |end| &case[..end + MANIFEST.len()])
}

/// A run from another folder names the same file by its whole path.
fn is_same_file(one: &str, other: &str) -> bool {
    let ends_with =
        |long: &str, short: &str| long.starts_with('/') && Path::new(long).ends_with(short);
    one == other || ends_with(one, other) || ends_with(other, one)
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
            entry.inherited |= self.format < 3 && !entry.everywhere && entry.functions.is_empty();
        }
        Self {
            format: FORMAT,
            ..self
        }
    }

    pub fn entry(&self, signature: &Signature) -> Option<&Entry> {
        self.position(signature).map(|index| &self.entries[index])
    }

    fn position(&self, signature: &Signature) -> Option<usize> {
        let (root, entries) = (signature.root_cause(), || self.entries.iter());
        let exact = entries().position(|entry| entry.signature == *signature);
        exact.or_else(|| entries().position(|entry| entry.signature.root_cause() == root))
    }

    /// The entries that list this finding, on whichever versions. Broad ones come last.
    pub fn listing(&self, record: &Record) -> Vec<&Entry> {
        let Some(signature) = &record.signature else {
            return Vec::new();
        };
        let (root, broad) = (
            signature.root_cause(),
            record.broad_signature().root_cause(),
        );
        let mut entries: Vec<_> = (self.entries.iter())
            .filter(|entry| {
                let own = entry.signature.root_cause();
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
            record.known =
                record.in_base && !record.expected || listing.iter().any(|it| it.accepts(record));
        }
    }

    /// Records on which majors a finding is present and on which it is absent. An entry that is
    /// present on none is dropped, and one that was there keeps its link and its note.
    pub fn update(&mut self, signature: &Signature, case: Option<&str>, evidence: &[(u32, bool)]) {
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
    pub fn entry_mut(&mut self, signature: &Signature) -> &mut Entry {
        let index = self.position(signature).unwrap_or_else(|| {
            self.entries.push(Entry {
                signature: signature.clone(),
                llc: Versions::of([]),
                ..Entry::default()
            });
            self.entries.len() - 1
        });
        &mut self.entries[index]
    }
}
