//! What regdiff does when cargo starts it in place of rustc.

use std::ffi::OsString;
use std::{env, fs, io};

use super::dump;
use super::rustc::Invocation;
use crate::process;

/// The variable that tells regdiff so.
pub(super) const SWITCH: &str = "REGDIFF_WRAPS_RUSTC";

/// What a build is for. Its name is the value of that variable.
#[derive(Clone, Copy)]
pub(super) enum Purpose {
    Code,
    Lines,
}

impl Purpose {
    pub fn name(self) -> &'static str {
        match self {
            Self::Code => "code",
            Self::Lines => "lines",
        }
    }
}

/// Returns `None` at once unless regdiff was started as the wrapper. Otherwise the process becomes
/// rustc, and only a failure returns.
pub fn stand_in_for_rustc() -> Option<io::Error> {
    let wants_lines = env::var_os(SWITCH)? == Purpose::Lines.name();
    let mut words: Vec<OsString> = env::args_os().skip(1).collect();
    let prepared =
        Invocation::of(&words).and_then(|it| it.map(|it| prepare(&it, wants_lines)).transpose());
    match prepared {
        Ok(added) => words.extend(added.into_iter().flatten().map(OsString::from)),
        Err(error) => return Some(error),
    }
    let (program, arguments) = words.split_first()?;
    Some(process::replace_with(program, arguments))
}

/// Removes what an earlier compilation of the crate has left, and returns the flags to add.
fn prepare(command: &Invocation, wants_lines: bool) -> io::Result<Vec<String>> {
    for path in command.files()? {
        if path.to_string_lossy().contains(".rcgu.") {
            fs::remove_file(path)?;
        }
    }
    command.save()?;
    if command.is_for_the_build() {
        return Ok(Vec::new());
    }
    let mut added = vec!["-Csave-temps".to_owned()];
    // rustc saves no bitcode for a codegen unit that it reuses, so it starts with an empty cache.
    if command.option("incremental").is_some() {
        let cache = command.cleared_folder("incremental")?;
        added.push(format!("-Cincremental={}", cache.display()));
    }
    added.extend(wants_lines.then(|| "-Cdebuginfo=line-tables-only".to_owned()));
    added.extend(dump::request(command)?);
    Ok(added)
}
