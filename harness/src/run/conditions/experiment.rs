//! Compiles a case again without a flag, an attribute or a convention, to see which faults need it.
//! It serves every check, and costs runs of llc only where a fault has no evident condition.

use std::collections::{BTreeSet, HashSet};

use regdiff_reimpl::mir::ir::CallConv;

use crate::check::Job;
use crate::llc::Flags;
use crate::run::isolate;
use crate::tables::{self, Llvm};
use crate::verdict::{CheckName, Outcome, Verdict};

/// Flags that bring in other code of llc. The target, the CPU and the level change every function,
/// so that any fault may go away with them by chance.
const FLAGS: &[&str] = &[
    "enable-ipra",
    "tailcallopt",
    "global-isel",
    "fast-isel",
    "regalloc",
    "enable-machine-outliner",
    "split-machine-functions",
    "homogeneous-prolog-epilog",
    "frame-pointer",
    "stackrealign",
];

const ATTRIBUTES: &[&str] = &[
    "no_caller_saved_registers",
    "no_callee_saved_registers",
    "interrupt",
    "frame-pointer",
    "stackrealign",
    "probe-stack",
    "split-stack",
    "backchain",
    "sign-return-address",
    "zero-call-used-regs",
    "shadowcallstack",
    "ssp",
    "sspreq",
    "sspstrong",
    "minsize",
    "optnone",
];

type Found = (CheckName, Outcome);

/// Sets `needs` on the faults among `outcomes`.
pub fn find_needs(job: &Job, outcomes: &mut [Found]) {
    let mut open: Vec<_> = outcomes
        .iter_mut()
        .filter(|found| is_unexplained(found))
        .collect();
    // Most flags do nothing to MIR, and its attributes have had their effect.
    if open.is_empty() || job.is_mir() {
        return;
    }
    let flags = job
        .flags
        .iter()
        .map(|(name, _)| name)
        .filter(|name| FLAGS.contains(name));
    let words = job
        .case
        .text
        .split_ascii_whitespace()
        .filter_map(condition_in);
    let suspects: BTreeSet<&str> = flags.chain(words).collect();
    if suspects.len() > 1 {
        // Most faults need none of them, which one experiment shows.
        let remaining = Remaining::without(job, &Vec::from_iter(suspects.iter().copied()), &open);
        open.retain(|found| !remaining.shows(found));
    }
    for suspect in suspects {
        let remaining = Remaining::without(job, &[suspect], &open);
        for found in open.iter_mut().filter(|found| remaining.is_rid_of(found)) {
            found
                .1
                .needs
                .push(suspect.trim_start_matches("enable-").to_owned());
        }
    }
}

fn is_unexplained((check, outcome): &Found) -> bool {
    match (outcome.verdict, check) {
        (Verdict::LlcCrash, _) => outcome.conditions.is_none(),
        // The breaker's choices change with any edit, and `exec` runs the code.
        (_, CheckName::Renames | CheckName::Exec) => false,
        (Verdict::Unsound, CheckName::Preserved | CheckName::Callmask) => {
            outcome.evident_conditions() == [CallConv::C.to_string()]
        }
        (verdict, _) => verdict == Verdict::Unsound,
    }
}

/// The attribute or convention that a word of IR states.
fn condition_in(word: &str) -> Option<&str> {
    let name = match word.strip_prefix('"') {
        Some(_) if word.ends_with("=\"none\"") => return None,
        Some(rest) => rest.split('"').next()?,
        None => word,
    };
    (ATTRIBUTES.contains(&name) || is_convention(word)).then_some(name)
}

fn is_convention(word: &str) -> bool {
    CallConv::from_keyword(word).is_some_and(|convention| convention != CallConv::C)
}

/// What the checks say of a case that has lost some of its conditions.
#[derive(Default)]
struct Remaining {
    faults: HashSet<(CheckName, Option<String>, Option<String>)>,
    /// The checks that left a function, or with `None` the file, without a verdict.
    unjudged: HashSet<(CheckName, Option<String>)>,
}

impl Remaining {
    fn without(job: &Job, conditions: &[&str], open: &[&mut Found]) -> Self {
        let checks = Vec::from_iter(open.iter().map(|found| found.0).collect::<BTreeSet<_>>());
        let mut remaining = Self::default();
        let Some(outcomes) = judge_without(job, conditions, &checks) else {
            remaining
                .unjudged
                .extend(checks.iter().map(|&check| (check, None)));
            return remaining;
        };
        for (
            check,
            Outcome {
                verdict,
                function,
                rule,
                ..
            },
        ) in outcomes
        {
            if verdict.is_fault() {
                remaining.faults.insert((check, function.clone(), rule));
            }
            if !verdict.is_conclusive() {
                remaining.unjudged.insert((check, function));
            }
        }
        remaining
    }

    fn shows(&self, (check, fault): &Found) -> bool {
        self.faults
            .contains(&(*check, fault.function.clone(), fault.rule.clone()))
    }

    fn is_rid_of(&self, found @ (check, fault): &Found) -> bool {
        let is_unjudged = |function| self.unjudged.contains(&(*check, function));
        !self.shows(found) && !is_unjudged(None) && !is_unjudged(fault.function.clone())
    }
}

fn judge_without(job: &Job, conditions: &[&str], checks: &[CheckName]) -> Option<Vec<Found>> {
    let flags = job.flags.iter().zip(job.flags.words());
    let kept = flags.filter(|((name, _), _)| !conditions.contains(name));
    let flags = Flags::from_user(&kept.map(|(_, word)| word).collect::<Vec<_>>()).ok()?;
    let llvm = Llvm::Of(job.llc, job.limits);
    let target = tables::target(llvm, &job.target.triple.text, &flags, &[]).ok()?;
    let text = text_without(&job.case.text, conditions);
    let edited = (text != job.case.text).then(|| job.case.with_text(text));
    let case = edited.as_ref().unwrap_or(job.case);
    Some(isolate::past_crashes(
        &Job::new(case, &flags, job.llc, &target, job.limits),
        checks,
    ))
}

/// An attribute gives way to one that means nothing, since a group may not be empty.
fn text_without(text: &str, conditions: &[&str]) -> String {
    let mut edited = String::with_capacity(text.len());
    for piece in text.split_inclusive(|c: char| c.is_ascii_whitespace()) {
        let word = piece.trim_ascii_end();
        edited.push_str(
            match condition_in(word).filter(|name| conditions.contains(name)) {
                None => word,
                Some(name) if is_convention(name) => "ccc",
                Some(_) => "\"removed\"",
            },
        );
        edited.push_str(&piece[word.len()..]);
    }
    edited
}
