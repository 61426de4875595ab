//! The check `csr`: do the model and llc agree on the callee-saved registers, the mask of each call,
//! and what the prologue saves?

use std::borrow::Cow;
use std::collections::HashMap;
use std::rc::Rc;

use regdiff_reimpl::mir::{Function, Instr, MaskOperand};
use regdiff_reimpl::model::csr::{CallMask, CallMasks, Saves, selected_list};
use regdiff_reimpl::model::hooks::convention::SaveList;
use regdiff_reimpl::model::hooks::{Context, Origin};
use regdiff_reimpl::reg::{RegMask, RegSet};
use regdiff_reimpl::target::Tables;

use super::{Check, Halt, Job, Mir};
use crate::compare::{describe_mask, diff, diverging_sets, names};
use crate::llc::{Pass, Request};
use crate::verdict::{Outcome, Verdict};

pub(super) const CHECK: Check = Check {
    run,
    counters: &[
        "call_masks",
        "computed_masks",
        "changed_lists",
        "saved_registers",
    ],
};

/// How often a compilation is repeated while its runs disagree.
const REPEATS: usize = 5;

fn run(job: &Job) -> Result<Vec<Outcome>, Halt> {
    let Some(run) = PrologueRun::of(job)? else {
        return Ok(Vec::new());
    };
    let mut outcomes = judge_functions(job, &run);
    if run.origin == Origin::Pipeline {
        settle_unstable_saves(job, &run, &mut outcomes);
    }
    Ok(outcomes)
}

/// The prologue's input and output come from two runs, in which an llc may allocate differently, as
/// 14 does. Where the input proves to vary, a difference stands only if every pair of runs has one.
fn settle_unstable_saves(job: &Job, first: &PrologueRun, outcomes: &mut [Outcome]) {
    let is_open = |outcome: &Outcome| outcome.rule.as_deref() == Some("saved");
    let mut input_varies = false;
    for _ in 0..REPEATS {
        if !outcomes.iter().any(is_open) {
            return;
        }
        let fresh = Job::new(job.case, job.flags, job.llc, job.target, job.limits);
        let Ok(again) = PrologueRun::in_pipeline(&fresh) else {
            return;
        };
        input_varies |= again.before.text() != first.before.text();
        if input_varies {
            for (old, new) in outcomes.iter_mut().zip(judge_functions(job, &again)) {
                if is_open(old) && old.function == new.function {
                    *old = new;
                }
            }
        } else if again.after.text() == first.after.text() {
            return;
        }
    }
}

fn judge_functions(job: &Job, run: &PrologueRun) -> Vec<Outcome> {
    let outcomes = run.functions().map(|(function, result)| {
        if let Some(abi) = job.target.triple.foreign_abi() {
            let reason = format!("the conventions of {abi} are not modelled");
            return Outcome::unsupported(&function.name, reason);
        }
        let context = Context::new(&run.before.module.ir, function, job.target, run.origin);
        judge(&context, &run.before, result, &run.after)
    });
    outcomes.collect()
}

/// The code that the prologue pass is given, and later code that says what it saved.
pub(crate) struct PrologueRun {
    pub origin: Origin,
    pub before: Rc<Mir>,
    pub after: Rc<Mir>,
}

impl PrologueRun {
    /// `None` if the pass has no bearing on the compilation.
    pub fn of(job: &Job) -> Result<Option<Self>, Halt> {
        match job.is_mir() {
            true => Self::on_file(job),
            false => Self::in_pipeline(job).map(Some),
        }
    }

    fn in_pipeline(job: &Job) -> Result<Self, Halt> {
        Ok(Self {
            origin: Origin::Pipeline,
            before: job.mir(&Request::stop_before(Pass::PROLOG_EPILOG))?,
            // An early stop keeps IPRA's masks off the calls, so only an equally early one matches it.
            after: match job.target.options.ipra() {
                true => job.mir(&Request::stop_after(Pass::PROLOG_EPILOG))?,
                false => job.final_mir()?,
            },
        })
    }

    fn on_file(job: &Job) -> Result<Option<Self>, Halt> {
        let before = job.case_mir()?;
        let functions = &before.module.functions;
        if functions.iter().any(Function::has_virtual_registers)
            || !functions.iter().any(awaits_prologue)
        {
            return Ok(None);
        }
        let request = Request::run_pass(Pass::PROLOG_EPILOG);
        // A file that was written for another pass need not hold all that this one relies on.
        let is_for_other_passes =
            job.flags.has_stop_point() && !job.flags.runs(Pass::PROLOG_EPILOG);
        if is_for_other_passes && job.try_run(&request).is_err() {
            job.run(&Request::reprint())?;
            return Ok(None);
        }
        Ok(Some(Self {
            origin: Origin::File,
            before,
            after: job.mir(&request)?,
        }))
    }

    /// Each function that gets a prologue, before and after.
    pub fn functions(&self) -> impl Iterator<Item = (&Function, &Function)> {
        let results: HashMap<_, _> = (self.after.module.functions.iter())
            .map(|function| (function.name.as_str(), function))
            .collect();
        (self.before.module.functions.iter())
            .filter(|function| self.origin == Origin::Pipeline || awaits_prologue(function))
            .filter_map(move |function| Some((function, *results.get(function.name.as_str())?)))
    }
}

fn awaits_prologue(function: &Function) -> bool {
    !function.blocks.is_empty()
        && function.frame.stack_size == 0
        && function.frame.saved_registers().next().is_none()
        && !function.properties.flag("frameInfo.isCalleeSavedInfoValid")
        && !function.instrs().any(|instr| instr.frame_setup)
}

fn judge(context: &Context, before: &Mir, result: &Function, after: &Mir) -> Outcome {
    let (function, tables) = (context.function, context.tables);
    let saved: RegSet = result.frame.saved_registers().collect();
    // The list and the masks of a file are its author's, not llc's.
    let selected = context.in_pipeline().then_some(function);
    let calls = || {
        selected
            .into_iter()
            .flat_map(Function::instrs)
            .filter(|instr| instr.masks().next().is_some())
    };
    let list = selected
        .and_then(|_| compare_lists(context))
        .map(|outcome| before.locate(outcome, function, None));
    let masks = || {
        let masks = calls().next().map(|_| CallMasks::new(context))?;
        calls().find_map(|call| {
            let outcome = compare_masks(call, &masks.of(call), tables)?;
            Some(before.locate(outcome, function, Some(call.line)))
        })
    };
    let saves = || {
        let predicted = Saves::decide(context);
        let outcome = diverging_sets(
            "saved",
            "saved registers",
            &saved,
            predicted.recorded(),
            tables,
        )?;
        let lines = |set: &RegSet| names(set.iter(), tables).join("\n") + "\n";
        let outcome = outcome.diff(diff(&lines(&saved), &lines(predicted.recorded())));
        Some(after.locate(
            outcome.cause(context.convention().to_string()),
            result,
            None,
        ))
    };
    let is_computed = |call: &&Instr| {
        call.masks()
            .any(|mask| matches!(mask, MaskOperand::Custom(_)))
    };
    (list.or_else(masks).or_else(saves))
        .unwrap_or_else(|| Outcome::agree(&function.name))
        .count("call_masks", calls().count())
        .count("computed_masks", calls().filter(is_computed).count())
        .count("changed_lists", function.callee_saved.iter().count())
        .count("saved_registers", saved.len())
        .observe("saves", names(saved.iter(), tables))
}

/// llc prints a list only once it has changed it. An unchanged one shows in the saves alone.
fn compare_lists(context: &Context) -> Option<Outcome> {
    let predicted = selected_list(context);
    let unchanged = || Cow::Owned(SaveList::named(context, predicted.name.clone()).regs);
    let printed = context
        .function
        .callee_saved
        .as_ref()
        .map_or_else(unchanged, Cow::Borrowed);
    let [printed, predicted] =
        [&*printed, &predicted.regs].map(|list| list.iter().copied().collect());
    let outcome = diverging_sets(
        "list",
        "callee-saved registers",
        &printed,
        &predicted,
        context.tables,
    )?;
    Some(outcome.cause(context.convention().to_string()))
}

/// Nothing if the call has one of the predicted masks, else its difference from the nearest.
pub(super) fn compare_masks(
    call: &Instr,
    predicted: &[CallMask],
    tables: &Tables,
) -> Option<Outcome> {
    let actual = call.masks().next()?.mask(tables);
    if predicted.iter().any(|candidate| *candidate.mask == *actual) {
        return None;
    }
    let findings = predicted.iter().filter_map(|candidate| {
        Some(
            diverging_masks(actual, &candidate.mask, tables)?
                .cause(candidate.convention.to_string()),
        )
    });
    let unexpected = || {
        let mask = describe_mask(actual.preserved(), tables);
        Outcome::new(
            Verdict::Diverge,
            "call-mask",
            format!("llc puts the mask {mask} where the model has none"),
        )
    };
    Some(
        findings
            .min_by_key(|outcome| outcome.registers.len())
            .unwrap_or_else(unexpected),
    )
}

pub(super) fn diverging_masks(llc: &RegMask, model: &RegMask, tables: &Tables) -> Option<Outcome> {
    let (llc, model) = (llc.preserved(), model.preserved());
    let outcome = diverging_sets(
        "call-mask",
        "the registers that a call preserves",
        llc,
        model,
        tables,
    )?;
    let line = |preserved| format!("{}\n", describe_mask(preserved, tables));
    Some(outcome.diff(diff(&line(llc), &line(model))))
}
