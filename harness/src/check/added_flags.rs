//! When llc fails, finds out whether the input is at fault or a flag that a check added.

use super::Job;
use crate::llc::{Crash, Failure, Flags, RefusalKind, Request};

/// The rule of a file that llc accepts, but refuses under a flag that a check added.
pub(super) const RULE: &str = "added-flag";
const STAGES: [&str; 5] = [
    "run-pass",
    "start-before",
    "start-after",
    "stop-before",
    "stop-after",
];

/// The failure of a run on the case itself, with the flags of ours that it needs named in it.
pub(super) fn blame(job: &Job, request: &Request, failure: Failure) -> Failure {
    let may_be_ours = match &failure {
        Failure::Refused(refusal) => {
            matches!(refusal.kind, RefusalKind::Other | RefusalKind::Syntax)
        }
        Failure::Crashed(_) => true,
        Failure::TimedOut(_) | Failure::System(_) => false,
    };
    let Some(flags) = may_be_ours.then(|| culprits(job, request)).flatten() else {
        return failure;
    };
    let why = format!("llc accepts the file, and fails only under {flags}, which regdiff added");
    match failure {
        Failure::Refused(refusal) => Failure::Crashed(Crash {
            rule: RULE,
            message: format!("{} ({why})", refusal.message),
            // The flag stands in the signature where the pass of a crash does.
            pass: Some(flags),
            function: refusal.function,
        }),
        Failure::Crashed(crash) => Failure::Crashed(Crash {
            message: format!("{} ({why})", crash.message),
            ..crash
        }),
        other => other,
    }
}

/// The fewest added flags under which llc fails, or `None` if it fails without any.
fn culprits(job: &Job, request: &Request) -> Option<String> {
    let all = request.flags(job.flags, &job.target.dialect);
    let own: Vec<String> = job.flags.words().collect();
    let (mut given, mut stages, mut added) = (Vec::new(), Vec::new(), Vec::new());
    for ((name, _), word) in all.iter().zip(all.words()) {
        match STAGES.contains(&name) {
            true => stages.push(word),
            false if own.contains(&word) => given.push(word),
            false => added.push(word),
        }
    }
    // A pass that a check runs on MIR may have demands that the file was never meant to meet.
    if job.is_mir() {
        given.append(&mut stages);
    }
    let fails = |more: &[String]| {
        Flags::from_user(&[&given, more].concat()).map_or(true, |flags| {
            let command = job
                .llc
                .command(&flags, &Request::own_stages(), job.case.input());
            job.llc.run(command, &flags, job.limits).is_err()
        })
    };
    if added.is_empty() || fails(&stages) {
        return None;
    }
    let mut index = added.len();
    while index > 0 && added.len() > 1 {
        index -= 1;
        let flag = added.remove(index);
        if !fails(&[&stages[..], &added].concat()) {
            added.insert(index, flag);
        }
    }
    Some(added.join(" "))
}
