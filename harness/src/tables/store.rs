//! The cache of dumped tables: `VERSION/BUILD/ARCH.zst`, where BUILD names one llc. An earlier
//! release wrote `VERSION/ARCH.zst`, which is still read.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use regdiff_reimpl::target::{Arch, Tables, TablesError};
use walkdir::WalkDir;

use crate::llc::{Llc, Version};
use crate::process;

pub(super) type Loaded = Result<Arc<Tables>, TablesError>;

fn folder_of(version: &Version) -> Option<PathBuf> {
    Some(root()?.join(version.release()))
}

fn root() -> Option<PathBuf> {
    Some(process::cache_folder()?.join("tables"))
}

fn entries(folder: Option<PathBuf>) -> Vec<PathBuf> {
    let entries = folder.into_iter().flat_map(fs::read_dir).flatten();
    let mut paths: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

fn file_in(folder: &Path, arch: Arch) -> PathBuf {
    folder.join(format!("{}.zst", arch.name()))
}

fn load(file: &Path) -> Option<Loaded> {
    Some(Tables::decode(&fs::read(file).ok()?).map(Arc::new))
}

/// From old to new.
pub fn dumped_versions() -> Vec<Version> {
    let version = |folder: PathBuf| folder.file_name()?.to_str()?.to_owned().try_into().ok();
    let mut versions: Vec<Version> = entries(root()).into_iter().filter_map(version).collect();
    versions.sort();
    versions
}

pub(super) fn file_for(llc: &Llc, arch: Arch) -> Option<PathBuf> {
    let folder = folder_of(&llc.version)?.join(&llc.build()?.binaries);
    Some(file_in(&folder, arch))
}

pub(super) fn of_build(llc: &Llc, arch: Arch) -> Option<Loaded> {
    load(&file_for(llc, arch)?)
}

/// Those that an earlier release dumped, from an unknown build of this version.
pub(super) fn of_version(version: &Version, arch: Arch) -> Option<Loaded> {
    load(&file_in(&folder_of(version)?, arch))
}

/// Those that were dumped last, from any build of the newest version with this major.
pub(super) fn of_major(major: u32, arch: Arch) -> Option<Loaded> {
    let version = dumped_versions()
        .into_iter()
        .rfind(|it| it.major() == major)?;
    let folder = folder_of(&version);
    let folders = entries(folder.clone()).into_iter().chain(folder);
    let files = folders.map(|folder| file_in(&folder, arch));
    load(&files.max_by_key(|file| file.metadata().and_then(|it| it.modified()).ok())?)
}

/// Changes whenever any tables are dumped.
pub fn stamp() -> String {
    let files = root()
        .into_iter()
        .flat_map(|root| WalkDir::new(root).sort_by_file_name());
    let dates = files
        .flatten()
        .filter_map(|file| file.metadata().ok()?.modified().ok());
    format!("{:?}", dates.collect::<Vec<_>>())
}
