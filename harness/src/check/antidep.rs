//! The check `antidep`: do the model and llc agree on which registers the critical anti-dependence
//! breaker renames, and to what?

use regdiff_reimpl::mir::{Block, Function, Instr};
use regdiff_reimpl::model::anti_dep::Obstacle;
use regdiff_reimpl::reg::PhysReg;
use regdiff_reimpl::target::Target;
use regdiff_reimpl::text::print_instr;
use regdiff_reimpl::verify::renames::{Matching, is_inert};

use super::breaker::{BreakerRun, Versions, count_renames};
use super::{Check, Halt, Job};
use crate::compare;
use crate::verdict::{Outcome, Verdict};

pub(super) const CHECK: Check = Check {
    run,
    counters: &COUNTERS,
};

const COUNTERS: [&str; Obstacle::NAMES.len() + 2] = {
    let mut names = ["renames"; Obstacle::NAMES.len() + 2];
    names[1] = "renamed_functions";
    names.split_at_mut(2).1.copy_from_slice(&Obstacle::NAMES);
    names
};

fn run(job: &Job) -> Result<Vec<Outcome>, Halt> {
    if !job.target.triple.arch.runs_breaker() {
        return Ok(Vec::new());
    }
    let Some(run) = job.breaker_run()? else {
        return Ok(Vec::new());
    };
    let judged = run
        .functions()
        .map(|versions| judge(&run, &versions, job.target));
    Ok(judged.chain(run.refused.iter().cloned()).collect())
}

fn judge(run: &BreakerRun, versions: &Versions, target: &Target) -> Outcome {
    let before = versions.before;
    let (model, changes) = match versions.model {
        Ok(prediction) => prediction,
        Err(reason) => return Outcome::unsupported(&before.name, reason.to_string()),
    };
    let outcome = match Matching::new(model, versions.llc, target) {
        Ok(matching) => renamed_differently(before, &matching, target)
            .or_else(|| marked_differently(model, versions.llc, target)),
        Err(mismatch) => {
            let message = format!("llc did more than rename and reorder: {mismatch}");
            Some((
                Outcome::new(Verdict::Diverge, "instructions", message),
                before.lines.start,
            ))
        }
    };
    let outcome = match outcome {
        Some((outcome, line)) => run.locate(outcome, before, Some(line)),
        None => Outcome::agree(&before.name),
    };
    let count = |outcome: Outcome, obstacle: &Obstacle| outcome.count(obstacle.name(), 1);
    count_renames(
        changes.obstacles.iter().fold(outcome, count),
        changes.renames.len(),
    )
}

fn registers(instr: &Instr) -> impl Iterator<Item = PhysReg> {
    instr.regs().map(|operand| operand.reg)
}

/// The finding and its line, if an instruction that emits code has other registers in llc's output.
fn renamed_differently(
    before: &Function,
    matching: &Matching,
    target: &Target,
) -> Option<(Outcome, u32)> {
    let mut differing: Vec<_> = (matching.pairs())
        .filter(|(model, llc)| !registers(model).eq(registers(llc)))
        .collect();
    differing.sort_by_key(|(model, _)| model.line);
    // The breaker works upwards, so the last difference may be the cause of the others.
    let &(model, llc) = differing.last()?;
    let (predicted, actual) = registers(model)
        .zip(registers(llc))
        .find(|(a, b)| a != b)
        .unwrap_or((PhysReg::NONE, PhysReg::NONE));
    let mut originals = before.instrs().filter(|instr| instr.line == model.line);
    let cause = match originals.next() {
        Some(original) if registers(original).eq(registers(model)) => "only-llc",
        Some(original) if registers(original).eq(registers(llc)) => "only-model",
        _ => "both",
    };
    let [actual, predicted] = [actual, predicted].map(|reg| target.tables.reg_name(reg));
    let message = format!(
        "llc has ${actual} where the model has ${predicted}, in `{}`",
        bare(llc, target).trim_end()
    );
    let (model_lines, llc_lines): (String, String) = differing
        .iter()
        .map(|(model, llc)| (bare(model, target), bare(llc, target)))
        .unzip();
    let outcome = Outcome::new(Verdict::Diverge, "rename", message)
        .registers([actual, predicted])
        .cause(cause)
        .diff(compare::diff(&llc_lines, &model_lines));
    Some((outcome, model.line))
}

/// The same for debug values and other markers. They carry no tag and move, so each block's are
/// compared as a collection.
fn marked_differently(model: &Function, llc: &Function, target: &Target) -> Option<(Outcome, u32)> {
    let tables = &target.tables;
    let markers = |block: &Block| {
        let inert = block.instrs.iter().filter(|instr| is_inert(instr, tables));
        let mut markers: Vec<_> = inert
            .map(|instr| (instr.opcode, registers(instr).collect::<Vec<_>>()))
            .collect();
        markers.sort_unstable();
        markers
    };
    let mut blocks = model.blocks.iter().zip(&llc.blocks);
    let (model, llc) = blocks.find(|(model, llc)| markers(model) != markers(llc))?;
    let listing = |block| -> String {
        let lines = markers(block).into_iter().map(|(opcode, regs)| {
            let names: Vec<_> = regs.iter().map(|&reg| tables.reg_name(reg)).collect();
            format!("{} {}\n", tables.opcode_name(opcode), names.join(", "))
        });
        lines.collect()
    };
    let message = format!(
        "the debug values or markers of bb.{} name other registers",
        model.number
    );
    let outcome = Outcome::new(Verdict::Diverge, "markers", message);
    Some((
        outcome.diff(compare::diff(&listing(llc), &listing(model))),
        model.line,
    ))
}

/// A line of a diff, without the flags that the scheduler recomputes.
fn bare(instr: &Instr, target: &Target) -> String {
    let text = print_instr(&Instr::new(instr.opcode, instr.operands.clone()), target);
    text.replace("killed ", "").replace("renamable ", "") + "\n"
}
