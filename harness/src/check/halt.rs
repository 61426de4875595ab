//! The error with which a check gives up. It holds the outcome to report, such as `unsupported` or
//! `llc-crash`.

use regdiff_reimpl::dialect::Dialect;
use regdiff_reimpl::target::Target;
use regdiff_reimpl::text::{Cause, ParseError};

use super::added_flags;
use crate::input::case::Case;
use crate::llc::{Crash, Failure, Llc, Refusal, RefusalKind};
use crate::verdict::{Excerpt, Outcome, Verdict};

/// Ends a check early. Any outcome converts into one.
#[derive(Clone, Debug)]
pub struct Halt(pub Box<Outcome>);

impl From<Outcome> for Halt {
    fn from(outcome: Outcome) -> Self {
        Self(Box::new(outcome))
    }
}

impl From<std::io::Error> for Halt {
    fn from(error: std::io::Error) -> Self {
        Self::system(error.to_string())
    }
}

impl Halt {
    /// The rule of an outcome that is the machine's fault, and might not come again.
    pub const SYSTEM: &str = "system";
    /// The rule of a function that llc compiles, but crashes on when it prints its MIR.
    pub const UNPRINTABLE: &str = "mir-printer";

    pub fn system(message: impl Into<String>) -> Self {
        Outcome::new(Verdict::Invalid, Self::SYSTEM, message).into()
    }

    pub fn unsupported(rule: &str, reason: impl Into<String>) -> Self {
        Outcome::new(Verdict::Unsupported, rule, reason).into()
    }

    pub fn command(self, command: String) -> Self {
        self.0.command(command).into()
    }

    /// A run on the case itself failed.
    pub fn failed(failure: &Failure, case: &Case, llc: &Llc) -> Self {
        match failure {
            Failure::Refused(refusal) => refused(refusal, case, llc).into(),
            Failure::Crashed(crash) if crash.rule == added_flags::RULE => {
                let message = format!("llc stopped with an error: {}", crash.message);
                let mut outcome = Outcome::new(Verdict::LlcCrash, crash.rule, message);
                outcome.cause.extend(crash.pass.clone());
                outcome.conditions = Some(outcome.cause.clone());
                outcome.into()
            }
            Failure::Crashed(crash) => crashed(Verdict::LlcCrash, "crashed", crash).into(),
            Failure::TimedOut(crash) => crashed(Verdict::Timeout, "ran out of time", crash).into(),
            Failure::System(message) => Self::system(message),
        }
    }

    pub(super) fn unprintable(crash: &Crash, llc: &Llc) -> Self {
        let reason = format!(
            "llc {} compiles the function, but crashes when it prints its MIR",
            llc.version
        );
        let mut halt = Self::unsupported(Self::UNPRINTABLE, reason);
        halt.0.function.clone_from(&crash.function);
        halt
    }

    /// llc refused text that a check made, for which the case cannot be blamed.
    pub(super) fn refused_intermediate(refusal: &Refusal) -> Self {
        Self::unsupported(
            "intermediate",
            format!(
                "llc refuses the code that this check gave it: {}",
                refusal.message
            ),
        )
    }

    /// We cannot read text that llc printed or accepts.
    pub fn unparsed(error: &ParseError, text: &str, target: &Target) -> Self {
        let (rule, message) = match error.cause {
            Cause::UnknownRegister(_) | Cause::UnknownOpcode(_) | Cause::UnknownMask(_) => (
                "tables",
                format!(
                    "{} in the tables of LLVM {}; run `regdiff tables --llvm-config PATH` with the llvm-config of this llc",
                    error.cause,
                    target.tables.version(),
                ),
            ),
            _ => (
                "syntax",
                format!("regdiff cannot read MIR that llc can, at {error}"),
            ),
        };
        let excerpt = Excerpt::of_line(text, error.position.line as usize);
        Outcome::new(Verdict::Unsupported, rule, message)
            .excerpt(excerpt)
            .into()
    }
}

fn crashed(verdict: Verdict, what: &str, crash: &Crash) -> Outcome {
    let in_pass = crash
        .pass
        .as_ref()
        .map(|pass| format!(" in pass '{pass}'"))
        .unwrap_or_default();
    let on_function = crash
        .function
        .as_ref()
        .map(|name| format!(" on function '{name}'"))
        .unwrap_or_default();
    let mut outcome = Outcome::new(
        verdict,
        crash.rule,
        format!("llc {what}{in_pass}{on_function}: {}", crash.message),
    );
    outcome.function.clone_from(&crash.function);
    outcome.cause.extend(crash.pass.clone());
    outcome
}

fn refused(refusal: &Refusal, case: &Case, llc: &Llc) -> Outcome {
    let Refusal {
        kind,
        message,
        position,
        function,
        instruction,
        ..
    } = refusal;
    let (name, version) = (&case.name, &llc.version);
    let invalid = |rule, message| Outcome::new(Verdict::Invalid, rule, message);
    match (kind, position) {
        (RefusalKind::Target, _) => Outcome::new(
            Verdict::Skipped,
            "target",
            format!("llc {version} lacks the target: {message}"),
        ),
        (RefusalKind::Flags, _) => invalid(
            "flags",
            format!("{name}: llc {version} refuses the flags: {message}"),
        ),
        (RefusalKind::Cpu, _) => invalid("cpu", format!("{name}: {message} in llc {version}")),
        (RefusalKind::Verifier, _) => {
            let place = instruction
                .as_ref()
                .map(|text| format!(", at `{text}`"))
                .unwrap_or_default();
            let message = format!("{name}: llc's verifier refuses the input: {message}{place}");
            Outcome {
                function: function.clone(),
                ..invalid("verifier", message)
            }
        }
        (_, Some((line, column))) => {
            let offending = case.text.lines().nth(line - 1).unwrap_or_default();
            let hint = version_hint(message, offending, case, llc);
            invalid("syntax", format!("{name}:{line}:{column}: {message}{hint}"))
                .excerpt(Excerpt::at(&case.text, (*line, *column)))
        }
        (_, None) => invalid(
            "refused",
            format!("{name}: {message}{}", version_hint(message, "", case, llc)),
        ),
    }
}

/// Says so when the input seems to come from another version of LLVM than the llc that refused it.
fn version_hint(message: &str, line: &str, case: &Case, llc: &Llc) -> String {
    let major = llc.version.major();
    let number_after = |text: &str, label| {
        let digits = text
            .split_once(label)?
            .1
            .split(|c: char| !c.is_ascii_digit())
            .next()?;
        digits.parse::<u32>().ok()
    };
    let producer = number_after(message, "Producer: 'LLVM")
        .or_else(|| number_after(&case.text, "clang version "));
    let later_syntax = Dialect::of(major).pipeline.later_syntax;
    let needs = later_syntax
        .iter()
        .filter(|(word, _)| has_word(line, word))
        .map(|&(_, since)| since)
        .max();
    let says = |parts: &[&str]| parts.iter().any(|part| message.contains(part));
    match (producer.filter(|&producer| producer != major), needs) {
        (Some(producer), _) => {
            let age = if producer > major { "newer" } else { "older" };
            format!(
                "; the input was written by LLVM {producer}, which is {age} than llc {major}, so install llc {producer} or name it with --llc"
            )
        }
        (None, Some(since)) => {
            format!("; this is the syntax of LLVM {since}, which is newer than llc {major}")
        }
        (None, None) if says(&["no longer supported"]) => {
            format!("; this is the syntax of an LLVM that is older than llc {major}")
        }
        (None, None)
            if says(&[
                "unknown key",
                "unknown machine instruction",
                "unterminated attribute group",
            ]) =>
        {
            format!("; the input may be from an LLVM that is newer or older than llc {major}")
        }
        (None, None) => String::new(),
    }
}

fn has_word(line: &str, word: &str) -> bool {
    let in_name = |c: char| c.is_alphanumeric() || "%@._".contains(c);
    line.match_indices(word).any(|(start, _)| {
        let continues =
            word.ends_with(char::is_alphabetic) && line[start + word.len()..].starts_with(in_name);
        !line[..start].ends_with(in_name) && !continues
    })
}
