//! A rustc command, and the llc flags that set up the code generator as it does.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use serde::{Deserialize, Serialize};

use crate::llc::Flags;
use crate::process::{Command, Limits, into_text};

/// The end of the name of a file that holds an [`Invocation`].
pub(super) const RECORD: &str = ".regdiff-1.json";
/// rustc writes the CPU and the features of its target machine into this function's attributes.
const PROBE: &str = "#![no_std]\n#[no_mangle] pub fn probe() {}";

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Invocation {
    folder: PathBuf,
    /// The program comes first.
    words: Vec<String>,
}

impl Invocation {
    /// `None` unless cargo is compiling a crate: it also asks questions, and so do build scripts.
    pub fn of(words: &[OsString]) -> io::Result<Option<Self>> {
        let mut expanded = Vec::new();
        for word in words.iter().map(|word| word.to_string_lossy()) {
            match word.strip_prefix('@') {
                Some(file) => expanded.extend(fs::read_to_string(file)?.lines().map(str::to_owned)),
                None => expanded.push(word.into_owned()),
            }
        }
        let command = Self {
            folder: env::current_dir()?,
            words: expanded,
        };
        let has = |flag| command.values(flag).next().is_some();
        Ok(["--crate-name", "--out-dir", "--json"]
            .into_iter()
            .all(has)
            .then_some(command))
    }

    /// Those of a flag, whether they follow it as the next word, after `=` or directly.
    pub fn values<'a>(&'a self, flag: &'a str) -> impl Iterator<Item = &'a str> {
        let value = move |(index, word): (usize, &'a String)| match word.strip_prefix(flag)? {
            "" => self.words.get(index + 1).map(String::as_str),
            rest if flag.starts_with("--") => rest.strip_prefix('='),
            rest => Some(rest),
        };
        self.words.iter().enumerate().filter_map(value)
    }

    pub fn options<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        let all = self.values("-C").chain(self.values("--codegen"));
        all.filter_map(move |option| {
            let (own, value) = option.split_once('=').unwrap_or((option, ""));
            (own.replace('_', "-") == name).then_some(value)
        })
    }

    /// The last value of a `-C` option.
    pub fn option<'a>(&'a self, name: &'a str) -> Option<&'a str> {
        self.options(name).last()
    }

    pub fn name(&self) -> &str {
        self.values("--crate-name").next().unwrap_or_default()
    }

    /// A build script or a procedural macro.
    pub fn is_for_the_build(&self) -> bool {
        self.name().starts_with("build_script_")
            || self.values("--crate-type").any(|it| it == "proc-macro")
    }

    /// Whether it generates the code of its dependencies too.
    pub fn runs_lto(&self) -> bool {
        (self.option("lto")).is_some_and(|it| !["off", "no", "n", "false"].contains(&it))
    }

    pub fn out_folder(&self) -> PathBuf {
        self.folder
            .join(self.values("--out-dir").next().unwrap_or_default())
    }

    /// How the name of each of its files starts, apart from a `lib`.
    pub fn stem(&self) -> String {
        format!(
            "{}{}",
            self.name(),
            self.option("extra-filename").unwrap_or_default()
        )
    }

    fn writes(file: &str, stem: &str) -> bool {
        let start = file.split('.').next().unwrap_or_default();
        start == stem || start.strip_prefix("lib") == Some(stem) && !file.contains(".rcgu.")
    }

    /// What it has written.
    pub fn files(&self) -> io::Result<Vec<PathBuf>> {
        let (stem, mut files) = (self.stem(), Vec::new());
        for entry in fs::read_dir(self.out_folder())? {
            let entry = entry?;
            if Self::writes(&entry.file_name().to_string_lossy(), &stem) {
                files.push(entry.path());
            }
        }
        files.sort();
        Ok(files)
    }

    /// A folder that belongs to this compilation alone.
    pub fn own_folder(&self, purpose: &str) -> PathBuf {
        self.out_folder().join(format!("{}.{purpose}", self.stem()))
    }

    /// The same, after removing it.
    pub fn cleared_folder(&self, purpose: &str) -> io::Result<PathBuf> {
        let folder = self.own_folder(purpose);
        if folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        Ok(folder)
    }

    pub fn save(&self) -> io::Result<()> {
        fs::write(
            self.out_folder().join(self.stem() + RECORD),
            serde_json::to_vec(self)?,
        )
    }

    pub fn llvm_major(&self) -> Option<u32> {
        let banner = self.ask(&[], &["-vV"]);
        banner
            .split_once("LLVM version: ")?
            .1
            .split('.')
            .next()?
            .parse()
            .ok()
    }

    fn level(&self) -> &str {
        let has_shorthand = self.words.iter().any(|word| word == "-O");
        match self.option("opt-level") {
            Some("s" | "z") => "2",
            Some(level) => level,
            None if has_shorthand => "3",
            None => "0",
        }
    }

    /// What rustc prints for a crate of one function, on the same target.
    fn ask(&self, machine: &[String], question: &[&str]) -> String {
        let command = Command::new(&self.words[0]).in_folder(&self.folder);
        let answer = command
            .args(machine)
            .args(question)
            .stdin(PROBE)
            .output(Limits {
                memory: None,
                ..Limits::default()
            });
        // Without an answer, llc has the attributes of each function, and `shipped` shows what is missing.
        into_text(answer.unwrap_or_default())
    }
}

/// The answers of rustc, by the flags that choose the target.
#[derive(Default)]
pub(super) struct Settings(HashMap<Vec<String>, (Vec<String>, Option<PathBuf>)>);

impl Settings {
    /// llc's flags, and the folder where `rustup component add llvm-tools` puts rustc's own llc.
    pub fn of(&mut self, command: &Invocation) -> (Flags, Option<PathBuf>) {
        let mut machine: Vec<_> = command
            .values("--target")
            .map(|it| format!("--target={it}"))
            .collect();
        for name in ["target-cpu", "target-feature"] {
            machine.extend(
                command
                    .options(name)
                    .map(|value| format!("-C{name}={value}")),
            );
        }
        let (mut words, tools) = (self.0.entry(machine))
            .or_insert_with_key(|machine| (of_machine(command, machine), tools(command)))
            .clone();
        words.push(format!("-O{}", command.level()));
        let model = command
            .option("relocation-model")
            .filter(|it| !["pic", "pie"].contains(it));
        words.extend(model.map(|model| format!("-relocation-model={model}")));
        let own = command.options("llvm-args").flat_map(str::split_whitespace);
        words.extend(own.map(str::to_owned));
        (Flags::from_compiler(&words), tools)
    }
}

/// Under LTO, the functions of `std` do not carry the CPU and the features.
fn of_machine(command: &Invocation, machine: &[String]) -> Vec<String> {
    let ir = command.ask(machine, &["-", "--crate-type=lib", "--emit=llvm-ir=-"]);
    let flag = |(attribute, flag)| {
        let value = ir
            .split_once(&format!("\"{attribute}\"=\""))?
            .1
            .split('"')
            .next()?;
        (!value.is_empty()).then(|| format!("-{flag}={value}"))
    };
    let pairs = [("target-cpu", "mcpu"), ("target-features", "mattr")];
    pairs.into_iter().filter_map(flag).collect()
}

fn tools(command: &Invocation) -> Option<PathBuf> {
    let libraries = command.ask(&[], &["--print=target-libdir"]);
    Some(Path::new(libraries.trim_end()).with_file_name("bin")).filter(|it| it.is_absolute())
}
