//! Tells builds of llc apart by the bytes of the program and of LLVM's libraries. A patch changes
//! those, and leaves the version as it was.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::Llc;
use crate::process::{self, digest, short_name};

/// Two names for one build. Neither depends on where or when it was installed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Build {
    /// That of the program which was named. It may be a script that adds something to llc.
    pub whole: String,
    /// That of the machine code alone, which is the same through any script.
    pub binaries: String,
}

impl Llc {
    /// `None` if one of its files cannot be read.
    pub fn build(&self) -> Option<&Build> {
        let identify = || {
            let program = self.real_path()?;
            let mut binaries = BTreeSet::clone(&self.loaded);
            if is_binary(&program).ok()? {
                binaries.insert(program.clone());
            }
            let digests = binaries.iter().map(|file| digest(file).ok());
            let mut digests = digests.collect::<Option<Vec<_>>>()?;
            digests.sort_unstable();
            let script = (!binaries.contains(&program)).then(|| digest(&program));
            let script = script.transpose().ok()?.unwrap_or_default();
            Some(Build {
                whole: short_name(&(digests.concat() + &script)),
                binaries: short_name(&digests.concat()),
            })
        };
        self.build.get_or_init(identify).as_ref()
    }

    /// Changes with all that is known to change what it prints: its build and, if it is a script,
    /// the variables that the script names.
    pub fn stamp(&self) -> Option<String> {
        let (build, program) = (self.build()?, self.real_path()?);
        let script = match is_binary(&program).ok()? {
            true => String::new(),
            false => process::into_text(fs::read(program).ok()?),
        };
        let names = script.split('$').skip(1).filter_map(|rest| {
            let mut words = rest
                .trim_start_matches('{')
                .split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
            words.next().filter(|name| !name.is_empty())
        });
        let values: Vec<_> = names.map(std::env::var_os).collect();
        Some(short_name(&format!("{} {values:?}", build.whole)))
    }
}

/// LLVM's programs and libraries among those that the loader logs under `LD_DEBUG=libs`. It does so
/// for the programs that a script starts too.
pub(super) fn loaded_in(log: &str) -> BTreeSet<PathBuf> {
    let file = |line: &str| {
        let (_, file) =
            (line.split_once("\tcalling init: ")).or(line.split_once("\tinitialize program: "))?;
        let name = Path::new(file).file_name()?.to_str()?;
        let is_llvm = name.contains("LLVM") || name.contains("llc");
        let file = process::locate(Path::new(file), Path::new(".")).filter(|_| is_llvm)?;
        file.canonicalize().ok()
    };
    log.lines().filter_map(file).collect()
}

fn is_binary(file: &Path) -> io::Result<bool> {
    let mut start = [0; 2];
    File::open(file)?.read_exact(&mut start)?;
    Ok(start != *b"#!")
}
