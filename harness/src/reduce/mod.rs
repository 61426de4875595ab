//! Shrinks a case to a few lines that still show one of its findings.
//!
//! The case is edited as text, so that it stays in the syntax of the llc under test. Each edit keeps
//! the code valid, which lets many candidates share one llc run.

mod draft;
mod finding;
mod ir;
mod mir;
mod passes;
mod reducer;
mod search;
mod trial;
mod words;

use std::io;
use std::num::NonZeroUsize;
use std::time::Duration;

use crate::check::{Halt, Job};
use crate::input::case::{Case, CaseError, documents};
use crate::llc::{Language, Llc, Request, Version};
use crate::process::Moment;
use crate::run::{self, Control, Probe, Settings};
use crate::verdict::{CheckName, Record, Verdict};
use draft::Draft;
pub use reducer::Observer;
use reducer::Reducer;
use trial::Trial;

/// A candidate on which llc takes this many times as long as on the input is given up.
const PATIENCE: u32 = 10;
const LEAST_PATIENCE: Duration = Duration::from_secs(20);

/// Narrows which finding is kept.
#[derive(Clone, Debug, Default)]
pub struct Wanted {
    pub check: Option<CheckName>,
    /// A part of the signature.
    pub signature: Option<String>,
    pub function: Option<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum ReduceError {
    #[error(transparent)]
    Case(#[from] CaseError),
    #[error("{0}")]
    Input(String),
    #[error(
        "{0}: there is no such finding with llc {1}; `regdiff check` lists those that there are"
    )]
    NoFinding(String, Version),
    #[error(
        "{0}: the finding does not show again once the file is rewritten, so it stays as it is"
    )]
    Unrepeatable(String),
    #[error(transparent)]
    Output(#[from] io::Error),
}

impl From<Halt> for ReduceError {
    fn from(halt: Halt) -> Self {
        Self::Input(halt.0.message.unwrap_or_default())
    }
}

pub struct Reduced {
    pub finding: Record,
    /// How many files llc was given.
    pub files: usize,
}

/// Tells `observer` of each smaller text, as a whole case with a RUN line and an expectation.
pub fn reduce(
    case: &Case,
    llc: &Llc,
    settings: &Settings,
    wanted: &Wanted,
    jobs: NonZeroUsize,
    observer: &mut dyn Observer,
) -> Result<Reduced, ReduceError> {
    let started = Moment::now();
    let finding::Finding {
        ref case,
        mut record,
        flags,
        target,
    } = finding::choose(case, llc, settings, wanted)?;
    let mut settings = settings.clone();
    settings.quirks.extend(case.directives.quirks.clone());
    if record.verdict() != Verdict::Timeout {
        let patience = (started.elapsed() * PATIENCE).max(LEAST_PATIENCE);
        settings.limits.time = settings.limits.time.min(patience);
    }
    let input = run::text_of(case, &flags, llc, settings.limits)?;
    // A probe goes by the name, which for bitcode or a unit of a build is not that of text.
    record.origin.case += if case.language == Language::Mir {
        ".mir"
    } else {
        ".ll"
    };
    // With the triple in the RUN line, the file's own can go.
    let triple =
        flags.triple(regdiff_reimpl::text::find_triple(&input).unwrap_or(&llc.default_triple));
    let job = Job::new(case, &flags, llc, &target, settings.limits);
    let control = (settings.base.as_ref()).map(|base| Control::new(base, &job, &record, &settings));
    let control = control.transpose()?;
    drop(job);
    let probe = Probe {
        llc,
        settings: &settings,
        target: &target,
        flags: flags.with_triple(&triple),
        finding: &record,
        control: control.as_ref(),
    };
    let reads_final_code = matches!(
        record.check,
        Some(CheckName::Preserved | CheckName::Callmask | CheckName::Unwind | CheckName::Waste)
    );
    let as_written = case.language == Language::Mir
        && reads_final_code
        && probe.flags.run_passes().next().is_none();
    let trial = Trial::new(&probe, as_written, &input);
    let mut writer = CaseWriter {
        probe: &probe,
        observer,
    };
    writer.improved(&without_directives(&input))?;

    let draft = Draft::read(&input, case.language);
    let mut smallest = None;
    if draft.ir.has_plain_layout() {
        smallest = Reducer::new(&trial, draft, jobs, &mut writer).run()?;
    }
    if smallest.is_none()
        && let Some(text) = as_llc_prints_it(case, &probe)
    {
        let draft = Draft::read(&text, case.language);
        smallest = Reducer::new(&trial, draft, jobs, &mut writer).run()?;
    }
    let smallest = smallest.ok_or_else(|| ReduceError::Unrepeatable(case.name.clone()))?;
    let complete = probe.as_complete_case(&smallest);
    let complete = complete.unwrap_or_else(|| probe.as_case(&smallest, &record));
    observer.improved(&complete)?;
    let files = trial.files();
    Ok(Reduced {
        finding: record,
        files,
    })
}

/// For a layout that the reducer does not follow, such as two instructions on a line.
fn as_llc_prints_it(case: &Case, probe: &Probe) -> Option<String> {
    let is_mir = case.language == Language::Mir;
    let request = if is_mir {
        Request::reprint()
    } else {
        Request::disassembly()
    };
    let command = probe.llc.command(&probe.flags, &request, case.input());
    let output = probe
        .llc
        .run(command, &probe.flags, probe.settings.limits)
        .ok()?;
    Some(if is_mir {
        output.stdout
    } else {
        documents::embedded_ir(&output.stdout)
    })
}

/// The input less the comments that would be at odds with a new RUN line.
fn without_directives(text: &str) -> String {
    let is_directive = |line: &str| {
        line.trim_start().starts_with([';', '#'])
            && (line.contains("RUN:") || line.contains("regdiff-"))
    };
    text.split_inclusive('\n')
        .filter(|line| !is_directive(line))
        .collect()
}

/// Puts a case's header on each text.
struct CaseWriter<'a> {
    probe: &'a Probe<'a>,
    observer: &'a mut dyn Observer,
}

impl Observer for CaseWriter<'_> {
    fn improved(&mut self, text: &str) -> io::Result<()> {
        // The registers may change as the code does.
        let mut finding = self.probe.finding.clone();
        finding.outcome.registers.clear();
        self.observer.improved(&self.probe.as_case(text, &finding))
    }

    fn trying(&mut self, what: &str, lines: usize) {
        self.observer.trying(what, lines);
    }
}
