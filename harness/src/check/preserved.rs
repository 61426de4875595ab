//! Does each exit keep the return address, the promised registers and the results?

use std::collections::HashSet;

use regdiff_reimpl::verify::{Judgement, Program, Stage};

use super::{Check, Halt, Job, final_code};
use crate::llc::Pass;
use crate::verdict::{Outcome, Verdict};

pub(super) const CHECK: Check = Check { run, counters: &[] };

fn run(job: &Job) -> Result<Vec<Outcome>, Halt> {
    let mut outcomes =
        final_code::outcomes(job, Verdict::Unsound, |judgements| &judgements.preserved)?;
    let runs_a_pass = job.is_mir() && job.flags.run_passes().any(|pass| pass != Pass::NONE.0);
    if runs_a_pass
        && outcomes
            .iter()
            .any(|outcome| outcome.verdict == Verdict::Unsound)
    {
        excuse_faults_of_the_input(job, &mut outcomes)?;
    }
    Ok(outcomes)
}

/// The test of a single pass is often a fragment that saves nothing, which is not that pass's fault.
fn excuse_faults_of_the_input(job: &Job, outcomes: &mut Vec<Outcome>) -> Result<(), Halt> {
    let input = job.case_mir()?;
    let program = Program::new(&input.module, job.target, Stage::Unknown);
    let inserts_prologue = final_code::stage(job) == Stage::PrologueInserted;
    let (mut known, mut without_prologue) = (HashSet::new(), HashSet::new());
    for (index, function) in input.module.functions.iter().enumerate() {
        let name = function.name.as_str();
        match program.preserved(index) {
            Judgement::Faults(faults) => {
                known.extend(faults.iter().map(|fault| (name, fault.rule.name())))
            }
            Judgement::NoBearing if !inserts_prologue => without_prologue.extend([Some(name)]),
            _ => {}
        }
    }
    // A spill that another pass adds only looks like a prologue.
    outcomes.retain(|outcome| {
        outcome.verdict != Verdict::Unsound
            || !without_prologue.contains(&outcome.function.as_deref())
    });
    for outcome in outcomes {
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
