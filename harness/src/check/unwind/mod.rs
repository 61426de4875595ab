//! The check `unwind`: does the unwind table say where the frame, the return address and the saved
//! registers are?

mod blame;

use regdiff_reimpl::verify::{Index, Judgement, Order, Program};

use super::{Check, Halt, Job, final_code};
use crate::llc::Pass;
use crate::verdict::{Outcome, Verdict};
use blame::Suspect;

pub(super) const CHECK: Check = Check { run, counters: &[] };

/// The passes that fit the directives to the order of the blocks.
const LAYOUT_PASSES: [&str; 2] = ["cfi-fixup", "cfi-instr-inserter"];

fn run(job: &Job) -> Result<Vec<Outcome>, Halt> {
    let mir = job.final_mir()?;
    let (program, order) = (
        Program::new(&mir.module, job.target, final_code::stage(job)),
        order(job),
    );
    let (mut outcomes, mut suspects) = (Vec::new(), Vec::new());
    // Without an object, the directives are all there is to judge.
    let reading = match job.is_mir() {
        true => None,
        false => job.reading()?.ok(),
    };
    let object = reading
        .as_ref()
        .map(|it| (it, Index::new(&it.image, job.target)));
    for (index, function) in mir.module.functions.iter().enumerate() {
        let unwinding = match &object {
            Some((reading, entries)) => program.unwind_object(
                index,
                entries,
                reading.functions[index].whereabouts.as_ref(),
            ),
            None => program.unwind(index, order),
        };
        if matches!(unwinding.judgement, Judgement::Faults(_)) && !job.is_mir() {
            // A pass is to blame only if the directives are wrong too.
            let [in_layout, in_flow] = [order, Order::Flow].map(|it| program.unwind(index, it));
            if matches!(in_layout.judgement, Judgement::Faults(_))
                && in_layout.is_inexact == unwinding.is_inexact
            {
                suspects.push(Suspect::new(&function.name, &in_layout, &in_flow));
            }
        }
        let verdict = if unwinding.is_inexact {
            Verdict::Inexact
        } else {
            Verdict::Unsound
        };
        let found = final_code::outcomes_of(job, &mir, function, &unwinding.judgement, verdict);
        let noted = |outcome| unwinding.notes.iter().copied().fold(outcome, Outcome::note);
        outcomes.extend(found.into_iter().map(noted));
    }
    if !suspects.is_empty() && job.target.triple.foreign_abi().is_none() {
        let passes = blame::passes(job, &mir, suspects);
        let name_pass = |outcome: Outcome| match outcome
            .function
            .as_deref()
            .and_then(|name| passes.get(name))
        {
            Some(pass) => outcome.pass(pass),
            None => outcome,
        };
        outcomes = outcomes.into_iter().map(name_pass).collect();
    }
    final_code::excuse_faults_of_the_input(job, &mut outcomes, |program, index| {
        program.unwind(index, Order::Flow).judgement
    })?;
    Ok(outcomes)
}

/// The output of a single pass has not been fitted to its layout yet.
fn order(job: &Job) -> Order {
    let fits_layout = job
        .flags
        .run_passes()
        .any(|pass| Pass::is_among(pass, &LAYOUT_PASSES));
    match final_code::runs_a_pass(job) && !fits_layout {
        true => Order::Flow,
        false => Order::Layout,
    }
}
