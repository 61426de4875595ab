//! Runs a folder of cases as tests, through libtest-mimic.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::{Arc, OnceLock};

use anstream::StripStream;
use libtest_mimic::{Arguments, Completion, Failed, Trial};

use crate::input::{self, Source};
use crate::llc::{self, DiscoveryError, Llc};
use crate::report::Terminal;
use crate::run::{self, Settings};
use crate::verdict::{Policy, Record, Status, Summary, Verdict};

/// One test for each `.ll`, `.bc` and `.mir` file under a folder.
///
/// A test passes when `regdiff check --deny unsupported` would pass on its file, and is ignored when
/// the case is `skipped`. The llc is `$LLC`, else `llc` on PATH, else the newest `llc-N`; without
/// one, every test fails.
///
/// Put this in a test target that has `harness = false`:
///
/// ```no_run
/// fn main() -> std::process::ExitCode {
///     regdiff::Trials::new("tests/cases").run()
/// }
/// ```
#[derive(Clone, Debug)]
pub struct Trials {
    folder: PathBuf,
    allow_exec: bool,
}

impl Trials {
    /// Cargo starts tests in their package's folder, so a relative path counts from there.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self {
            folder: folder.into(),
            allow_exec: false,
        }
    }

    /// Whether the cases that name the `exec` check get it. It executes their code, and needs
    /// clang, lld and qemu-user.
    #[must_use]
    pub fn allow_exec(self, allow_exec: bool) -> Self {
        Self { allow_exec, ..self }
    }

    /// Runs, lists or filters the tests as the program's arguments say, for `cargo test` and nextest.
    pub fn run(self) -> ExitCode {
        let settings = Arc::new(Settings {
            allow_exec: self.allow_exec,
            ..Settings::default()
        });
        let arguments = Arguments::from_args();
        // nextest starts this program once per test, so llc is only looked for when it is needed.
        let llcs = Arc::new(OnceLock::new());
        let trial = |source: Source| {
            let name = source.name();
            let name = name
                .strip_prefix(&*self.folder.to_string_lossy())
                .filter(|rest| !rest.is_empty())
                .unwrap_or(&name);
            let (settings, llcs) = (Arc::clone(&settings), Arc::clone(&llcs));
            // nextest learns what is ignored from the list alone, and takes a later skip for a pass.
            let is_ignored = (arguments.list || arguments.ignored)
                && will_be_skipped(&source, llcs.get_or_init(|| llc::select(&[])), &settings);
            Trial::ignorable_test(name.trim_start_matches('/'), move || {
                test(&source, llcs.get_or_init(|| llc::select(&[])), &settings)
            })
            .with_ignored_flag(is_ignored)
        };
        let mut trials: Vec<_> = input::collect(&[&self.folder])
            .into_iter()
            .map(trial)
            .collect();
        if trials.is_empty() {
            let message = format!("no .ll, .bc or .mir file under {}", self.folder.display());
            trials.push(Trial::test("cases", || Err(message.into())));
        }
        libtest_mimic::run(&arguments, trials).exit_code()
    }
}

fn will_be_skipped(
    source: &Source,
    llcs: &Result<Vec<Llc>, DiscoveryError>,
    settings: &Settings,
) -> bool {
    let (Ok(llcs), Ok(case)) = (llcs, source.load()) else {
        return false;
    };
    llcs.iter()
        .all(|llc| settings.reason_to_skip(&case, llc).is_some())
}

fn test(
    source: &Source,
    llcs: &Result<Vec<Llc>, DiscoveryError>,
    settings: &Settings,
) -> Result<Completion, Failed> {
    let policy = &Policy::denying(Verdict::Unsupported);
    let judge = |llc| run::judge_source(source, llc, settings);
    let llcs = llcs.as_ref()?;
    let records: Vec<Record> = llcs.iter().flat_map(judge).collect();
    if !records.is_empty()
        && records
            .iter()
            .all(|record| record.verdict() == Verdict::Skipped)
    {
        return Ok(Completion::Ignored {
            reason: records[0].outcome.message.clone(),
        });
    }
    let mut summary = Summary::new(policy);
    summary.add(&records);
    if summary.status() == Status::Passed {
        return Ok(Completion::Completed);
    }
    let (mut terminal, mut text) = (Terminal::new(false, policy), StripStream::new(Vec::new()));
    terminal.records(&mut text, &records)?;
    terminal.summary(&mut text, &summary)?;
    Err(String::from_utf8_lossy(&text.into_inner()).into())
}
