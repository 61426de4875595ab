//! Spells the passes in `-run-pass`, `-start-*` and `-stop-*` as the llc at hand lists them.

use std::sync::OnceLock;
use std::time::Duration;

use regdiff_reimpl::target::Arch;

use super::allowed::STAGES;
use super::memo::Memo;
use super::{Failure, Flags, Input, Language, Llc, Pass, Request, Vocabulary, pipeline};
use crate::process::Limits;

/// Between them, these compilations run nearly every pass of a back end.
const SURVEYS: [&[&str]; 2] = [
    &["-O3", "-enable-ipra", "-enable-machine-outliner"],
    &["-O0", "-global-isel"],
];
/// A survey compiles an empty module, which takes milliseconds.
const SURVEY_LIMITS: Limits = Limits {
    time: Duration::from_secs(20),
    memory: None,
    output: 1 << 20,
};

/// What an llc and its clones have learnt of its names. Each survey costs one run, when first needed.
#[derive(Debug, Default)]
pub(super) struct Spellings {
    surveys: [[OnceLock<Option<Vec<String>>>; Arch::ALL.len()]; SURVEYS.len()],
    listed_as: Memo<String, Option<String>>,
    time: OnceLock<Duration>,
}

impl Spellings {
    /// Names that come from llc itself need no search.
    pub fn note<'a>(&self, names: impl Iterator<Item = &'a str>) {
        for name in names {
            self.listed_as.keep(name.to_owned(), Some(name.to_owned()));
        }
    }
}

impl Llc {
    /// A survey gets no more time than a case does.
    pub fn limit_surveys(&self, time: Duration) {
        self.spellings
            .time
            .get_or_init(|| time.min(SURVEY_LIMITS.time));
    }

    /// This llc's name for a pass. A name that it does not list is left for llc to judge.
    pub fn spell_pass(&self, name: &str) -> String {
        self.listed_as(name).unwrap_or_else(|| name.to_owned())
    }

    /// The flags with each pass under this llc's name for it.
    pub fn spell_passes(&self, flags: Flags) -> Flags {
        flags.map_values(STAGES, |list| {
            let names = list.split(',').map(|name| self.spell_pass(name));
            names.collect::<Vec<_>>().join(",")
        })
    }

    /// How llc refuses these flags, if they name a pass that it lacks.
    pub fn missing_pass(&self, flags: &Flags, limits: Limits) -> Option<Failure> {
        let lists = STAGES.iter().filter_map(|stage| flags.value(stage));
        (lists.flat_map(|list| list.split(','))).find(|name| self.listed_as(name).is_none())?;
        let empty = Input::Text(Language::Mir, "");
        let command = self.command(flags, &Request::own_stages(), empty);
        let failure = self.run(command, flags, limits).err();
        failure.filter(|failure| matches!(failure, Failure::Refused(_)))
    }

    fn listed_as(&self, name: &str) -> Option<String> {
        let is_instance = name.parse::<usize>().is_ok();
        // No survey lists these, so each would be run in vain.
        if is_instance || [Pass::NONE.0, Pass::NEVER_RUN.0, Pass::VERIFIER.0].contains(&name) {
            return Some(name.to_owned());
        }
        let known = &self.spellings.listed_as;
        known.get(name).unwrap_or_else(|| {
            let surveys = SURVEYS.iter().zip(&self.spellings.surveys);
            let surveys = surveys.flat_map(|(words, surveys)| {
                (Arch::ALL.into_iter().zip(surveys))
                    .map(|(arch, survey)| survey.get_or_init(|| self.survey(arch, words)))
            });
            let mut listed = surveys.map_while(Option::as_ref).flatten();
            let own = listed.find(|own| Pass::same(own, name));
            known.keep(name.to_owned(), own.cloned())
        })
    }

    /// Empty if this llc lacks the back end or the flags. `None` if it hangs, which ends the search.
    fn survey(&self, arch: Arch, words: &[&str]) -> Option<Vec<String>> {
        let flags = Flags::from_user(words).unwrap_or_default();
        let flags = flags.with_triple(Vocabulary::of(arch).triple);
        let time = *self.spellings.time.get().unwrap_or(&SURVEY_LIMITS.time);
        match self.list_passes(
            &flags,
            Limits {
                time,
                ..SURVEY_LIMITS
            },
        ) {
            Ok(listing) => Some(pipeline::names(&listing).map(str::to_owned).collect()),
            Err(Failure::TimedOut(_)) => None,
            Err(_) => Some(Vec::new()),
        }
    }
}
