//! Takes a compiler command as a build system wrote it, and finds the compiler and its arguments behind
//! any wrappers and response files.

use std::path::{Path, PathBuf};

use super::read;
use crate::input::Obstacle;
use crate::process::{self, Command, into_text, quote};

/// Programs that only pass a command on. They are left out, so that no cache or farm is touched.
const LAUNCHERS: [&str; 8] = [
    "ccache",
    "sccache",
    "distcc",
    "icecc",
    "buildcache",
    "gomacc",
    "env",
    "time",
];
const MAX_RESPONSE_FILES: usize = 64;
/// Flags with which the driver itself writes files, each with whether a value follows as the next word.
const DRIVER_OUTPUTS: [(&str, bool); 9] = [
    ("-MJ", true),
    ("-gen-cdb-fragment-path", true),
    ("--serialize-diagnostics", true),
    ("-serialize-diagnostics", true),
    ("-save-temps", false),
    ("--save-temps", false),
    ("-fproc-stat-report", false),
    ("-gen-reproducer", false),
    ("-no-integrated-cpp", false),
];

#[derive(Debug, PartialEq, Eq)]
pub(super) struct CommandLine {
    pub folder: PathBuf,
    /// The main source file, which may be relative to `folder`.
    pub file: PathBuf,
    pub words: Vec<String>,
    /// The object that the command has written.
    pub output: Option<PathBuf>,
}

/// A command with no launcher, no response file and no flag with which the driver writes.
pub(super) struct Driver<'a> {
    pub program: PathBuf,
    pub arguments: Vec<String>,
    folder: &'a Path,
    variables: Vec<(&'a str, &'a str)>,
}

impl CommandLine {
    /// Refuses any program that is not named like a compiler which could be clang.
    pub(super) fn driver(&self) -> Result<Driver<'_>, Obstacle> {
        let is_prefix = |word: &&String| {
            LAUNCHERS.contains(&file_name(word.as_ref())) || assignment(word).is_some()
        };
        let (prefix, words) = self
            .words
            .split_at(self.words.iter().take_while(is_prefix).count());
        let Some((compiler, arguments)) = words.split_first() else {
            return Err(Obstacle::invalid(
                "database",
                "the command names no compiler",
            ));
        };
        let not_ours = |what: &str| {
            let reason = format!("compiled by {what}, and regdiff runs only clang");
            Obstacle::skipped("compiler", reason)
        };
        let name = file_name(compiler.as_ref());
        if is_gcc(name) {
            return Err(not_ours("gcc"));
        }
        if !self.folder.is_dir() {
            let message = format!(
                "the folder of its command, {}, does not exist",
                self.folder.display()
            );
            return Err(Obstacle::invalid("source", message));
        }
        let program = process::locate(compiler.as_ref(), &self.folder).ok_or_else(|| {
            Obstacle::invalid(
                "compiler",
                format!("cannot find its compiler, `{compiler}`"),
            )
        })?;
        if is_gcc(file_name(&program.canonicalize()?)) {
            return Err(not_ours("gcc"));
        } else if !may_be_clang(name) {
            return Err(not_ours(&format!("`{name}`")));
        }
        let mut expanded = Vec::new();
        self.expand(arguments.to_vec(), &mut expanded, &mut 0)?;
        Ok(Driver {
            program,
            arguments: without_driver_outputs(expanded),
            folder: &self.folder,
            variables: prefix.iter().filter_map(|word| assignment(word)).collect(),
        })
    }

    fn expand(
        &self,
        words: Vec<String>,
        all: &mut Vec<String>,
        files: &mut usize,
    ) -> Result<(), Obstacle> {
        for word in words {
            // `@rpath/...` and its like are values for Darwin's linker.
            let is_file = |name: &&str| {
                !["rpath", "loader_path", "executable_path"]
                    .iter()
                    .any(|it| name.starts_with(it))
            };
            let Some(name) = word.strip_prefix('@').filter(is_file) else {
                all.push(word);
                continue;
            };
            let error =
                |cause| Obstacle::invalid("source", format!("response file {name}: {cause}"));
            *files += 1;
            if *files > MAX_RESPONSE_FILES {
                return Err(error(format!(
                    "more than {MAX_RESPONSE_FILES} are read; does it name itself?"
                )));
            }
            let bytes = read(&self.folder.join(name)).map_err(|cause| error(cause.to_string()))?;
            self.expand(response_words(&into_text(bytes)), all, files)?;
        }
        Ok(())
    }
}

impl Driver<'_> {
    /// `program` in the folder and the environment of the command.
    pub(super) fn start(&self, program: &Path) -> Command {
        // A compiler's name may be a link to ccache.
        let command = Command::new(program)
            .in_folder(self.folder)
            .env("CCACHE_DISABLE", "1");
        (self.variables.iter()).fold(command, |command, (name, value)| command.env(name, value))
    }

    /// A shell command that prints the bitcode.
    pub(super) fn pipeline(&self) -> String {
        let command = Command::new(&self.program)
            .args(["-c", "-emit-llvm"])
            .args(self.arguments.iter().filter(|argument| *argument != "-c"));
        let folder = quote(&self.folder.to_string_lossy());
        format!("(cd {folder} && {} -o -)", command.display())
    }
}

fn file_name(path: &Path) -> &str {
    path.file_name()
        .and_then(|name| name.to_str())
        .unwrap_or_default()
}

fn assignment(word: &str) -> Option<(&str, &str)> {
    let is_name = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    word.split_once('=')
        .filter(|(name, _)| !name.is_empty() && is_name(name))
}

fn is_gcc(name: &str) -> bool {
    !name.contains("clang")
        && name
            .split('-')
            .any(|part| ["gcc", "g++", "gfortran"].contains(&part))
}

/// Such as `clang++-19`, `aarch64-linux-android21-clang`, `cc`, `mpicxx` and `icx`.
fn may_be_clang(name: &str) -> bool {
    let stem = name
        .trim_end_matches(".sh")
        .trim_end_matches(|c: char| c.is_ascii_digit() || "-.".contains(c));
    let endings = ["cc", "c++", "cxx", "icx", "icpx"];
    name.contains("clang") || stem != "nvcc" && endings.iter().any(|ending| stem.ends_with(ending))
}

fn without_driver_outputs(words: Vec<String>) -> Vec<String> {
    let mut kept = Vec::new();
    let mut words = words.into_iter();
    while let Some(word) = words.next() {
        match DRIVER_OUTPUTS
            .iter()
            .find(|(flag, _)| word.starts_with(flag))
        {
            Some((flag, true)) if word == *flag => _ = words.next(),
            Some(_) => {}
            None => kept.push(word),
        }
    }
    kept
}

/// Unlike a shell, clang knows no comments here, and a backslash escapes within either quote.
fn response_words(text: &str) -> Vec<String> {
    let (mut words, mut word, mut quote) = (Vec::new(), String::new(), None);
    let mut chars = text.trim_start_matches('\u{feff}').chars();
    while let Some(c) = chars.next() {
        match (quote, c) {
            (_, '\\') => word.extend(chars.next()),
            (Some(open), _) if open == c => quote = None,
            (None, '"' | '\'') => quote = Some(c),
            (None, ' ' | '\t' | '\r' | '\n') => words.push(std::mem::take(&mut word)),
            _ => word.push(c),
        }
    }
    words.push(word);
    words.retain(|word| !word.is_empty());
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_response_file_is_split_as_clang_splits_it() {
        let words = response_words("\u{feff}-I'a b'\r\n#x \"-DS=\\\"s\\\"\" c\\ d");
        assert_eq!(words, ["-Ia b", "#x", "-DS=\"s\"", "c d"]);
    }

    #[test]
    fn only_compilers_are_run() {
        for name in [
            "clang++-19",
            "cc",
            "c++",
            "aarch64-linux-android21-clang",
            "mpicxx",
        ] {
            assert!(may_be_clang(name) && !is_gcc(name), "{name}");
        }
        assert!(is_gcc("x86_64-linux-gnu-g++-12"));
        assert!(
            !["sh", "rm", "python3", "nasm"]
                .into_iter()
                .any(may_be_clang)
        );
    }
}
