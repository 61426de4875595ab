//! The checker's judgements of the final MIR, which `preserved`, `callmask` and `waste` share.

use regdiff_reimpl::mir::Module;
use regdiff_reimpl::verify::{Judgement, Program, Stage};

use super::{Halt, Job};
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
    let mut outcomes = Vec::new();
    for (function, judgements) in mir.module.functions.iter().zip(judgements) {
        let name = &function.name;
        match (pick(judgements), job.target.triple.foreign_abi()) {
            (Judgement::NoBearing, _) => {}
            (_, Some(abi)) => outcomes.push(Outcome::unsupported(
                name,
                format!("the checker does not know the conventions of {abi}"),
            )),
            (Judgement::Sound, _) => outcomes.push(Outcome::sound(name)),
            (Judgement::Unsupported(reason), _) => {
                outcomes.push(Outcome::unsupported(name, reason))
            }
            (Judgement::Faults(faults), _) => outcomes.extend(faults.iter().map(|fault| {
                let mut outcome = Outcome::new(verdict, fault.rule.name(), &fault.message)
                    .registers(names(fault.registers.iter().copied(), &job.target.tables));
                outcome
                    .cause
                    .extend(Some(fault.cause.clone()).filter(|cause| !cause.is_empty()));
                mir.locate(outcome, function, Some(fault.line))
            })),
        }
    }
    Ok(outcomes)
}

pub(super) fn stage(job: &Job) -> Stage {
    if !job.is_mir() {
        Stage::Final
    } else if job
        .flags
        .run_passes()
        .any(|pass| pass == Pass::PROLOG_EPILOG.0)
    {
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
