//! Confirms a lost value by running the function, and comparing it with a build that is proved correct.

use std::time::Duration;

use regdiff_reimpl::verify::{Spot, Witness};

use crate::check::exec::replay::replay;
use crate::check::exec::trace::trace;
use crate::check::{Check, Halt, Job};
use crate::llc::Flags;
use crate::process::Limits;
use crate::verdict::{CheckName, Outcome, Record, Verdict};

/// Builds that avoid the optimizing passes, the fast allocator, and a moved prologue.
const REFERENCES: [&[&str]; 3] = [&["-O0"], &["-O2"], &["-O1", "-enable-shrink-wrap=false"]];
/// Made-up inputs can make a right function loop for ever.
const PATIENCE: Duration = Duration::from_secs(20);
const BYTE_ORDER: &str = "(values are bytes in memory order)";

/// Adds what the runs showed to the message of each finding of `values`. No verdict changes, since
/// a run cannot be given all that a witness may choose.
pub(super) fn by_running(job: &Job, records: &mut [Record]) {
    for Record { check, outcome, .. } in records {
        if *check == Some(CheckName::Values)
            && outcome.verdict == Verdict::Unsound
            && let (Some(function), Some(message)) = (&outcome.function, &mut outcome.message)
        {
            let sentences = compare(job, function, outcome.witness.as_deref())
                .unwrap_or_else(|reason| format!("It was not run: {reason}"));
            *message = format!("{}. {sentences}", message.trim_end_matches('.'));
        }
    }
}

/// A function as it is built with the flags that show the fault, and with those of `reference` added.
struct Builds<'a> {
    jobs: [Job<'a>; 2],
    function: &'a str,
    reference: &'a Flags,
}

fn compare(job: &Job, function: &str, witness: Option<&Witness>) -> Result<String, &'static str> {
    if job.is_mir() {
        return Err("MIR has no other build");
    }
    let limits = Limits {
        time: job.limits.time.min(PATIENCE),
        ..job.limits
    };
    let is_proved = |it: &Outcome| it.function.as_deref() == Some(function) && it.verdict.is_pass();
    for added in REFERENCES.iter().flat_map(|words| Flags::from_user(words)) {
        let flags = job.flags.overridden_by(&added);
        let builds = Builds {
            jobs: [job.flags, &flags]
                .map(|flags| Job::new(job.case, flags, job.llc, job.target, limits)),
            function,
            reference: &added,
        };
        let outcomes = (Check::named(CheckName::Values).run)(&builds.jobs[1]);
        if outcomes.is_ok_and(|outcomes| outcomes.iter().any(is_proved)) {
            return Ok(match witness.map(|it| builds.on_witness(it)) {
                Some(Ok(confirmation)) => confirmation,
                Some(Err(excuse)) => format!("{excuse}. {}", builds.on_made_up_inputs()),
                None => builds.on_made_up_inputs(),
            });
        }
    }
    Err("no other build of it is proved right")
}

impl Builds<'_> {
    /// The lines of the wrong build and of the right one, or why they did not run.
    fn run(
        &self,
        one: impl Fn(&Job) -> Result<Vec<String>, Halt>,
    ) -> Result<[Vec<String>; 2], String> {
        let one = |job| one(job).map_err(|halt| halt.0.message.unwrap_or_default());
        Ok([one(&self.jobs[0])?, one(&self.jobs[1])?])
    }

    /// A sentence either way.
    fn on_witness(&self, witness: &Witness) -> Result<String, String> {
        let [wrong, right] = (self.run(|job| replay(job, self.function, witness)))
            .map_err(|reason| format!("The witness was not run: {reason}"))?;
        let (same, reference) = (common(&wrong, &right), self.reference);
        let result = if begins(wrong.get(same), "unknown") || begins(right.last(), "unknown") {
            "it calls a function that has no stand-in, such as a library routine that llc adds"
                .to_owned()
        } else if !begins(right.last(), "ends") {
            format!("the {reference} build does not follow its path")
        } else if wrong == right {
            format!("it showed no difference from the {reference} build")
        } else {
            let [wrong, right] = [wrong, right].map(|lines| event(lines.get(same), Some(witness)));
            return Ok(format!(
                "Confirmed by running the witness: it {wrong}, where the {reference} build {right} {BYTE_ORDER}"
            ));
        };
        let lack = (witness.unexpressed.as_ref())
            .map(|input| format!("; a run cannot arrange that {input}"));
        Err(format!(
            "Running the witness did not confirm it: {result}{}",
            lack.unwrap_or_default()
        ))
    }

    fn on_made_up_inputs(&self) -> String {
        let [wrong, right] = match self.run(|job| trace(job, self.function)) {
            Ok(lines) => lines,
            Err(reason) => return format!("It was not run on made-up inputs: {reason}"),
        };
        let (same, reference) = (common(&wrong, &right), self.reference);
        let start = wrong[..same].iter().rposition(|it| it.starts_with("start"));
        // What a build does once the right one has crashed on the made-up inputs means nothing.
        let is_different = wrong != right
            && !begins(right.get(same), "stops")
            && ![&wrong, &right]
                .iter()
                .any(|it| begins(it.get(same), "unknown"));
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
            "Confirmed by running: with {inputs}, it {}, where the {reference} build {} {BYTE_ORDER}",
            event(wrong.get(same), None),
            event(right.get(same), None)
        )
    }
}

fn common(wrong: &[String], right: &[String]) -> usize {
    wrong.iter().zip(right).take_while(|(a, b)| a == b).count()
}

fn begins(line: Option<&String>, word: &str) -> bool {
    line.is_some_and(|line| line.starts_with(word))
}

/// A line of the runtime in words.
fn event(line: Option<&String>, witness: Option<&Witness>) -> String {
    let words: Vec<&str> = line.iter().flat_map(|line| line.split(' ')).collect();
    let number = words
        .get(1)
        .and_then(|word| usize::from_str_radix(word, 16).ok())
        .unwrap_or_default();
    match (&words[..], witness) {
        (["passes", _, bytes], _) => format!("passes {bytes} as argument {} of a call", number + 1),
        (["calls", ..], _) => match witness.and_then(|it| it.calls.get(number)) {
            Some(call) => format!("calls {}", call.callee),
            None => "makes another call".to_owned(),
        },
        (["returns", _, bytes], _) => format!("returns {bytes}"),
        (["leaves", _, bytes], Some(_)) => format!(
            "leaves {bytes} at {:#x}",
            Witness::WINDOW.start + number as u64
        ),
        (["leaves", _, bytes], None) => format!("leaves {bytes} at byte {number} of memory"),
        (["keeps", _, bytes], _) => match witness.and_then(|it| it.stored.get(number)) {
            Some((Spot::Global(name, offset), _)) => {
                format!("leaves {bytes} at @{name} + {offset}")
            }
            _ => format!("leaves {bytes} in a global"),
        },
        (["stops"], _) => "crashes or hangs".to_owned(),
        _ => "does nothing more".to_owned(),
    }
}
