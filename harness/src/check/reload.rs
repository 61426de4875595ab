//! Can llc read and verify what it printed?
//!
//! This check needs no parser of ours. It splits the output into YAML documents, and when llc
//! refuses a function, reports that one and tries again with the rest.

use super::{Check, Halt, Job};
use crate::case::documents::{self, Document};
use crate::llc::{Failure, Refusal, RefusalKind, Request};
use crate::verdict::{Excerpt, Outcome, Verdict};

pub(super) const CHECK: Check = Check { run, counters: &[] };

/// Each refusal costs another run on the whole file, and real code can have hundreds.
const MAX_REFUSALS: usize = 16;

fn run(job: &Job) -> Result<Vec<Outcome>, Halt> {
    let print = if job.flags.has_stop_point() {
        Request::own_stages()
    } else if job.is_mir() {
        Request::reprint()
    } else {
        Request::whole_pipeline()
    };
    let printed = job.run(&print)?;
    let mut text = printed.stdout.clone();
    let mut outcomes = Vec::new();
    loop {
        let functions = documents::functions(&text);
        if functions.is_empty() {
            return Ok(outcomes);
        }
        if outcomes.len() == MAX_REFUSALS {
            let reason = format!(
                "not reloaded, since llc has refused {MAX_REFUSALS} functions of this file"
            );
            outcomes.extend(
                functions
                    .iter()
                    .map(|function| Outcome::unsupported(&function.name, &reason)),
            );
            return Ok(outcomes);
        }
        let reload = Request::reprint().on_mir(text.as_str());
        let command = format!("{} | {}", job.command(&print), job.command(&reload));
        let (outcome, culprit) = match job.run_once(&reload) {
            Ok(_) => {
                outcomes.extend(
                    functions
                        .iter()
                        .map(|function| Outcome::sound(&function.name)),
                );
                return Ok(outcomes);
            }
            Err(Failure::Refused(refusal)) => unreadable(&refusal, &text, &functions),
            Err(failure) => return Err(job.halt(&reload, &failure).command(command)),
        };
        outcomes.push(outcome.command(command));
        match culprit {
            Some(culprit) => text = documents::blank(&text, culprit),
            None => return Ok(outcomes),
        }
    }
}

/// The finding, and the function that it is in.
fn unreadable<'a>(
    refusal: &Refusal,
    text: &str,
    functions: &'a [Document],
) -> (Outcome, Option<&'a Document>) {
    let line = refusal.position.map(|(line, _)| line);
    let culprit = functions.iter().find(|function| match line {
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
    outcome.function = culprit.map(|function| function.name.clone());
    outcome.excerpt = line.map(|line| Excerpt::of_line(text, line));
    (outcome, culprit)
}

/// A message less the names and numbers that it quotes, which differ from case to case.
fn without_particulars(message: &str) -> String {
    let is_general =
        |word: &&str| !word.contains(|c: char| c.is_ascii_digit() || "'\"$%@".contains(c));
    message
        .split_whitespace()
        .filter(is_general)
        .collect::<Vec<_>>()
        .join(" ")
}
