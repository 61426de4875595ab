//! The check `reload`: can llc read and verify the MIR that it printed?
//!
//! This check needs no parser of ours. It splits the output into YAML documents, and when llc
//! refuses a function, reports that one and tries again with the rest.

use super::{Check, Halt, Job};
use crate::input::case::documents::{self, Document};
use crate::llc::{Failure, Refusal, RefusalKind, Request};
use crate::verdict::{Excerpt, Outcome, Verdict, without_particulars};

pub(super) const CHECK: Check = Check { run, counters: &[] };

/// Each refusal costs another run that reads all of the embedded IR, and on some targets llc
/// refuses most functions. This bounds the bytes that it is given in all.
const BUDGET: usize = 48 << 20;
/// Starting llc takes about as long as reading this many bytes.
const START_UP: usize = 128 << 10;

fn run(job: &Job) -> Result<Vec<Outcome>, Halt> {
    let print = if job.flags.has_stop_point() {
        Request::own_stages()
    } else if job.is_mir() {
        Request::reprint()
    } else {
        Request::whole_pipeline()
    };
    let mut text = job.run(&print)?.stdout.clone();
    let functions = documents::functions(&text);
    let preamble = functions.first().map_or(0, |first| {
        text.lines().take(first.lines.start).map(str::len).sum()
    });
    let mut rest = functions.as_slice();
    let mut outcomes = Vec::new();
    let sound = |function: &Document| Outcome::sound(&function.name);
    for _ in 0..=BUDGET / (preamble + START_UP) {
        if rest.is_empty() {
            break;
        }
        let reload = Request::reprint().on_mir(text.as_str());
        let command = format!("{} | {}", job.command(&print), job.command(&reload));
        let (outcome, culprit) = match job.run_once(&reload) {
            Ok(_) => return Ok(outcomes.into_iter().chain(rest.iter().map(sound)).collect()),
            Err(Failure::Refused(refusal)) => unreadable(&refusal, &text, rest),
            Err(Failure::Crashed(crash)) => {
                let message = format!("llc crashes on the MIR that it printed: {}", crash.message);
                (Outcome::new(Verdict::Unreadable, "crash", message), None)
            }
            Err(failure) => return Err(job.halt(&reload, &failure).command(command)),
        };
        // llc reads and verifies one function after the other, so those before the culprit passed.
        outcomes.extend(rest[..culprit.unwrap_or(0)].iter().map(sound));
        outcomes.push(outcome.command(command));
        let Some(culprit) = culprit else {
            return Ok(outcomes);
        };
        text = documents::blank(&text, rest[0].lines.start..rest[culprit].lines.end);
        rest = &rest[culprit + 1..];
    }
    let reason = "not reloaded, since llc has refused too many functions of this file";
    outcomes.extend(
        rest.iter()
            .map(|function| Outcome::unsupported(&function.name, reason)),
    );
    Ok(outcomes)
}

/// The finding, and the index of the function that it is in.
fn unreadable(refusal: &Refusal, text: &str, functions: &[Document]) -> (Outcome, Option<usize>) {
    let line = refusal.position.map(|(line, _)| line);
    let culprit = functions.iter().position(|function| match line {
        Some(line) => function.lines.contains(&line),
        None => refusal.function.as_ref() == Some(&function.name),
    });
    let (rule, verb) = match refusal.kind {
        RefusalKind::Verifier => ("verifier", "verify"),
        _ => ("syntax", "read"),
    };
    let place = refusal
        .instruction
        .as_ref()
        .map(|text| format!(", at `{text}`"))
        .unwrap_or_default();
    let register = refusal
        .operand
        .as_deref()
        .and_then(|operand| operand.rsplit_once('$')?.1.split(['(', ' ']).next());
    let message = format!(
        "llc cannot {verb} the MIR that it printed: {}{place}",
        refusal.message
    );
    let mut outcome = Outcome::new(Verdict::Unreadable, rule, message)
        .registers(register)
        .cause(without_particulars(&refusal.message));
    outcome.function = culprit.map(|index| functions[index].name.clone());
    outcome.excerpt = refusal.position.map(|position| Excerpt::at(text, position));
    (outcome, culprit)
}
