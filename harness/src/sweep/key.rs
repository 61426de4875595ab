//! Hashes everything that a unit's records depend on, so that `--resume` can tell whether they still
//! hold.

use crate::input::Source;
use crate::llc::{Input, Llc};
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
    let start = match &settings.base {
        Some(base) => start.and(of_llc(base)?.to_string()),
        None => start,
    };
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
    match &settings.discovery.clangs[..] {
        [] => of_compilation(way, source, llc, settings),
        clangs => clangs.iter().try_fold(way, |key, clang| {
            let source = settings.discovery.for_llc(source, &clang.llc);
            of_compilation(key, &source, &clang.llc, settings)
        }),
    }
}

fn of_compilation(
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
    let object = case.shipped(&own).and_then(|it| it.stored_bytes());
    let key = object.iter().fold(key, Fingerprint::and);
    match case.input() {
        Input::File(path) => key.and_file(path).ok(),
        Input::Text(_, text) => Some(key.and(text)),
    }
}

pub(super) fn of_llc(llc: &Llc) -> Option<Fingerprint> {
    let start = Fingerprint::default().and(llc.version.as_str());
    Some(start.and(&llc.build()?.whole))
}
