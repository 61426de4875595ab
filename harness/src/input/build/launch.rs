//! Reads what comes before the compiler in a command: launchers, `env` with its options, and variables.

use std::collections::{BTreeMap, VecDeque};
use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use crate::process::{self, Command};

/// Programs that only pass a command on. They are left out, so that no cache or farm is touched.
const LAUNCHERS: [&str; 7] = [
    "ccache",
    "sccache",
    "distcc",
    "icecc",
    "buildcache",
    "gomacc",
    "time",
];
/// The long options of `env` that matter, each with its short form.
const ENV_OPTIONS: [(&str, char); 5] = [
    ("ignore-environment", 'i'),
    ("unset", 'u'),
    ("chdir", 'C'),
    ("split-string", 'S'),
    ("argv0", 'a'),
];

/// Where, and in which environment, the rest of a command runs.
pub(super) struct Launch {
    pub folder: PathBuf,
    /// `None` removes a variable.
    variables: BTreeMap<OsString, Option<String>>,
    /// The program and its arguments.
    pub words: VecDeque<String>,
}

impl Launch {
    pub fn read(words: &[String], folder: &Path) -> Result<Self, &'static str> {
        let mut launch = Self {
            folder: folder.to_owned(),
            variables: BTreeMap::new(),
            words: words.iter().cloned().collect(),
        };
        while let Some(word) = launch.words.pop_front() {
            match (assignment(&word), file_name(word.as_ref())) {
                (Some((name, value)), _) => {
                    launch.variables.insert(name.into(), Some(value.to_owned()));
                }
                (_, "env") => launch.read_options_of_env()?,
                (_, name) if LAUNCHERS.contains(&name) => {}
                _ => {
                    launch.words.push_front(word);
                    break;
                }
            }
        }
        Ok(launch)
    }

    fn read_options_of_env(&mut self) -> Result<(), &'static str> {
        while self.words.front().is_some_and(|it| it.starts_with('-')) {
            let word = self.words.pop_front().unwrap_or_default();
            match word.strip_prefix("--") {
                Some("") => break,
                Some(long) => {
                    let (name, value) = long
                        .split_once('=')
                        .map_or((long, None), |it| (it.0, Some(it.1)));
                    // A long option may be cut short.
                    if let Some((_, short)) = ENV_OPTIONS.iter().find(|it| it.0.starts_with(name)) {
                        self.apply(*short, value)?;
                    }
                }
                None if word == "-" => self.apply('i', None)?,
                None => {
                    let valued = word.find(['u', 'C', 'S', 'a']);
                    let (switches, rest) = word.split_at(valued.unwrap_or(word.len()));
                    if switches.contains('i') {
                        self.apply('i', None)?;
                    }
                    if let Some(short) = rest.chars().next() {
                        self.apply(short, Some(&rest[1..]).filter(|it| !it.is_empty()))?;
                    }
                }
            }
        }
        // Unlike a shell, `env` takes any name.
        while let Some((name, value)) = self.words.front().and_then(|it| it.split_once('=')) {
            self.variables.insert(name.into(), Some(value.to_owned()));
            self.words.pop_front();
        }
        Ok(())
    }

    fn apply(&mut self, option: char, joined: Option<&str>) -> Result<(), &'static str> {
        if option == 'i' {
            self.variables = env::vars_os().map(|(name, _)| (name, None)).collect();
            return Ok(());
        }
        let value = (joined.map(str::to_owned).or_else(|| self.words.pop_front()))
            .ok_or("an option of `env` lacks its value")?;
        match option {
            'u' => _ = self.variables.insert(value.into(), None),
            'C' => self.folder.push(value),
            'S' => {
                let words = shlex::split(&value).ok_or("a quote is not closed in `env -S`")?;
                self.words = words.into_iter().chain(self.words.drain(..)).collect();
            }
            _ => {}
        }
        Ok(())
    }

    pub fn values(&self) -> impl Iterator<Item = &str> {
        self.variables.values().flatten().map(String::as_str)
    }

    /// The file that runs for `program`, on the command's own PATH if it sets one.
    pub fn locate(&self, program: &str) -> Option<PathBuf> {
        match self.variables.get(OsStr::new("PATH")) {
            Some(Some(path)) if !program.contains('/') => env::split_paths(path)
                .map(|folder| self.folder.join(folder).join(program))
                .find(|file| file.is_file())
                // As in `PATH=tools:$PATH`, which is not expanded.
                .or_else(|| process::find_program(program).filter(|_| path.contains('$'))),
            _ => process::locate(program.as_ref(), &self.folder),
        }
    }

    pub fn start(&self, program: &Path) -> Command {
        let command = Command::new(program).in_folder(&self.folder);
        let command = (self.variables.iter()).fold(command, |command, (name, value)| match value {
            Some(value) => command.env(name, value),
            None => command.without_env(name),
        });
        // A compiler's name may be a link to ccache.
        command.env("CCACHE_DISABLE", "1")
    }
}

pub(super) fn file_name(path: &Path) -> &str {
    path.file_name().and_then(OsStr::to_str).unwrap_or_default()
}

fn assignment(word: &str) -> Option<(&str, &str)> {
    let is_name = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    word.split_once('=')
        .filter(|(name, _)| !name.is_empty() && is_name(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_options_of_env_are_followed() {
        let line = "A=1 B=1 env -vuA --uns C -C sub --block-signal=INT -S 'B=2 D.E=3 ccache cc' -c";
        let launch = Launch::read(&shlex::split(line).unwrap(), Path::new("/top")).unwrap();
        assert_eq!(launch.words, ["cc", "-c"]);
        assert_eq!(launch.folder, Path::new("/top/sub"));
        assert_eq!(
            format!("{:?}", launch.variables),
            r#"{"A": None, "B": Some("2"), "C": None, "D.E": Some("3")}"#
        );
    }
}
