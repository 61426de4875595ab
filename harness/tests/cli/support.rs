//! Runs the command in a folder of its own, and reads what it printed.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

/// Two functions that every llc compiles well. `caller` has to save rbx.
pub const CLEAN: &str = r#"; RUN: llc -mtriple=x86_64-linux-gnu -O2 %s -o - | FileCheck %s
define i32 @leaf(i32 %a, i32 %b) noinline {
  %r = shl i32 %a, %b
  ret i32 %r
}

define i32 @caller(i32 %a) {
  call void asm sideeffect "", "~{rbx}"()
  %r = call i32 @leaf(i32 %a, i32 3)
  ret i32 %r
}
"#;

/// Every llc restores rax over this function's result.
pub const FAULTY: &str = r#"; RUN: llc -mtriple=x86_64-linux-gnu -O0 %s -o -
define i32 @answer(i32 %x) nounwind "no_caller_saved_registers" {
  %r = add i32 %x, 42
  ret i32 %r
}
"#;

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

pub fn default_llc() -> regdiff::llc::Llc {
    let mut found = regdiff::llc::select(&[]).unwrap_or_else(|error| panic!("{error}"));
    found.remove(0)
}

pub struct Folder {
    root: TempDir,
    defect: &'static str,
}

impl Folder {
    /// Holds `files`, and `./stand-in`, an llc without a defect.
    pub fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self {
            root: TempDir::new().unwrap(),
            defect: "none",
        };
        for (name, text) in files {
            folder.write(name, text);
        }
        let stand_in = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stand-in-llc");
        std::os::unix::fs::symlink(stand_in, folder.path("stand-in")).unwrap();
        fs::create_dir(folder.path("tmp")).unwrap();
        folder
    }

    pub fn whose_stand_in(self, defect: &'static str) -> Self {
        Self { defect, ..self }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    /// A program that starts in this folder, and finds `regdiff` on PATH.
    pub fn program(&self, program: impl AsRef<Path>) -> Command {
        let binaries = Path::new(env!("CARGO_BIN_EXE_regdiff")).parent().unwrap();
        let mut command = Command::new(program.as_ref());
        command
            .current_dir(self.root.path())
            .env(
                "PATH",
                format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap()),
            )
            .env("TMPDIR", self.path("tmp"))
            .env("XDG_CACHE_HOME", self.path("cache"))
            .env("STARTED", self.path("started"))
            .env("DEFECT", self.defect)
            .env_remove("NO_COLOR")
            .env_remove("CLICOLOR_FORCE")
            .stdin(Stdio::null());
        command
    }

    /// `LLC` among the arguments stands for the llc that the tests run with.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_regdiff"));
        let mut words = shlex::split(arguments).unwrap();
        if words
            .iter()
            .any(|word| word == "LLC" || word == "./stand-in")
        {
            let llc = default_llc().path.display().to_string();
            words
                .iter_mut()
                .filter(|word| *word == "LLC")
                .for_each(|word| word.clone_from(&llc));
            command.env("REAL_LLC", llc);
        }
        command.args(words);
        command
    }

    pub fn run(&self, arguments: &str) -> Run {
        Run::of(&mut self.command(arguments))
    }
}

pub struct Run {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command
            .output()
            .unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            status: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, part: &str) -> Self {
        let all = format!("{}{}", self.stdout, self.stderr);
        assert!(all.contains(part), "no `{part}` in:\n{all}");
        self
    }

    fn lines(&self) -> impl Iterator<Item = Value> {
        self.stdout
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
    }

    pub fn records(&self) -> Vec<Value> {
        self.lines()
            .filter(|line| line["type"] == "result")
            .collect()
    }

    pub fn summary(&self) -> Value {
        self.lines()
            .last()
            .filter(|line| line["type"] == "summary")
            .expect("the last line is the summary")
    }

    /// The values of `keys` in each record, with spaces between them.
    pub fn columns(&self, keys: &[&str]) -> Vec<String> {
        let row = |record: &Value| {
            keys.iter()
                .map(|&key| record[key].as_str().unwrap_or("-"))
                .collect::<Vec<_>>()
                .join(" ")
        };
        self.records().iter().map(row).collect()
    }
}

#[track_caller]
pub fn wait_until(what: &str, holds: impl Fn() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(
            started.elapsed() < Duration::from_secs(60),
            "waited in vain until {what}"
        );
        std::thread::sleep(Duration::from_millis(10));
    }
}
