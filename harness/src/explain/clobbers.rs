//! Explains why IPRA counts a register as clobbered by a function, or does not, following its calls.

use std::collections::{HashMap, HashSet};

use regdiff_reimpl::mir::Instr;
use regdiff_reimpl::model::csr::skips_saves;
use regdiff_reimpl::model::reg_usage::{Collected, NoMask, Reason, Usage, callee};
use regdiff_reimpl::model::{View, Write, functions_in_pass_order};

use super::Question;
use super::section::{Section, Step, call, save_of};
use crate::check::{CollectorRun, Halt, Mir};

/// One function's part of the chain, with the callees whose own parts explain it further.
struct Link {
    steps: Vec<Step>,
    callees: Vec<usize>,
}

pub(super) fn explain(question: Question) -> Result<Option<Section>, Halt> {
    let Some(run) = CollectorRun::of(question.job)? else {
        return Ok(None);
    };
    let module = &run.input.module;
    let mut collected = Collected::new(&module.ir);
    let mut links = HashMap::new();
    for function in functions_in_pass_order(module, run.origin) {
        let view = View {
            ir: &module.ir,
            function: &function,
            target: question.job.target,
            origin: run.origin,
        };
        let usage = Usage::of(view);
        let caller = Caller {
            question,
            mir: &run.input,
            view,
            collected: &collected,
        };
        links.insert(function.ir_index, caller.link(usage.reason(question.reg)));
        if function.name == question.function {
            let mut steps = follow(links, function.ir_index);
            if !Usage::has_entry(view) {
                let name = &function.name;
                steps.push(Step::new(format!(
                    "nothing refers to {name}, so llc records no mask for it"
                )));
            }
            let answer = match usage.clobbered.contains(question.reg) {
                true => "clobbered",
                false => "preserved",
            };
            return Ok(Some(Section::new(answer, steps)));
        }
        if Usage::has_entry(view) {
            collected.insert(view, usage.mask());
        }
    }
    Ok(None)
}

/// Depth first, and each function once.
fn follow(mut links: HashMap<usize, Link>, start: usize) -> Vec<Step> {
    let (mut steps, mut pending) = (Vec::new(), vec![start]);
    while let Some(index) = pending.pop() {
        if let Some(link) = links.remove(&index) {
            steps.extend(link.steps);
            pending.extend(link.callees.into_iter().rev());
        }
    }
    steps
}

/// A function at the moment when the collector reaches it.
struct Caller<'a> {
    question: Question<'a>,
    mir: &'a Mir,
    view: View<'a>,
    collected: &'a Collected,
}

impl Caller<'_> {
    fn link(&self, reason: Reason) -> Link {
        let (question, function) = (self.question, self.view.function);
        let (own, name) = (&function.name, question.name(question.reg));
        let mut callees = Vec::new();
        let steps = match reason {
            Reason::Written(write) => {
                let mut steps = Vec::from_iter(self.why_unsaved());
                steps.push(Step::of_write(question, self.mir, own, question.reg, write));
                if let Write::Mask(instr) = write {
                    match self.source_of_mask(instr) {
                        Ok(callee) => callees.push(callee),
                        Err(why) => steps.extend(why.map(|why| Step::new(why.to_owned()))),
                    }
                }
                steps
            }
            Reason::Veneer(reg) => vec![Step::new(format!(
                "the linker may reach {own} through a veneer that overwrites {}",
                question.name(reg)
            ))],
            Reason::Saved => {
                let step = Step::new(format!("{own} hands {name} back as it came"));
                vec![match save_of(question, function, question.reg) {
                    Some(store) => step.at(self.mir, store.line, question),
                    None => step,
                }]
            }
            Reason::Untouched => self.untouched(&mut callees),
        };
        Link { steps, callees }
    }

    /// Said only where the reader might expect a save to keep the register.
    fn why_unsaved(&self) -> Option<Step> {
        let (question, function) = (self.question, self.view.function);
        let (own, name) = (&function.name, question.name(question.reg));
        let mut saved = function.frame.saved_registers();
        if let Some(part) = saved.find(|&reg| question.tables().overlaps(reg, question.reg)) {
            let part = question.name(part);
            return Some(Step::new(format!(
                "{own} saves {part}, which does not count for all of {name}"
            )));
        }
        let is_skipping = function.frame.saved_registers().next().is_none()
            && skips_saves(self.view.ir_function());
        is_skipping.then(|| {
            Step::new(format!(
                "{own} is local and does not recurse, so it leaves its saves to its callers"
            ))
        })
    }

    fn untouched(&self, callees: &mut Vec<usize>) -> Vec<Step> {
        let (question, function) = (self.question, self.view.function);
        let (own, name) = (&function.name, question.name(question.reg));
        let mut steps = vec![Step::new(format!("{own} has no write that reaches {name}"))];
        let mut said = HashSet::new();
        for instr in function.instrs() {
            if instr.masks().next().is_none() {
                continue;
            }
            let sentence = format!("{own} {}, which keeps {name}", call(question, instr));
            if said.insert(sentence.clone()) {
                steps.push(Step::new(sentence));
                callees.extend(self.source_of_mask(instr));
            }
        }
        steps
    }

    /// The callee whose collected mask the call has, or else why it has none.
    fn source_of_mask(&self, instr: &Instr) -> Result<usize, Option<&'static str>> {
        let tables = self.question.tables();
        let is_call = tables.desc(instr.opcode).is_call();
        let mask = self.collected.mask_for(self.view, instr).map_err(|cause| {
            is_call.then_some(match cause {
                NoMask::UnknownCallee => "IPRA cannot tell which function that call reaches",
                NoMask::Replaceable => "the linker may pick another definition of that callee",
                NoMask::NotCollected => "that callee is only declared, or is compiled later",
                NoMask::CollectorRunsLast => {
                    "with these flags every function is compiled before any is collected"
                }
                NoMask::CallerSkipped => {
                    "the caller's frame information says that it makes no calls"
                }
            })
        })?;
        // In a MIR file the collector sees the masks as they were written.
        let has_it = instr.masks().any(|own| own.mask(tables) == mask);
        callee(self.view.ir, instr).filter(|_| has_it).ok_or(None)
    }
}
