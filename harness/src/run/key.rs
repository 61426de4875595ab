//! Keys: hashes of everything that some records depend on. The cache of proofs and `--resume` reuse
//! records only under the same key.

use std::path::Path;
use std::sync::LazyLock;
use std::{env, fs};

use super::Settings;
use crate::input::Unit;
use crate::input::case::Case;
use crate::llc::{Flags, Input, Llc};
use crate::{process, tables};

/// A key that is being built. Each method gives `None` if something cannot be read.
#[derive(Clone, Debug)]
pub struct Key(blake3::Hasher);

impl Key {
    /// Starts from this build of regdiff, and from what the user asked for.
    pub fn of(settings: &Settings) -> Option<Self> {
        static OWN: LazyLock<Option<String>> = LazyLock::new(|| {
            Some(process::digest(&env::current_exe().ok()?).ok()? + &tables::stamp())
        });
        let asked = (
            (&settings.checks, settings.allow_exec, &settings.quirks),
            (
                &settings.flags,
                settings.no_run_lines,
                settings.llc_follows_input,
            ),
            settings.function.as_ref().map(|it| &it.name),
        );
        let key = Self(blake3::Hasher::new())
            .and(OWN.as_ref()?)
            .and(format!("{asked:?}"));
        settings.base.iter().try_fold(key, Self::and_llc)
    }

    #[must_use]
    pub fn and(mut self, part: impl AsRef<[u8]>) -> Self {
        self.0
            .update(&part.as_ref().len().to_le_bytes())
            .update(part.as_ref());
        self
    }

    pub fn and_llc(self, llc: &Llc) -> Option<Self> {
        Some(self.and(llc.version.as_str()).and(&llc.build()?.whole))
    }

    /// What a unit ships. No compiler is run for this.
    pub(super) fn and_object_of(self, unit: &Unit) -> Option<Self> {
        Some(unit.parts_on_disk()?.into_iter().fold(self, Self::and))
    }

    /// The code that `llc` gets, its flags, and the object that it is held against.
    pub(super) fn and_case(self, case: &Case, llc: &Llc, settings: &Settings) -> Option<Self> {
        let configurations =
            case.configurations_for(Some(llc), !settings.no_run_lines, &settings.flags);
        let key = (configurations.ok()?.iter()).fold(self.and(&case.name), |key, it| {
            key.and(it.to_string()).and_files_of(&it.flags)
        });
        let key = match case.shipped(llc) {
            Some(shipped) => key.and(shipped.basis()?),
            None => key.and(format!(
                "{:?}",
                (case.is_foreign_to(llc), case.gap(), case.notes())
            )),
        };
        match case.input() {
            Input::File(path) => key.and(fs::read(path).ok()?),
            Input::Text(_, text) => key.and(text),
        }
        .and_llc(llc)
    }

    /// A flag may name a file, such as a list of sections or a profile.
    fn and_files_of(self, flags: &Flags) -> Self {
        let words: Vec<_> = flags.words().collect();
        let values = words
            .iter()
            .filter_map(|word| Some(Path::new(word.split_once('=')?.1)));
        let contents = values
            .filter(|it| it.is_file())
            .filter_map(|it| fs::read(it).ok());
        contents.fold(self, Self::and)
    }

    pub fn finish(&self) -> String {
        self.0.finalize().to_string()
    }
}
