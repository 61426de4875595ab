//! Runs the checker once on the final MIR, for `preserved`, `callmask` and `waste`, and turns its
//! judgements into outcomes.

use std::collections::HashSet;

use regdiff_reimpl::mir::{Function, Module};
use regdiff_reimpl::verify::{Fault, Judgement, Program, Stage};

use super::{Halt, Job, Mir};
use crate::compare::names;
use crate::llc::Pass;
use crate::verdict::{Outcome, Verdict};

/// Those of one function.
pub(super) struct Judgements {
    pub preserved: Judgement,
    pub call_masks: Judgement,
    pub waste: Judgement,
}

/// An outcome for each function that the judgement which `pick` selects bears on.
pub(super) fn outcomes(
    job: &Job,
    verdict: Verdict,
    pick: fn(&Judgements) -> &Judgement,
) -> Result<Vec<Outcome>, Halt> {
    let mir = job.final_mir()?;
    let judgements = mir.judgements.get_or_init(|| judge(&mir.module, job));
    let judged = mir.module.functions.iter().zip(judgements);
    let of_function = |(function, all)| outcomes_of(job, &mir, function, pick(all), verdict);
    Ok(judged.flat_map(of_function).collect())
}

/// Each fault gets `verdict`.
pub(super) fn outcomes_of(
    job: &Job,
    mir: &Mir,
    function: &Function,
    judgement: &Judgement,
    verdict: Verdict,
) -> Vec<Outcome> {
    let name = &function.name;
    let finding = |fault: &Fault| {
        let mut outcome = Outcome::new(verdict, fault.rule.name(), &fault.message)
            .registers(names(fault.registers.iter().copied(), &job.target.tables));
        outcome
            .cause
            .extend(Some(fault.cause.clone()).filter(|cause| !cause.is_empty()));
        mir.locate(outcome, function, Some(fault.line))
    };
    match (judgement, job.target.triple.foreign_abi()) {
        (Judgement::NoBearing, _) => Vec::new(),
        (_, Some(abi)) => {
            let reason = format!("the checker does not know the conventions of {abi}");
            vec![Outcome::unsupported(name, reason)]
        }
        (Judgement::Sound, _) => vec![Outcome::sound(name)],
        (Judgement::Unproved(reason), _) => {
            vec![mir.locate(Outcome::unproved(name, reason), function, None)]
        }
        (Judgement::Unsupported(reason), _) => vec![Outcome::unsupported(name, reason)],
        (Judgement::Faults(faults), _) => faults.iter().map(finding).collect(),
    }
}

pub(super) fn stage(job: &Job) -> Stage {
    if !job.is_mir() {
        Stage::Final
    } else if job.flags.runs(Pass::PROLOG_EPILOG) {
        Stage::PrologueInserted
    } else {
        Stage::Unknown
    }
}

fn judge(module: &Module, job: &Job) -> Vec<Judgements> {
    let program = Program::new(module, job.target, stage(job));
    let of_function = |index| Judgements {
        preserved: program.preserved(index),
        call_masks: program.call_masks(index),
        waste: program.waste(index),
    };
    (0..module.functions.len()).map(of_function).collect()
}

pub(super) fn runs_a_pass(job: &Job) -> bool {
    job.is_mir() && job.flags.run_passes().any(|pass| pass != Pass::NONE.0)
}

/// The test of a single pass is often a fragment that saves nothing, which is not that pass's fault.
pub(super) fn excuse_faults_of_the_input(
    job: &Job,
    outcomes: &mut Vec<Outcome>,
    judge: fn(&Program, usize) -> Judgement,
) -> Result<(), Halt> {
    if !runs_a_pass(job) || !outcomes.iter().any(|outcome| outcome.verdict.is_finding()) {
        return Ok(());
    }
    let input = job.case_mir()?;
    let program = Program::new(&input.module, job.target, Stage::Unknown);
    let inserts_prologue = stage(job) == Stage::PrologueInserted;
    let (mut known, mut without_prologue) = (HashSet::new(), HashSet::new());
    let mut unfollowed = HashSet::new();
    for (index, function) in input.module.functions.iter().enumerate() {
        let name = function.name.as_str();
        match judge(&program, index) {
            Judgement::Faults(faults) => {
                known.extend(faults.iter().map(|fault| (name, fault.rule.name())))
            }
            Judgement::Unproved(_) => unfollowed.extend([name]),
            Judgement::NoBearing if !inserts_prologue => without_prologue.extend([Some(name)]),
            _ => {}
        }
    }
    // A spill that another pass adds only looks like a prologue.
    outcomes.retain(|outcome| {
        !outcome.verdict.is_finding() || !without_prologue.contains(&outcome.function.as_deref())
    });
    for outcome in outcomes {
        if let Some(function) = outcome.function.as_deref()
            && outcome.verdict == Verdict::Unproved
            && unfollowed.contains(function)
        {
            *outcome = Outcome::unsupported(
                function,
                "the input already cannot be followed, so the pass cannot be judged",
            );
        }
        if let (Some(function), Some(rule)) = (&outcome.function, &outcome.rule)
            && known.contains(&(function, rule))
        {
            *outcome = Outcome::unsupported(
                function,
                format!(
                    "the input already breaks the rule `{rule}`, so the pass cannot be judged by it"
                ),
            );
        }
    }
    Ok(())
}
