//! Confirms a lost value by running the function, and comparing it with a build that is proved correct.

use std::time::Duration;

use crate::check::exec::trace::trace;
use crate::check::{Check, Halt, Job};
use crate::llc::Flags;
use crate::process::Limits;
use crate::verdict::{CheckName, Outcome, Record, Verdict};

/// Builds that avoid the optimizing passes, the fast allocator, and a moved prologue.
const REFERENCES: [&[&str]; 3] = [&["-O0"], &["-O2"], &["-O1", "-enable-shrink-wrap=false"]];
/// Made-up inputs can make a right function loop for ever.
const PATIENCE: Duration = Duration::from_secs(20);

/// Adds what the runs showed to the message of each finding of `values`. No verdict changes, since
/// a few inputs need not reach the path on which the value is lost.
pub(super) fn by_running(job: &Job, records: &mut [Record]) {
    for Record { check, outcome, .. } in records {
        if *check == Some(CheckName::Values)
            && outcome.verdict == Verdict::Unsound
            && let (Some(function), Some(message)) = (&outcome.function, &mut outcome.message)
        {
            let sentence = compare(job, function).unwrap_or_else(|halt| {
                format!("It was not run: {}", halt.0.message.unwrap_or_default())
            });
            *message = format!("{}. {sentence}", message.trim_end_matches('.'));
        }
    }
}

fn compare(job: &Job, function: &str) -> Result<String, Halt> {
    if job.is_mir() {
        return Err(Halt::unsupported("run", "MIR has no other build"));
    }
    let limits = Limits {
        time: job.limits.time.min(PATIENCE),
        ..job.limits
    };
    let is_proved = |it: &Outcome| it.function.as_deref() == Some(function) && it.verdict.is_pass();
    for added in REFERENCES.iter().flat_map(|words| Flags::from_user(words)) {
        let flags = job.flags.overridden_by(&added);
        let build = |flags| Job::new(job.case, flags, job.llc, job.target, limits);
        let reference = build(&flags);
        let outcomes = (Check::named(CheckName::Values).run)(&reference);
        if outcomes.is_ok_and(|outcomes| outcomes.iter().any(is_proved)) {
            let (wrong, right) = (
                trace(&build(job.flags), function)?,
                trace(&reference, function)?,
            );
            return Ok(sentence(&wrong, &right, &added));
        }
    }
    Err(Halt::unsupported(
        "run",
        "no other build of it is proved right",
    ))
}

fn sentence(wrong: &[String], right: &[String], reference: &Flags) -> String {
    let same = wrong.iter().zip(right).take_while(|(a, b)| a == b).count();
    let start = wrong[..same].iter().rposition(|it| it.starts_with("start"));
    // What a build does once the right one has crashed on the made-up inputs means nothing.
    let is_different = wrong != right && right.get(same).is_none_or(|line| line != "stops");
    let Some(start) = start.filter(|_| is_different) else {
        return format!(
            "Running it on made-up inputs showed no difference from the {reference} build"
        );
    };
    let arguments = wrong[start..same]
        .iter()
        .filter(|it| it.starts_with("argument"));
    let arguments: Vec<&str> = arguments.filter_map(|it| it.rsplit(' ').next()).collect();
    let inputs = match arguments.is_empty() {
        true => "made-up memory".to_owned(),
        false => format!("made-up memory and the arguments {}", arguments.join(", ")),
    };
    format!(
        "Confirmed by running: with {inputs}, it {}, where the {reference} build {} (values are bytes in memory order)",
        event(wrong.get(same)),
        event(right.get(same))
    )
}

fn event(line: Option<&String>) -> String {
    let words: Vec<&str> = line.iter().flat_map(|line| line.split(' ')).collect();
    let number = |word| usize::from_str_radix(word, 16).unwrap_or_default();
    match words[..] {
        ["passes", index, bytes] => {
            format!("passes {bytes} as argument {} of a call", number(index) + 1)
        }
        ["returns", _, bytes] => format!("returns {bytes}"),
        ["leaves", offset, bytes] => format!("leaves {bytes} at byte {} of memory", number(offset)),
        ["stops"] => "crashes or hangs".to_owned(),
        _ => "does nothing more".to_owned(),
    }
}
