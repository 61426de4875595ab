//! Hashes everything that a unit's records depend on, so that `--resume` can tell whether they still
//! hold.

use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::input::Source;
use crate::llc::{Input, Llc};
use crate::process::{Command, Limits, find_program};
use crate::run::Settings;
use crate::verdict::{CheckName, Fingerprint};

/// What the units that are judged in one way have in common. `None` if it cannot be read.
pub(super) fn of_way(programs: &[Option<Fingerprint>], settings: &Settings) -> Option<Fingerprint> {
    // A release may add checks, and judge by the old ones differently.
    let checks = (&settings.checks, settings.allow_exec, CheckName::all());
    let start = Fingerprint::default()
        .and(env!("CARGO_PKG_VERSION"))
        .and(format!("{checks:?}"))
        .and(settings.flags.to_string());
    programs.iter().try_fold(start, |key, program| {
        Some(key.and(program.as_ref()?.to_string()))
    })
}

/// A unit of a build is compiled for this, since only that shows a change in one of its headers.
pub(super) fn of_case(
    way: Fingerprint,
    source: &Source,
    llc: &Llc,
    settings: &Settings,
) -> Option<Fingerprint> {
    let (case, own) = settings.prepare(settings.open(source).ok()?, llc).ok()?;
    let way = if own.path == llc.path {
        way
    } else {
        way.and(of_llc(&own)?.to_string())
    };
    let configurations = case
        .configurations_for(Some(&own), !settings.no_run_lines, &settings.flags)
        .ok()?;
    let key = (configurations.iter()).fold(way, |key, own| key.and(own.to_string()));
    match case.input() {
        Input::File(path) => key.and_file(path).ok(),
        Input::Text(_, text) => Some(key.and(text)),
    }
}

/// The program's bytes, and the size and date of LLVM's shared libraries, where most of llc lives.
pub(super) fn of_llc(llc: &Llc) -> Option<Fingerprint> {
    let on_path = llc
        .path
        .to_str()
        .filter(|name| !name.contains('/'))
        .and_then(find_program);
    let program = on_path.as_ref().unwrap_or(&llc.path);
    let mut key = Fingerprint::default()
        .and(llc.version.as_str())
        .and_file(program)
        .ok()?;
    for library in libraries(program) {
        let file = library.metadata().ok()?;
        let age = file
            .modified()
            .ok()?
            .duration_since(std::time::UNIX_EPOCH)
            .ok()?;
        key = key
            .and(file.len().to_le_bytes())
            .and(age.as_nanos().to_le_bytes());
    }
    Some(key)
}

/// As `ldd` does it: under this variable the loader lists the libraries in place of running a program.
fn libraries(program: &Path) -> Vec<PathBuf> {
    let limits = Limits {
        time: Duration::from_secs(20),
        memory: None,
        output: 1 << 20,
    };
    let command = Command::new(program)
        .env("LD_TRACE_LOADED_OBJECTS", "1")
        .arg("--version");
    let listing = command
        .run(limits)
        .map(|run| run.text())
        .unwrap_or_default();
    let library = |line: &str| {
        let (name, place) = line.split_once(" => ")?;
        name.contains("LLVM")
            .then_some(place.rsplit_once(" (")?.0.into())
    };
    listing.lines().filter_map(library).collect()
}
