//! Chooses the target tables for an LLVM: those that the user dumped, else the embedded ones.

mod dump;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::{env, fs};

use regdiff_reimpl::dialect::{Dialect, UnknownQuirk};
use regdiff_reimpl::target::{
    Arch, Tables, TablesError, Target, Triple, UnknownTriple, embedded_majors,
};

use crate::llc::{Flags, Version};
pub use dump::{DumpError, dump};

#[derive(Debug, thiserror::Error)]
pub enum TargetError {
    #[error(transparent)]
    Triple(#[from] UnknownTriple),
    #[error(transparent)]
    Tables(#[from] TablesError),
    #[error(transparent)]
    Quirk(#[from] UnknownQuirk),
}

/// The LLVM that tables are wanted for.
#[derive(Clone, Copy, Debug)]
pub enum Llvm<'a> {
    /// That of an llc.
    Exactly(&'a Version),
    Major(u32),
}

pub fn target(
    llvm: Llvm,
    triple: &str,
    flags: &Flags,
    quirks: &[String],
) -> Result<Target, TargetError> {
    let triple = Triple::parse(triple)?;
    let (major, tables) = match llvm {
        Llvm::Exactly(version) => (version.major(), for_version(version, triple.arch)?),
        Llvm::Major(major) => (major, for_major(major, triple.arch)?),
    };
    let dialect = quirks
        .iter()
        .try_fold(Dialect::of(major), |dialect, quirk| {
            dialect.with_quirk(quirk)
        })?;
    let options = flags
        .iter()
        .map(|(name, value)| (name, value.unwrap_or_default()))
        .collect();
    Ok(Target {
        triple,
        dialect,
        tables,
        options,
    })
}

/// An llc that is newer than all embedded tables gets the newest, which serve until it prints a
/// name that they lack.
pub fn for_version(version: &Version, arch: Arch) -> Result<Arc<Tables>, TablesError> {
    let newest = embedded_majors().last().copied().unwrap_or_default();
    cached(version, arch).unwrap_or_else(|| Tables::embedded(version.major().min(newest), arch))
}

fn for_major(major: u32, arch: Arch) -> Result<Arc<Tables>, TablesError> {
    Tables::embedded(major, arch).or_else(|missing| {
        let dumped = cached_versions()
            .into_iter()
            .rfind(|version| version.major() == major);
        dumped
            .and_then(|version| cached(&version, arch))
            .unwrap_or(Err(missing))
    })
}

/// Where dumped tables are kept, in a folder per version.
pub fn cache_folder() -> Option<PathBuf> {
    let base = env::var_os("XDG_CACHE_HOME")
        .filter(|path| !path.is_empty())
        .map(PathBuf::from);
    Some(
        base.or_else(|| Some(env::home_dir()?.join(".cache")))?
            .join("regdiff/tables"),
    )
}

/// From old to new.
pub fn cached_versions() -> Vec<Version> {
    let entries = cache_folder()
        .into_iter()
        .flat_map(fs::read_dir)
        .flatten()
        .flatten();
    let mut versions: Vec<Version> = entries
        .filter_map(|entry| entry.file_name().into_string().ok()?.try_into().ok())
        .collect();
    versions.sort();
    versions
}

fn cache_file(version: &Version, arch: Arch) -> Option<PathBuf> {
    Some(
        cache_folder()?
            .join(version.release())
            .join(format!("{}.zst", arch.name())),
    )
}

fn cached(version: &Version, arch: Arch) -> Option<Result<Arc<Tables>, TablesError>> {
    type Decoded = Option<Result<Arc<Tables>, TablesError>>;
    static DECODED: Mutex<BTreeMap<PathBuf, Decoded>> = Mutex::new(BTreeMap::new());
    let mut decoded = DECODED.lock().unwrap_or_else(PoisonError::into_inner);
    let decode = |file: &PathBuf| Some(Tables::decode(&fs::read(file).ok()?).map(Arc::new));
    decoded
        .entry(cache_file(version, arch)?)
        .or_insert_with_key(decode)
        .clone()
}
