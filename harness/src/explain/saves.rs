//! Explains why the prologue saves a register, or does not.

use regdiff_reimpl::mir::Function;
use regdiff_reimpl::model::csr::{Cause, Saves};
use regdiff_reimpl::model::hooks::Context;
use regdiff_reimpl::model::hooks::convention::SaveList;
use regdiff_reimpl::reg::PhysReg;

use super::Question;
use super::section::{Section, Step, save_of};
use crate::check::{Halt, Mir, PrologueRun};

pub(super) fn explain(question: Question) -> Result<Option<Section>, Halt> {
    let Some(run) = PrologueRun::of(question.job)? else {
        return Ok(None);
    };
    let mut functions = run.functions();
    let Some((before, after)) = functions.find(|(before, _)| before.name == question.function)
    else {
        return Ok(None);
    };
    let ir = &run.before.module.ir;
    let context = Context::new(ir, before, question.job.target, run.origin);
    let saves = Saves::decide(&context);
    let tables = question.tables();
    let overlaps = |&reg: &PhysReg| tables.overlaps(reg, question.reg);
    let mut kept_elsewhere = tables
        .regs()
        .filter(|&reg| saves.why_unrecorded(reg).is_some());
    let saved = (saves.recorded().iter().find(overlaps)).or_else(|| kept_elsewhere.find(overlaps));
    Ok(Some(match saved {
        Some(reg) => {
            let mut steps = causes(question, &run.before, &saves, reg);
            steps.extend(store(question, &run.after, after, reg));
            let is_whole = reg == question.reg || tables.sub_regs(reg).contains(&question.reg);
            Section::new(if is_whole { "saved" } else { "saved in part" }, steps)
        }
        None => {
            let reason = why_unsaved(question, &context, &saves);
            Section::new("not saved", vec![Step::new(reason)])
        }
    }))
}

fn causes(question: Question, mir: &Mir, saves: &Saves, mut reg: PhysReg) -> Vec<Step> {
    let mut steps = Vec::new();
    if let Some(how) = saves.why_unrecorded(reg) {
        let name = question.name(reg);
        steps.push(Step::new(format!("{name} has no frame object: {how}")));
    }
    while let Some(cause) = saves.cause(reg) {
        let name = question.name(reg);
        steps.push(Step::new(match cause {
            Cause::Modified => format!("{name} is on the callee-saved list"),
            Cause::PairedWith(other) => {
                format!("{name} is saved in a pair with {}", question.name(other))
            }
            Cause::Rule(rule) => format!("{name} is saved because {rule}"),
        }));
        if let Some(write) = saves.write(reg).filter(|_| cause == Cause::Modified) {
            steps.push(Step::of_write(question, mir, question.function, reg, write));
        }
        // A partner was marked earlier, so this ends.
        let Cause::PairedWith(other) = cause else {
            break;
        };
        reg = other;
    }
    steps
}

fn store(question: Question, mir: &Mir, function: &Function, reg: PhysReg) -> Option<Step> {
    let store = save_of(question, function, reg)?;
    let step = Step::new(format!("the prologue stores {}", question.name(reg)));
    Some(step.at(mir, store.line, question))
}

fn why_unsaved(question: Question, context: &Context, saves: &Saves) -> String {
    let (function, name) = (question.function, question.name(question.reg));
    let has_it = |list: &[PhysReg]| {
        let mut regs = list.iter();
        regs.any(|&reg| question.tables().overlaps(reg, question.reg))
    };
    let standard = SaveList::of(context);
    let list = format!("{} ({})", context.convention(), standard.name);
    match (has_it(&saves.list), saves.exemption()) {
        (false, _) if has_it(&standard.regs) => {
            format!("{name} is on the callee-saved list of {list}, but not on {function}'s own")
        }
        (false, _) => format!("{name} is not on the callee-saved list of {list}"),
        (true, Some(exemption)) => format!("{name} is on the callee-saved list, but {exemption}"),
        (true, None) => {
            format!("{name} is on the callee-saved list, but no write in {function} needs a save")
        }
    }
}
