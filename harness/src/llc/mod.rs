//! Finding and running llc. This is the only code that spells its flags and reads its messages.

mod allowed;
mod build;
mod disassemble;
mod discover;
mod failure;
mod flags;
mod masks;
mod memo;
mod opt;
mod pass;
mod pipeline;
mod request;
mod spelling;
mod version;
mod vocabulary;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use regdiff_reimpl::dialect::Dialect;
use regdiff_reimpl::target::Triple;

use crate::process::{self, Command, Limits, into_text};
pub use build::Build;
pub use discover::{DiscoveryError, at, installed, of_producer, select};
pub use failure::{Crash, Failure, Refusal, RefusalKind};
pub use flags::{Flags, FlagsError, Invocation};
pub use opt::{OptRun, readable};
pub use pass::Pass;
pub use pipeline::{Pipeline, Stage};
pub use request::Request;
pub use version::Version;
pub(crate) use vocabulary::Vocabulary;

/// What a file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Language {
    Ir,
    Bitcode,
    Mir,
}

impl Language {
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "ll" => Some(Self::Ir),
            "bc" => Some(Self::Bitcode),
            "mir" => Some(Self::Mir),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Input<'a> {
    File(&'a Path),
    Text(Language, &'a str),
}

/// What a successful run printed.
#[derive(Debug)]
pub struct Output {
    pub stdout: String,
    pub stderr: String,
}

/// One llc program.
#[derive(Clone, Debug)]
pub struct Llc {
    pub path: PathBuf,
    pub version: Version,
    pub default_triple: String,
    dialect: Dialect,
    /// What `--version` printed.
    banner: Arc<str>,
    /// The features, without their signs, that some run of this llc or of a clone did not know.
    unknown_features: Arc<Mutex<BTreeSet<String>>>,
    known_flags: memo::Memo<String, bool>,
    pipelines: pipeline::Pipelines,
    spellings: Arc<spelling::Spellings>,
    /// The programs and libraries of LLVM that it runs.
    loaded: Arc<BTreeSet<PathBuf>>,
    build: Arc<OnceLock<Option<Build>>>,
}

impl Llc {
    pub fn has_assertions(&self) -> bool {
        self.banner.contains("with assertions")
    }

    /// The back ends that were built, each by the name of its folder in lower case.
    pub fn back_ends(&self) -> BTreeSet<&str> {
        // Of the back ends that regdiff has no tables for.
        const BY_PREFIX: [(&str, &str); 6] = [
            ("amdgcn", "amdgpu"),
            ("wasm", "webassembly"),
            ("mips", "mips"),
            ("nvptx", "nvptx"),
            ("sparc", "sparc"),
            ("spirv", "spirv"),
        ];
        let list = self
            .banner
            .split_once("Registered Targets:")
            .unwrap_or_default()
            .1;
        let back_end = |target| {
            if let Ok(triple) = Triple::parse(Vocabulary::spelling_of_march(target)) {
                return triple.arch.name();
            }
            let known = BY_PREFIX
                .iter()
                .find(|(prefix, _)| str::starts_with(target, prefix));
            known.map_or(target, |(_, name)| *name)
        };
        (list
            .lines()
            .filter_map(|line| line.split_whitespace().next()))
        .map(back_end)
        .collect()
    }

    /// The same for every name of one program.
    pub fn real_path(&self) -> Option<PathBuf> {
        process::locate(&self.path, Path::new("."))?
            .canonicalize()
            .ok()
    }

    /// The command that carries out `request` on `input`, for a compilation that `flags` describe.
    pub fn command(&self, flags: &Flags, request: &Request, input: Input) -> Command {
        let flags = self.spell_passes(request.flags(flags, &self.dialect));
        let command = Command::new(&self.path)
            // Symbolizing a stack trace takes five times as long as the run that crashed.
            .env("LLVM_DISABLE_SYMBOLIZATION", "1")
            .args(flags.words());
        let command = match input {
            // llc would read such a name as a flag or as a file of flags.
            Input::File(path) if path.to_string_lossy().starts_with(['-', '@']) => {
                command.arg(Path::new(".").join(path))
            }
            Input::File(path) => command.arg(path),
            Input::Text(Language::Mir, text) => command.arg("-x=mir").stdin(text),
            Input::Text(_, text) => command.stdin(text),
        };
        command.args(["-o", "-"])
    }

    /// Runs a command that [`Self::command`] made from `flags`.
    pub fn run(&self, command: Command, flags: &Flags, limits: Limits) -> Result<Output, Failure> {
        let (stdout, stderr) = self.run_for_bytes(command, flags, limits)?;
        let stdout = into_text(stdout);
        Ok(Output { stdout, stderr })
    }

    /// The same for an output that is not text. Standard error comes second.
    pub fn run_for_bytes(
        &self,
        command: Command,
        flags: &Flags,
        limits: Limits,
    ) -> Result<(Vec<u8>, String), Failure> {
        let finished = command.run(limits).map_err(|error| {
            Failure::System(format!("cannot run {}: {error}", self.path.display()))
        })?;
        let unknown = finished.stderr.lines().filter_map(|line| {
            let (feature, _) = line.split_once("' is not a recognized feature")?;
            Some(feature.trim_start_matches(['\'', '+', '-']).to_owned())
        });
        self.unknown_features().extend(unknown);
        match Failure::of(&finished, flags, limits, &self.dialect) {
            Some(failure) => Err(failure),
            None => Ok((finished.stdout, finished.stderr)),
        }
    }

    /// Whether it has an option of this name.
    pub fn knows(&self, flag: &str) -> bool {
        self.known_flags.get(flag).unwrap_or_else(|| {
            let question = Command::new(&self.path).args([flag, "--version"]);
            let Ok(answer) = question.run(discover::LIMITS) else {
                return true;
            };
            let is_known = !answer.stderr.contains(failure::UNKNOWN_FLAG);
            self.known_flags.keep(flag.to_owned(), is_known)
        })
    }

    /// For a run whose answer is kept for all later cases, which one kill must not spoil.
    fn ask(&self, command: &Command, flags: &Flags, limits: Limits) -> Result<Output, Failure> {
        match self.run(command.clone(), flags, limits) {
            Err(Failure::System(_)) => self.run(command.clone(), flags, limits),
            answer => answer,
        }
    }

    /// The features of `-mattr` in `flags` that a run so far has ignored as unknown.
    pub fn ignored_features<'a>(&self, flags: &'a Flags) -> Vec<&'a str> {
        let unknown = self.unknown_features();
        let asked = flags.value("mattr").unwrap_or_default().split(',');
        asked
            .filter(|feature| {
                unknown.contains(&feature.trim_start_matches(['+', '-']).to_lowercase())
            })
            .collect()
    }

    fn unknown_features(&self) -> MutexGuard<'_, BTreeSet<String>> {
        self.unknown_features
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }
}
