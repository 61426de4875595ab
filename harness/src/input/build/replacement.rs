//! `--clang`: a clang that compiles a build in place of the build's own compiler.

use std::path::{Path, PathBuf};

use regdiff_reimpl::target::Triple;

use crate::llc::{self, Llc};
use crate::process::{self, Command, Limits, into_text};

/// A clang with the llc that belongs to it.
#[derive(Clone, Debug)]
pub struct Clang {
    pub path: PathBuf,
    pub llc: Llc,
}

impl Clang {
    /// The clangs that `names` stand for, oldest first. A name is a path, a major version or `all`.
    pub fn select(names: &[String]) -> Result<Vec<Self>, String> {
        let majors = |name: &String| match name.as_str() {
            "all" => process::numbered_tools("clang")
                .iter()
                .map(u32::to_string)
                .collect(),
            _ => vec![name.clone()],
        };
        let mut found: Vec<Self> = Vec::new();
        for name in names.iter().flat_map(majors) {
            let clang = Self::named(&name)?;
            match found
                .iter()
                .find(|it| it.llc.real_path() == clang.llc.real_path())
            {
                None => found.push(clang),
                Some(other) if other.path.canonicalize().ok() == clang.path.canonicalize().ok() => {
                }
                Some(other) => {
                    return Err(format!(
                        "`{}` and `{name}` have the same llc, by which a report would tell them apart",
                        other.path.display()
                    ));
                }
            }
        }
        if found.is_empty() {
            return Err("there is no clang-N on PATH".to_owned());
        }
        // This numbers the builds of one release.
        let paths: Vec<_> = found
            .iter()
            .map(|it| it.llc.path.display().to_string())
            .collect();
        let llcs = llc::select(&paths).map_err(|error| error.to_string())?;
        let with_clang = |llc: Llc| {
            let path = found
                .iter()
                .find(|it| it.llc.path == llc.path)?
                .path
                .clone();
            Some(Self { path, llc })
        };
        Ok(llcs.into_iter().filter_map(with_clang).collect())
    }

    fn named(name: &str) -> Result<Self, String> {
        let path = match name.parse::<u32>() {
            Ok(major) => (process::find_program(&format!("clang-{major}")))
                .or_else(|| process::find_program("clang").filter(|it| major_of(it) == Some(major)))
                .ok_or_else(|| {
                    format!("no clang {major} found: put `clang-{major}` on PATH, or give its path")
                })?,
            Err(_) => process::locate(name.as_ref(), Path::new("."))
                .and_then(|path| std::path::absolute(path).ok())
                .ok_or_else(|| format!("cannot find `{name}`"))?,
        };
        let major = major_of(&path)
            .ok_or_else(|| format!("`{name}` is not a clang: its --version does not name one"))?;
        let real = path.canonicalize().ok();
        let beside = llc::of_producer(major, real.as_deref().and_then(Path::parent));
        let llc = (beside.filter(|llc| llc.version.major() == major))
            .or_else(|| llc::of_producer(major, None))
            .ok_or_else(|| format!("clang {major} needs llc {major}: install it (on Debian, `apt install llvm-{major}`)"))?;
        Ok(Self { path, llc })
    }
}

fn major_of(clang: &Path) -> Option<u32> {
    let limits = Limits {
        memory: None,
        ..Limits::default()
    };
    let banner = Command::new(clang).arg("--version").output(limits).ok()?;
    super::clang_major(&into_text(banner))
}

/// The flags that stand for what a compiler reads from its own name, as in `aarch64-linux-gnu-g++-12`.
pub(super) fn flags_implied_by(stem: &str) -> Vec<String> {
    let is_driver = |part: &&str| {
        part.starts_with("clang") || ["cc", "++", "cxx"].iter().any(|end| part.ends_with(end))
    };
    let prefix: Vec<_> = stem
        .split('-')
        .take_while(|part| !is_driver(part))
        .collect();
    let target = prefix.join("-");
    let is_target = prefix.len() > 1 || Triple::parse(&target).is_ok();
    let mode = match stem {
        _ if stem.ends_with("clang-cl") => "cl",
        _ if stem.contains("++") || stem.ends_with("cxx") || stem.ends_with("icpx") => "g++",
        _ => "gcc",
    };
    let target = is_target.then(|| format!("--target={target}"));
    [format!("--driver-mode={mode}")]
        .into_iter()
        .chain(target)
        .collect()
}
