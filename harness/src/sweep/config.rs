//! Reads the TOML file that describes a sweep.

use std::num::NonZeroU64;
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::baseline::{FileError, read_toml};
use crate::input::case::Versions;
use crate::verdict::{CheckName, Verdict};

const FORMAT: u32 = 1;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Config {
    format: u32,
    /// As for `--llc`.
    pub llc: Vec<String>,
    pub budget_seconds: Option<u64>,
    pub baseline: Option<PathBuf>,
    pub deny: Vec<Verdict>,
    pub allow: Vec<Verdict>,
    #[serde(rename = "suite")]
    pub suites: Vec<Suite>,
}

/// Files, or a generator, and the ways in which to compile them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Suite {
    /// `{major}` in a path stands for the major version of each llc.
    #[serde(skip_serializing)]
    pub paths: Vec<PathBuf>,
    pub generator: Option<Generator>,
    /// Which of the sweep's versions take part.
    pub llc: Versions,
    pub checks: Vec<CheckName>,
    pub allow_exec: bool,
    /// A fault of llc needs an entry in the baseline even where its case expects it.
    pub strict_baseline: bool,
    pub flags: Vec<String>,
    /// Every triple is tried with every CPU.
    pub triples: Vec<String>,
    pub cpus: Vec<String>,
}

/// `batches` units of `count` functions each, with the seeds from `seed` on.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Generator {
    pub name: String,
    #[serde(default)]
    pub seed: u64,
    pub count: NonZeroU64,
    pub batches: u32,
}

impl Config {
    /// Paths in the file count from its folder.
    pub fn read(path: &Path) -> Result<Self, FileError> {
        let mut config: Self = read_toml(path, FORMAT)?;
        if config
            .suites
            .iter()
            .any(|suite| suite.paths.is_empty() == suite.generator.is_none())
        {
            return Err(FileError::new(
                path,
                "each suite needs either `paths` or a `generator`",
            ));
        }
        let folder = path.parent().unwrap_or(Path::new(""));
        let paths = config.suites.iter_mut().flat_map(|suite| &mut suite.paths);
        paths
            .chain(&mut config.baseline)
            .for_each(|path| *path = joined(folder, path));
        Ok(config)
    }
}

/// `ci` and `../cases` give `cases`, since the result names the case in every report.
fn joined(folder: &Path, path: &Path) -> PathBuf {
    let mut joined = folder.to_owned();
    for component in path.components() {
        if component == Component::ParentDir && joined.file_name().is_some() && !joined.is_symlink()
        {
            joined.pop();
        } else {
            joined.push(component);
        }
    }
    joined
}
