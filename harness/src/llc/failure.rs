//! Reads why an llc run failed. The exit status alone does not tell a crash from a refusal.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use regdiff_reimpl::dialect::Dialect;

use super::Flags;
use crate::process::{Ending, Finished, Limits, OUT_OF_MEMORY};

pub(super) const UNKNOWN_FLAG: &str = "Unknown command line argument";
/// Parts of the messages with which llc turns down its flags, on some versions by aborting.
const BAD_FLAGS: &[&str] = &[
    UNKNOWN_FLAG,
    " option: ",
    "is not registered",
    "Cannot stop compilation",
    "Cannot start",
    "run-pass is for .mir file only",
    "code requested on a subtarget",
    "invalid optimization level",
];
const NO_TARGET: &[&str] = &[
    "unable to get target for",
    "invalid target '",
    "No available targets",
];
const BROKEN_IR: &[&str] = &["input module is broken", "input module cannot be verified"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    /// The input or the flags are at fault.
    Refused(Box<Refusal>),
    Crashed(Crash),
    TimedOut(Crash),
    /// llc could not be run at all, or was killed from outside.
    System(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RefusalKind {
    /// The input does not parse.
    Syntax,
    /// The input parses, but the machine verifier rejects it.
    Verifier,
    Flags,
    /// The CPU of `-mcpu` is unknown to this llc.
    Cpu,
    /// This llc was built without the target, or there is no such target.
    Target,
    Other,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    pub kind: RefusalKind,
    pub message: String,
    /// Line and column as llc prints them, counted from 1.
    pub position: Option<(usize, usize)>,
    /// The rest come from the machine verifier.
    pub function: Option<String>,
    pub instruction: Option<String>,
    pub operand: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Crash {
    /// `fatal-error`, `assertion`, `verifier`, `signal`, `exit-status`, `memory-limit`, `output-limit` or `time-limit`.
    pub rule: &'static str,
    pub message: String,
    pub pass: Option<String>,
    pub function: Option<String>,
}

impl Failure {
    pub(super) fn of(
        run: &Finished,
        flags: &Flags,
        limits: Limits,
        dialect: &Dialect,
    ) -> Option<Self> {
        let stderr = run.stderr.as_str();
        let status = match run.ending {
            Ending::Exited(status) => status,
            Ending::TimedOut => {
                let message = format!("no result after {} s", limits.time.as_secs_f64());
                return Some(Self::TimedOut(Crash::new("time-limit", message, stderr)));
            }
            Ending::Flooded => {
                let message = format!("more than {} MiB of output", limits.output >> 20);
                return Some(Self::Crashed(Crash::new("output-limit", message, stderr)));
            }
        };
        // llc only warns and goes on with a generic CPU, so that a misspelt one would seem to pass.
        let unknown_cpu = flags
            .value("mcpu")
            .map(|cpu| format!("'{cpu}' is not a recognized processor"));
        if let Some(message) = unknown_cpu.filter(|message| stderr.contains(message)) {
            return Some(Self::Refused(
                Refusal::new(RefusalKind::Cpu, &message).into(),
            ));
        }
        if status.success() {
            return None;
        }
        Some(refusal(stderr, status, dialect).map_or_else(
            || Self::Crashed(crash(stderr, status)),
            |refusal| Self::Refused(refusal.into()),
        ))
    }
}

impl Refusal {
    fn new(kind: RefusalKind, line: &str) -> Self {
        let message = line
            .rsplit_once("error: ")
            .or(line.split_once("LLVM ERROR: "))
            .map_or(line, |parts| parts.1);
        Self {
            kind,
            message: message.trim().to_owned(),
            position: None,
            function: None,
            instruction: None,
            operand: None,
        }
    }
}

impl Crash {
    pub fn is_in_mir_printer(&self) -> bool {
        self.pass.as_deref() == Some("MIR Printing Pass")
    }

    fn new(rule: &'static str, message: String, stderr: &str) -> Self {
        // The innermost entry of the stack dump reads: Running pass 'NAME' on function '@NAME'
        let running = stderr
            .lines()
            .rev()
            .find_map(|line| line.split_once("Running pass '")?.1.split_once("' on "));
        let function =
            running.and_then(|(_, place)| place.strip_prefix("function '@")?.strip_suffix('\''));
        Self {
            rule,
            message,
            pass: running.map(|(pass, _)| pass.to_owned()),
            function: function
                .map(|name| name.trim_matches('"'))
                .or(after(stderr, "- function:"))
                .map(str::to_owned),
        }
    }
}

fn refusal(stderr: &str, status: ExitStatus, dialect: &Dialect) -> Option<Refusal> {
    let exited = status.code() == Some(1);
    if exited && let Some(refusal) = stderr.lines().find_map(located_error) {
        return Some(refusal);
    }
    for (kind, parts) in [
        (RefusalKind::Target, NO_TARGET),
        (RefusalKind::Flags, BAD_FLAGS),
    ] {
        if let Some(line) = line_with(stderr, parts) {
            return Some(Refusal::new(kind, line));
        }
    }
    if let Some(complaint) = verifier_complaint(stderr) {
        // Once a pass has run, the bad code is llc's own.
        let is_input = !stderr.contains("Running pass") && !stderr.contains("\n# After ");
        return is_input.then(|| Refusal {
            function: after(stderr, "- function:").map(str::to_owned),
            instruction: after(stderr, "- instruction:").map(str::to_owned),
            operand: after(stderr, "- operand ")
                .and_then(|rest| Some(rest.split_once(':')?.1.trim().to_owned())),
            ..Refusal::new(RefusalKind::Verifier, complaint)
        });
    }
    if line_with(stderr, BROKEN_IR).is_some() {
        return Some(Refusal::new(RefusalKind::Syntax, stderr.lines().next()?));
    }
    let internal = stderr.contains("LLVM ERROR: ") && !dialect.pipeline.fatal_errors_abort;
    let line = line_with(stderr, &["error: ", "LLVM ERROR: "]).filter(|_| exited && !internal)?;
    Some(Refusal::new(RefusalKind::Other, line))
}

/// Reads `FILE:LINE:COLUMN: MESSAGE`, which has its `error: ` before the file or before the message.
fn located_error(line: &str) -> Option<Refusal> {
    // llc 14 gives up on opaque pointers with a warning that is in fact its only error.
    line_with(line, &["error: ", "warning: ptr type"])?;
    line.match_indices(": ").find_map(|(end, _)| {
        let mut parts = line[..end].rsplit(':');
        let (column, row) = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
        let message = line[end + 2..].trim_start_matches("warning: ");
        // Errors of code generation are located at `<unknown>:0:0`, or in inline assembly.
        let in_input = row > 0 && !line.contains("<inline asm>");
        in_input.then(|| Refusal {
            position: Some((row, column)),
            ..Refusal::new(RefusalKind::Syntax, message)
        })
    })
}

fn crash(stderr: &str, status: ExitStatus) -> Crash {
    let (rule, message) = if let Some(line) = line_with(stderr, &OUT_OF_MEMORY) {
        ("memory-limit", line.to_owned())
    } else if let Some(complaint) = verifier_complaint(stderr) {
        ("verifier", complaint.to_owned())
    } else if let Some(error) = after(stderr, "LLVM ERROR: ") {
        ("fatal-error", error.to_owned())
    } else if let Some(line) = line_with(stderr, &["Assertion", "UNREACHABLE"]) {
        ("assertion", line.to_owned())
    } else if status.signal().is_some() {
        ("signal", status.to_string())
    } else {
        let first_words = stderr.lines().next().unwrap_or("no message");
        ("exit-status", format!("{status}, {first_words}"))
    };
    Crash::new(rule, message, stderr)
}

fn verifier_complaint(stderr: &str) -> Option<&str> {
    Some(after(stderr, "*** Bad machine code: ")?.trim_end_matches(" ***"))
}

fn line_with<'a>(text: &'a str, parts: &[&str]) -> Option<&'a str> {
    text.lines()
        .find(|line| parts.iter().any(|part| line.contains(part)))
}

/// The rest of the first line that has `label`.
fn after<'a>(text: &'a str, label: &str) -> Option<&'a str> {
    Some(text.split_once(label)?.1.lines().next()?.trim())
}
