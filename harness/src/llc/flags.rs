//! Normalizes llc's flags to one spelling, so that they can be compared, overridden and read.

use std::fmt;

use super::allowed::{self, Kind};
use super::{Language, Pass};
use crate::process::quote;

/// Flags whose values add up when they are repeated.
const LISTS: &[&str] = &["mattr", "run-pass"];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Flag {
    name: String,
    value: Option<String>,
}

impl fmt::Display for Flag {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.name.as_str(), &self.value) {
            ("O", Some(level)) => write!(f, "-O{level}"),
            (name, Some(value)) => write!(f, "-{name}={value}"),
            (name, None) => write!(f, "-{name}"),
        }
    }
}

/// One configuration of llc. Each name appears once, because older versions refuse a repeat.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Flags(Vec<Flag>);

#[derive(Debug, thiserror::Error)]
pub enum FlagsError {
    #[error("`{0}` is not an llc flag; write flags as -name or -name=value")]
    NotAFlag(String),
    #[error("regdiff chooses llc's input and output itself, so `{0}` cannot be passed on")]
    Reserved(String),
}

/// The arguments of an llc command that someone else wrote, sorted by what becomes of them.
#[derive(Debug, Default)]
pub struct Invocation {
    /// Those on the allow-list.
    pub flags: Flags,
    /// Flags that change only what llc prints or verifies.
    pub dropped: Vec<String>,
    /// Flags that may change the code, and are not known to be safe.
    pub refused: Vec<String>,
    pub inputs: Vec<String>,
    pub output: Option<String>,
    /// What `-x` says.
    pub language: Option<Language>,
}

impl Invocation {
    pub fn read(words: &[impl AsRef<str>]) -> Self {
        let mut invocation = Self::default();
        for item in read(words) {
            match item {
                Err(word) => invocation.inputs.push(word),
                Ok(flag) => invocation.add(flag),
            }
        }
        invocation
    }

    fn add(&mut self, flag: Flag) {
        match (flag.name.as_str(), flag.value.as_deref()) {
            ("o", _) => {
                self.dropped.push(flag.to_string());
                self.output = flag.value;
            }
            ("x", Some("mir")) => self.language = Some(Language::Mir),
            ("x", Some(_)) => self.language = Some(Language::Ir),
            (name, value) if allowed::is_allowed(name, value) => self.flags.add(flag),
            (name, _) if allowed::is_harmless(name) => self.dropped.push(flag.to_string()),
            _ => self.refused.push(flag.to_string()),
        }
    }
}

impl Flags {
    /// Flags that the user wrote, who may pass anything but an input or an output.
    pub fn from_user(words: &[impl AsRef<str>]) -> Result<Self, FlagsError> {
        let mut flags = Self::default();
        for item in read(words) {
            match item {
                Err(word) => return Err(FlagsError::NotAFlag(word)),
                Ok(flag) if allowed::is_input_or_output(&flag.name) => {
                    return Err(FlagsError::Reserved(flag.to_string()));
                }
                Ok(flag) => flags.add(flag),
            }
        }
        Ok(flags)
    }

    /// The flags of a RUN line that are on the allow-list, and those that are not.
    pub fn from_run_line(words: &[impl AsRef<str>]) -> (Self, Vec<String>) {
        let invocation = Invocation::read(words);
        (
            invocation.flags,
            [invocation.dropped, invocation.refused].concat(),
        )
    }

    /// The flags that a compiler gave its own code generator, less those that only print or verify.
    pub fn from_compiler(words: &[impl AsRef<str>]) -> Self {
        let mut flags = Self::default();
        for flag in read(words).into_iter().flatten() {
            if !Self::only_reports(&flag.to_string()) {
                flags.add(flag);
            }
        }
        flags
    }

    /// Whether this flag of LLVM's leaves the code as it is.
    pub fn only_reports(word: &str) -> bool {
        let invocation = Invocation::read(&[word]);
        invocation.flags.0.is_empty()
            && invocation.refused.is_empty()
            && invocation.inputs.is_empty()
    }

    /// These flags with `stronger` added, which win.
    pub fn overridden_by(&self, stronger: &Self) -> Self {
        let mut merged = self.clone();
        if stronger.has("mtriple") {
            merged = merged.without(&["march"]);
        }
        if allowed::STAGES.iter().any(|stage| stronger.has(stage)) {
            merged = merged.without(allowed::STAGES);
        }
        stronger.0.iter().cloned().for_each(|flag| merged.add(flag));
        merged
    }

    pub fn with_triple(self, triple: &str) -> Self {
        self.with("mtriple", Some(triple))
    }

    pub fn with_cpu(self, cpu: &str) -> Self {
        self.with("mcpu", Some(cpu))
    }

    /// The triple that llc compiles for, when the file or llc's default says `fallback`.
    pub fn triple(&self, fallback: &str) -> String {
        let triple = self
            .value("mtriple")
            .filter(|triple| !triple.is_empty())
            .unwrap_or(fallback);
        let arch = match self.value("march") {
            None => return triple.to_owned(),
            Some(march) => super::Vocabulary::spelling_of_march(march),
        };
        format!(
            "{arch}{}",
            triple.find('-').map_or("", |dash| &triple[dash..])
        )
    }

    /// The passes of `-run-pass`, in order.
    pub fn run_passes(&self) -> impl Iterator<Item = &str> {
        self.value("run-pass")
            .into_iter()
            .flat_map(|list| list.split(','))
    }

    /// Whether `-run-pass` lists this pass.
    pub fn runs(&self, pass: Pass) -> bool {
        self.run_passes().any(|name| Pass::same(name, pass.0))
    }

    /// Whether a configuration, as it is displayed, has a `-run-pass` that does something.
    pub fn runs_a_pass(configuration: &str) -> bool {
        let (flags, _) = Self::from_run_line(&configuration.split(' ').collect::<Vec<_>>());
        flags.run_passes().any(|pass| pass != Pass::NONE.0)
    }

    /// Whether these flags make llc skip its first passes.
    pub fn has_start_point(&self) -> bool {
        self.has("start-before") || self.has("start-after")
    }

    /// Whether these flags stop llc early, so that it prints MIR.
    pub fn has_stop_point(&self) -> bool {
        ["run-pass", "stop-before", "stop-after"]
            .iter()
            .any(|name| self.has(name))
    }

    pub fn words(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(Flag::to_string)
    }

    /// Each name, without its dash, and its value. `-O2` is `("O", Some("2"))`.
    pub fn iter(&self) -> impl Iterator<Item = (&str, Option<&str>)> {
        self.0
            .iter()
            .map(|flag| (flag.name.as_str(), flag.value.as_deref()))
    }

    pub fn value(&self, name: &str) -> Option<&str> {
        self.iter().find(|flag| flag.0 == name)?.1
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.iter().any(|flag| flag.0 == name)
    }

    pub(super) fn with(mut self, name: &str, value: Option<&str>) -> Self {
        self.add(Flag {
            name: name.to_owned(),
            value: value.map(str::to_owned),
        });
        self
    }

    pub(super) fn map_values(mut self, names: &[&str], map: impl Fn(&str) -> String) -> Self {
        for flag in &mut self.0 {
            if names.contains(&flag.name.as_str()) {
                flag.value = flag.value.as_deref().map(&map);
            }
        }
        self
    }

    pub(super) fn without(mut self, names: &[&str]) -> Self {
        self.0.retain(|flag| !names.contains(&flag.name.as_str()));
        self
    }

    fn add(&mut self, flag: Flag) {
        let Some(old) = self.0.iter_mut().find(|old| old.name == flag.name) else {
            return self.0.push(flag);
        };
        match (&mut old.value, flag.value) {
            (Some(list), Some(more)) if LISTS.contains(&flag.name.as_str()) => {
                *list = format!("{list},{more}")
            }
            (_, value) => old.value = value,
        }
    }
}

impl fmt::Display for Flags {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(
            &self
                .words()
                .map(|word| quote(&word))
                .collect::<Vec<_>>()
                .join(" "),
        )
    }
}

/// Each flag with its value, and as an `Err` each word that belongs to no flag.
fn read(words: &[impl AsRef<str>]) -> Vec<Result<Flag, String>> {
    let mut words = words.iter().map(AsRef::as_ref).peekable();
    let mut items = Vec::new();
    while let Some(word) = words.next() {
        let body = word.strip_prefix("--").or(word.strip_prefix('-'));
        let Some(body) = body.filter(|body| !body.is_empty()) else {
            items.push(Err(word.to_owned()));
            continue;
        };
        let (name, value) = match body.split_once('=') {
            Some((name, value)) => (name, Some(value)),
            None if body.len() == 2 && body.starts_with('O') => ("O", Some(&body[1..])),
            None if allowed::kind(body) == Some(Kind::Valued)
                || allowed::is_input_or_output(body)
                || allowed::is_harmless_with_value(body) =>
            {
                (body, words.next())
            }
            // No input file is called `4`, so a number can only be the value of the flag before it.
            None => (body, words.next_if(|next| next.parse::<u64>().is_ok())),
        };
        items.push(Ok(Flag {
            name: name.to_owned(),
            value: value.map(str::to_owned),
        }));
    }
    items
}

#[cfg(test)]
mod tests {
    use super::*;

    fn user(line: &str) -> Flags {
        Flags::from_user(&line.split(' ').collect::<Vec<_>>()).unwrap()
    }

    #[test]
    fn spellings_are_unified() {
        assert_eq!(
            user("--mcpu slm -O=2 --mattr -avx").to_string(),
            "-mcpu=slm -O2 -mattr=-avx"
        );
    }

    #[test]
    fn later_flags_win_and_features_add_up() {
        let merged = user("-march=x86 -O0 -mattr=+a -run-pass=a -run-pass=b")
            .overridden_by(&user("-O2 -mattr=-a -mtriple=aarch64"));
        assert_eq!(
            merged.to_string(),
            "-O2 -mattr=+a,-a -run-pass=a,b -mtriple=aarch64"
        );
    }

    #[test]
    fn users_cannot_redirect_the_output() {
        assert!(matches!(
            Flags::from_user(&["-o", "x"]),
            Err(FlagsError::Reserved(_))
        ));
        assert!(matches!(
            Flags::from_user(&["x.ll"]),
            Err(FlagsError::NotAFlag(_))
        ));
    }
}
