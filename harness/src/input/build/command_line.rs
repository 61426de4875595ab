//! Takes a compiler command as a build system wrote it, and finds the compiler and its arguments behind
//! any wrappers and response files.

use std::path::{Path, PathBuf};

use super::launch::{Launch, file_name};
use super::read;
use super::replacement::flags_implied_by;
use crate::input::Obstacle;
use crate::process::into_text;

/// Such a program is named like clang, and compiles nothing.
const CLANG_TOOLS: [&str; 5] = ["tidy", "format", "scan-deps", "tblgen", "check"];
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

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct CommandLine {
    pub folder: PathBuf,
    /// The main source file, which may be relative to `folder`.
    pub file: PathBuf,
    pub words: Vec<String>,
    /// The object that the command has written.
    pub output: Option<PathBuf>,
    /// The clang that runs in place of the command's compiler.
    pub replacement: Option<PathBuf>,
}

/// A command with no launcher, no response file and no flag with which the driver writes.
pub(super) struct Driver {
    pub program: PathBuf,
    pub arguments: Vec<String>,
    pub launch: Launch,
}

impl CommandLine {
    /// Whether its program is named like a C or C++ compiler.
    pub(super) fn names_compiler(&self) -> bool {
        let launch = Launch::read(&self.words, &self.folder);
        let program = launch.ok().and_then(|mut it| it.words.pop_front());
        program.is_some_and(|it| is_c_compiler(file_name(it.as_ref())))
    }

    /// Refuses any program that is not named like a compiler which could be clang.
    pub(super) fn driver(&self) -> Result<Driver, Obstacle> {
        let broken = |cause| Obstacle::invalid("database", cause);
        let mut launch = Launch::read(&self.words, &self.folder).map_err(broken)?;
        let compiler =
            (launch.words.pop_front()).ok_or_else(|| broken("the command names no compiler"))?;
        let not_ours = |what: &str| {
            let reason = format!("compiled by {what}, and regdiff runs only clang");
            Obstacle::skipped("compiler", reason)
        };
        let name = file_name(compiler.as_ref());
        let replacement = self.replacement.clone().filter(|_| is_c_compiler(name));
        if is_gcc(name) && replacement.is_none() {
            return Err(not_ours("gcc"));
        }
        if !launch.folder.is_dir() {
            let message = format!(
                "the folder of its command, {}, does not exist",
                launch.folder.display()
            );
            return Err(Obstacle::invalid("source", message));
        }
        let program =
            (replacement.clone().or_else(|| launch.locate(&compiler))).ok_or_else(|| {
                // It may be a misspelt `NAME=VALUE`.
                let shown = compiler.split_inclusive('=').next().unwrap_or_default();
                Obstacle::invalid("compiler", format!("cannot find its compiler, `{shown}`"))
            })?;
        if is_gcc(file_name(&program.canonicalize()?)) {
            return Err(not_ours("gcc"));
        } else if !may_be_clang(name) && replacement.is_none() {
            return Err(not_ours(&format!("`{name}`")));
        }
        let words = Vec::from(std::mem::take(&mut launch.words));
        let mut arguments = match replacement {
            Some(_) if !is_cc1(&words) => flags_implied_by(stem(name)),
            _ => Vec::new(),
        };
        expand(words, &launch.folder, &mut arguments, &mut 0)?;
        Ok(Driver {
            program,
            arguments: without_driver_outputs(arguments),
            launch,
        })
    }
}

impl Driver {
    /// What relative paths count from.
    pub(super) fn working_folder(&self) -> PathBuf {
        let value =
            |(index, word): (usize, &String)| match word.strip_prefix("-working-directory")? {
                "" => self.arguments.get(index + 1).cloned(),
                joined => Some(joined.trim_start_matches('=').to_owned()),
            };
        let named = self.arguments.iter().enumerate().rev().find_map(value);
        named
            .iter()
            .fold(self.launch.folder.clone(), |folder, it| folder.join(it))
    }
}

/// A tool that watches a build also records the commands that the driver starts.
pub(super) fn is_cc1(arguments: &[String]) -> bool {
    arguments
        .first()
        .is_some_and(|first| first.starts_with("-cc1"))
}

fn expand(
    words: Vec<String>,
    folder: &Path,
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
        let error = |cause| Obstacle::invalid("source", format!("response file {name}: {cause}"));
        *files += 1;
        if *files > MAX_RESPONSE_FILES {
            return Err(error(format!(
                "more than {MAX_RESPONSE_FILES} are read; does it name itself?"
            )));
        }
        let bytes = read(&folder.join(name)).map_err(|cause| error(cause.to_string()))?;
        expand(response_words(&into_text(bytes)), folder, all, files)?;
    }
    Ok(())
}

fn is_c_compiler(name: &str) -> bool {
    may_be_clang(name) || is_gcc(name) && !name.contains("gfortran")
}

/// Without a version.
fn stem(name: &str) -> &str {
    name.trim_end_matches(".sh")
        .trim_end_matches(|c: char| c.is_ascii_digit() || "-.".contains(c))
}

fn is_gcc(name: &str) -> bool {
    !name.contains("clang")
        && name
            .split('-')
            .any(|part| ["gcc", "g++", "gfortran"].contains(&part))
}

/// Such as `clang++-19`, `aarch64-linux-android21-clang`, `cc`, `mpicxx` and `icx`.
fn may_be_clang(name: &str) -> bool {
    let stem = stem(name);
    let endings = ["cc", "c++", "cxx", "icx", "icpx"];
    let is_tool = CLANG_TOOLS.iter().any(|tool| stem.ends_with(tool));
    name.contains("clang") && !is_tool
        || stem != "nvcc" && endings.iter().any(|ending| stem.ends_with(ending))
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
            !["sh", "rm", "python3", "nasm", "clang-tidy-19"]
                .into_iter()
                .any(may_be_clang)
        );
    }
}
