//! Explains which values the anti-dependence breaker moves out of a register or into it, and why.

use regdiff_reimpl::mir::{Function, Instr};
use regdiff_reimpl::model::anti_dep::{Rename, breaker_is_on};
use regdiff_reimpl::text::print_instr;

use super::Question;
use super::section::{Section, Step};
use crate::check::{Halt, Mir};

pub(super) fn explain(question: Question) -> Result<Option<Section>, Halt> {
    let Some(run) = question.job.breaker_run()? else {
        return Ok(None);
    };
    let mut functions = run.functions();
    let Some(versions) = functions.find(|versions| versions.before.name == question.function)
    else {
        return Ok(None);
    };
    let (renamed, changes) = match versions.model {
        Ok(prediction) => prediction,
        Err(reason) => return Ok(Some(Section::unknown(reason.to_string()))),
    };
    let involves_it = |rename: &&Rename| {
        let mut regs = [rename.from, rename.to].into_iter();
        regs.any(|reg| question.tables().overlaps(reg, question.reg))
    };
    let mut renames: Vec<_> = changes.renames.iter().filter(involves_it).collect();
    renames.sort_by_key(|rename| (rename.block, rename.writer));
    let chain = |rename: &&Rename| chain(question, &run.source, versions.before, renamed, rename);
    let mut steps: Vec<_> = renames.iter().flat_map(chain).collect();
    if renames.is_empty() {
        let name = question.name(question.reg);
        steps.push(Step::new(format!("no value moves into or out of {name}")));
    } else if !breaker_is_on(&run.input.ir, versions.before, question.job.target) {
        let note = "this CPU does not run the breaker unless it is told to";
        steps.push(Step::new(note.to_owned()));
    }
    let answer = match renames.is_empty() {
        true => "not renamed",
        false => "renamed",
    };
    Ok(Some(Section::new(answer, steps)))
}

fn chain(
    question: Question,
    mir: &Mir,
    before: &Function,
    renamed: &Function,
    rename: &Rename,
) -> Vec<Step> {
    let (from, to) = (question.name(rename.from), question.name(rename.to));
    let block = &before.blocks[rename.block];
    let reads_it = |instr: &&Instr| {
        let mut uses = instr.uses();
        uses.any(|used| question.tables().overlaps(used.reg, rename.from))
    };
    let reader = block.instrs[..rename.writer].iter().rfind(reads_it);
    let result = &renamed.blocks[rename.block].instrs[rename.writer];
    let result = Instr::new(result.opcode, result.operands.clone());

    let write = format!(
        "on the critical path of bb.{}, an instruction writes {from}",
        block.number
    );
    let wait = format!("it would have to wait for an earlier read of {from}");
    let moved = format!("{to} is free while the value lives, so the value moves there");
    let mut steps = vec![Step::new(write).at(mir, block.instrs[rename.writer].line, question)];
    steps.extend(reader.map(|reader| Step::new(wait).at(mir, reader.line, question)));
    steps.push(Step::new(moved).showing(&print_instr(&result, question.job.target), question));
    steps
}
