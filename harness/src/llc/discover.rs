//! Turns what the user calls an llc (a path, a major version, `all` or nothing) into programs.

use std::collections::{BTreeMap, HashSet};
use std::env;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use regdiff_reimpl::dialect::Dialect;

use super::{Llc, Version};
use crate::process::{self, Command, Limits};

/// Those of `llc --version`.
pub(super) const LIMITS: Limits = Limits {
    time: Duration::from_secs(20),
    memory: None,
    output: 4 << 20,
};

#[derive(Debug, thiserror::Error)]
pub enum DiscoveryError {
    #[error(
        "no llc found: install LLVM (on Debian, `apt install llvm`), or name one with --llc or $LLC"
    )]
    NoneInstalled,
    #[error("no llc {0} found: put `llc-{0}` on PATH, or give its path")]
    NoSuchMajor(u32),
    #[error("cannot run `{}`: {error}", path.display())]
    CannotRun {
        path: PathBuf,
        error: std::io::Error,
    },
    #[error("`{}` is not an llc: its --version does not name an LLVM version", .0.display())]
    NotLlc(PathBuf),
}

/// The programs that `names` stand for, oldest first. No name means the default llc.
pub fn select(names: &[String]) -> Result<Vec<Llc>, DiscoveryError> {
    let mut found = Vec::new();
    if names.is_empty() {
        found = default()?;
    }
    for name in names {
        found.extend(named(name)?);
    }
    let mut seen = HashSet::new();
    found.retain(|llc| seen.insert(llc.real_path()));
    found.sort_by(|a, b| a.version.cmp(&b.version));
    // Builds of one release, such as those before and after a patch, keep the order of the names.
    for builds in found.chunk_by_mut(|a, b| a.version == b.version) {
        for (number, llc) in (1..).zip(builds).skip(1) {
            llc.version = llc.version.numbered(number);
        }
    }
    Ok(found)
}

/// The llc of the LLVM that made an input: the one in the compiler's `folder`, else that on PATH.
pub fn of_producer(major: u32, folder: Option<&Path>) -> Option<Llc> {
    type Found = BTreeMap<(u32, Option<PathBuf>), Option<Llc>>;
    // Every unit of a build asks.
    static FOUND: Mutex<Found> = Mutex::new(BTreeMap::new());
    let find = || {
        let beside = folder.and_then(|folder| at(&folder.join("llc")));
        beside.or_else(|| named(&major.to_string()).ok()?.pop())
    };
    let mut found = FOUND.lock().unwrap_or_else(PoisonError::into_inner);
    found
        .entry((major, folder.map(Path::to_owned)))
        .or_insert_with(find)
        .clone()
}

/// The llc that a path stands for today.
pub fn at(path: &Path) -> Option<Llc> {
    // Every unit of a build asks.
    static FOUND: Mutex<BTreeMap<PathBuf, Option<Llc>>> = Mutex::new(BTreeMap::new());
    let mut found = FOUND.lock().unwrap_or_else(PoisonError::into_inner);
    found
        .entry(path.to_owned())
        .or_insert_with(|| probe(path).ok())
        .clone()
}

/// Every working `llc` and `llc-N` on PATH, one per version, oldest first.
pub fn installed() -> Vec<Llc> {
    let names = process::numbered_tools("llc")
        .into_iter()
        .map(|major| format!("llc-{major}"));
    let mut found: Vec<_> = names
        .chain(["llc".to_owned()])
        .filter_map(|name| probe(name).ok())
        .collect();
    found.sort_by(|a, b| a.version.cmp(&b.version));
    found.dedup_by(|a, b| a.version == b.version);
    found
}

fn default() -> Result<Vec<Llc>, DiscoveryError> {
    let name = env::var("LLC")
        .ok()
        .filter(|name| !name.is_empty())
        .or_else(|| process::find_program("llc").map(|_| "llc".to_owned()))
        .or_else(|| process::numbered_tools("llc").last().map(u32::to_string));
    named(&name.ok_or(DiscoveryError::NoneInstalled)?)
}

fn named(name: &str) -> Result<Vec<Llc>, DiscoveryError> {
    if name == "all" {
        return Some(installed())
            .filter(|all| !all.is_empty())
            .ok_or(DiscoveryError::NoneInstalled);
    }
    let llc = match name.parse() {
        Ok(major) if process::numbered_tools("llc").contains(&major) => {
            probe(format!("llc-{major}"))?
        }
        Ok(major) => probe("llc")
            .ok()
            .filter(|llc| llc.version.major() == major)
            .ok_or(DiscoveryError::NoSuchMajor(major))?,
        Err(_) => probe(name)?,
    };
    Ok(vec![llc])
}

fn probe(path: impl Into<PathBuf>) -> Result<Llc, DiscoveryError> {
    let path = path.into();
    let command = Command::new(&path).env("LD_DEBUG", "libs").arg("--version");
    let (banner, loaded) = match command.run(LIMITS) {
        Ok(finished) => (finished.text(), super::build::loaded_in(&finished.stderr)),
        Err(error) => return Err(DiscoveryError::CannotRun { path, error }),
    };
    let word_after = |label| {
        Some(
            banner
                .split_once(label)?
                .1
                .split_whitespace()
                .next()?
                .to_owned(),
        )
    };
    let Some(Ok(version)) = word_after("LLVM version ").map(Version::try_from) else {
        return Err(DiscoveryError::NotLlc(path));
    };
    Ok(Llc {
        path,
        default_triple: word_after("Default target:").unwrap_or_default(),
        dialect: Dialect::of(version.major()),
        unknown_features: Default::default(),
        known_flags: Default::default(),
        pipelines: Default::default(),
        spellings: Default::default(),
        loaded: Arc::new(loaded),
        build: Default::default(),
        banner: banner.as_str().into(),
        version,
    })
}
