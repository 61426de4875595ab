//! Spells the passes in `-run-pass`, `-start-*` and `-stop-*` as the llc at hand lists them.

use std::collections::HashMap;
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Duration;

use regdiff_reimpl::target::Arch;

use super::allowed::STAGES;
use super::{Flags, Llc, Pass, Vocabulary, pipeline};
use crate::process::Limits;

/// Between them, these compilations run nearly every pass of a back end.
const SURVEYS: [&[&str]; 2] = [
    &["-O3", "-enable-ipra", "-enable-machine-outliner"],
    &["-O0", "-global-isel"],
];
/// An empty module takes milliseconds.
const SURVEY_TIME: Duration = Duration::from_secs(20);

/// What an llc and its clones have learnt of its names. Each list costs one run, when first needed.
#[derive(Debug, Default)]
pub(super) struct Spellings {
    lists: [[OnceLock<Vec<String>>; Arch::ALL.len()]; SURVEYS.len()],
    found: Mutex<HashMap<String, String>>,
}

impl Spellings {
    fn found(&self) -> std::sync::MutexGuard<'_, HashMap<String, String>> {
        self.found.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Names that come from llc itself need no search.
    pub fn note<'a>(&self, names: impl Iterator<Item = &'a str>) {
        (self.found()).extend(names.map(|name| (name.to_owned(), name.to_owned())));
    }
}

impl Llc {
    /// This llc's name for a pass. A name that it does not list is left for llc to judge.
    pub fn spell_pass(&self, name: &str) -> String {
        let is_instance = name.parse::<usize>().is_ok();
        if is_instance || [Pass::NONE.0, Pass::NEVER_RUN.0].contains(&name) {
            return name.to_owned();
        }
        if let Some(known) = self.spellings.found().get(name) {
            return known.clone();
        }
        let surveys = SURVEYS.iter().zip(&self.spellings.lists);
        let mut listed = surveys.flat_map(|(words, lists)| {
            (Arch::ALL.into_iter().zip(lists))
                .flat_map(|(arch, list)| list.get_or_init(|| self.survey(arch, words)))
        });
        let own = listed.find(|own| Pass::same(own, name));
        let own = own.map_or(name, String::as_str).to_owned();
        self.spellings.found().insert(name.to_owned(), own.clone());
        own
    }

    /// The flags with each pass under this llc's name for it.
    pub fn spell_passes(&self, flags: Flags) -> Flags {
        flags.map_values(STAGES, |list| {
            let names = list.split(',').map(|name| self.spell_pass(name));
            names.collect::<Vec<_>>().join(",")
        })
    }

    /// Empty if this llc lacks the back end or the flags.
    fn survey(&self, arch: Arch, words: &[&str]) -> Vec<String> {
        let flags = Flags::from_user(words).unwrap_or_default();
        let flags = flags.with_triple(Vocabulary::of(arch).triple);
        let limits = Limits {
            time: SURVEY_TIME,
            ..Limits::default()
        };
        let listing = self.list_passes(&flags, limits).unwrap_or_default();
        pipeline::names(&listing).map(str::to_owned).collect()
    }
}
