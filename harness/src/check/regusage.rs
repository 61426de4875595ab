//! The check `regusage`: under IPRA, do the model and llc agree on what each function clobbers, and on
//! the masks of the calls to it?

use std::collections::HashMap;
use std::rc::Rc;

use regdiff_reimpl::mir::{Function, Instr, MaskOperand};
use regdiff_reimpl::model::csr::CallMasks;
use regdiff_reimpl::model::hooks::Context;
use regdiff_reimpl::model::reg_usage::{Collected, Usage, may_be_folded};
use regdiff_reimpl::model::{Origin, View, functions_in_pass_order};
use regdiff_reimpl::reg::{RegMask, RegSet};
use regdiff_reimpl::target::Tables;

use super::{Check, Halt, Job, Mir};
use crate::compare::{describe_mask, diff, diverging_sets, names};
use crate::llc::{Pass, Request};
use crate::verdict::{Outcome, Verdict};

pub(super) const CHECK: Check = Check {
    run,
    counters: &["clobber_sets", "custom_masks", "propagated_masks"],
};

/// The code that the collector is given, and what llc prints after it.
pub(crate) struct CollectorRun {
    pub origin: Origin,
    pub input: Rc<Mir>,
    output: Rc<Mir>,
}

impl CollectorRun {
    /// `None` if this llc cannot run the collector on a file.
    pub fn of(job: &Job) -> Result<Option<Self>, Halt> {
        let (origin, request) = if !job.is_mir() {
            let request = Request::stop_after(Pass::REG_USAGE_COLLECTOR);
            (Origin::Pipeline, request)
        } else if job.target.dialect.pipeline.collector_has_name {
            let passes = [Pass::REG_USAGE_PROPAGATION, Pass::REG_USAGE_COLLECTOR];
            (Origin::File, Request::run_passes(&passes))
        } else {
            return Ok(None);
        };
        let output = job.mir(&request.print_reg_usage())?;
        // The collector changes nothing, so in a pipeline its output is also its input.
        let input = match origin {
            Origin::Pipeline => output.clone(),
            Origin::File => job.case_mir()?,
        };
        Ok(Some(Self {
            origin,
            input,
            output,
        }))
    }
}

fn run(job: &Job) -> Result<Vec<Outcome>, Halt> {
    let Some(CollectorRun {
        origin,
        input,
        output,
    }) = CollectorRun::of(job)?
    else {
        return Ok(Vec::new());
    };
    let printed = printed_entries(output.stderr());
    let results: HashMap<_, _> = (output.module.functions.iter())
        .map(|function| (function.name.as_str(), function))
        .collect();
    let mut collected = Collected::new(&input.module.ir);
    let mut outcomes = Vec::new();
    for function in functions_in_pass_order(&input.module, origin) {
        let Some(result) = results.get(function.name.as_str()) else {
            continue;
        };
        let view = View {
            ir: &input.module.ir,
            function: &function,
            target: job.target,
            origin,
        };
        let usage = Usage::collect(view);
        let entry = match function.name.contains('\n') {
            true => entry_over_lines(output.stderr(), &function.name),
            false => printed.get(function.name.as_str()).copied(),
        };
        let comparison = Comparison {
            job,
            view,
            result,
            output: &output,
        };
        outcomes.push(comparison.judge(entry, usage.as_ref(), &collected));
        if let Some(usage) = usage {
            collected.insert(view, usage.mask());
        }
    }
    Ok(outcomes)
}

/// The text of each function's list in the output of `-print-regusage`.
fn printed_entries(stderr: &str) -> HashMap<&str, &str> {
    let lines = stderr.lines();
    lines
        .filter_map(|line| line.rsplit_once(" Clobbered Registers:"))
        .collect()
}

/// llc prints a name as it is, line breaks included.
fn entry_over_lines<'a>(stderr: &'a str, name: &str) -> Option<&'a str> {
    let (_, rest) = stderr.split_once(&format!("{name} Clobbered Registers:"))?;
    rest.lines().next()
}

struct Comparison<'a> {
    job: &'a Job<'a>,
    view: View<'a>,
    /// The function as llc printed it.
    result: &'a Function,
    output: &'a Mir,
}

impl Comparison<'_> {
    fn tables(&self) -> &Tables {
        &self.view.target.tables
    }

    fn judge(&self, entry: Option<&str>, usage: Option<&Usage>, collected: &Collected) -> Outcome {
        let words = entry.unwrap_or_default().split_ascii_whitespace();
        let listed = words.map(|word| {
            let name = word.trim_start_matches(['$', '%']);
            self.tables().reg(name).ok_or(name)
        });
        let listed: RegSet = match listed.collect() {
            Ok(listed) => listed,
            Err(name) => {
                let reason = format!(
                    "the tables lack the register `{name}`; dump this llc's own with `regdiff tables --llvm-config PATH`"
                );
                return Outcome::unsupported(&self.result.name, reason);
            }
        };
        let (mut custom, mut propagated) = (0, 0);
        let mut finding =
            (self.compare_entries(entry.map(|_| &listed), usage)).map(|outcome| (outcome, None));
        for (before, after) in
            calls(self.view.function, self.tables()).zip(calls(self.result, self.tables()))
        {
            let predicted = collected.mask_for(self.view, before).ok();
            let predicted =
                predicted.filter(|_| !before.bundled || self.view.origin == Origin::Pipeline);
            custom += after
                .masks()
                .filter(|mask| matches!(mask, MaskOperand::Custom(_)))
                .count();
            propagated += usize::from(predicted.is_some());
            if finding.is_none() {
                finding = (self.compare_masks(before, after, predicted))
                    .map(|outcome| (outcome, Some(after.line)));
            }
        }
        let outcome = match finding {
            Some((outcome, line)) => self.output.locate(outcome, self.result, line),
            None => Outcome::agree(&self.result.name),
        };
        let outcome = outcome
            .count("clobber_sets", usize::from(entry.is_some()))
            .count("custom_masks", custom)
            .count("propagated_masks", propagated);
        match entry {
            Some(_) => outcome.observe("clobbers", names(listed.iter(), self.tables())),
            None => outcome,
        }
    }

    fn compare_entries(&self, listed: Option<&RegSet>, usage: Option<&Usage>) -> Option<Outcome> {
        let entry = |message| Some(Outcome::new(Verdict::Diverge, "entry", message));
        match (listed, usage) {
            (None, None) => None,
            (Some(_), None) => {
                entry("llc lists clobbered registers although nothing uses the function")
            }
            (None, Some(_)) => entry("llc lists no clobbered registers for the function"),
            (Some(listed), Some(usage)) => {
                let outcome = diverging_sets(
                    "clobbers",
                    "clobbered registers",
                    listed,
                    &usage.clobbered,
                    self.tables(),
                )?;
                let all: RegSet = self.tables().regs().collect();
                let kept = |clobbered| {
                    format!(
                        "preserves {}\n",
                        describe_mask(&all.difference(clobbered), self.tables())
                    )
                };
                Some(outcome.diff(diff(&kept(listed), &kept(&usage.clobbered))))
            }
        }
    }

    fn compare_masks(
        &self,
        before: &Instr,
        after: &Instr,
        predicted: Option<&RegMask>,
    ) -> Option<Outcome> {
        let tables = self.tables();
        let actual = after.masks().next()?.mask(tables);
        let predicted = predicted.unwrap_or(before.masks().next()?.mask(tables));
        let outcome = super::csr::diverging_masks(actual, predicted, tables)?;
        if !self.may_be_folded(before) {
            return Some(outcome);
        }
        let View {
            ir,
            function,
            target,
            origin,
        } = self.view;
        let context = Context::new(ir, function, target, origin);
        super::csr::compare_masks(after, &CallMasks::new(&context).of(before), tables)
            .and(Some(outcome))
    }

    /// The collector's MIR does not show this, so it costs one more run.
    fn may_be_folded(&self, call: &Instr) -> bool {
        if self.view.origin != Origin::Pipeline || !self.tables().desc(call.opcode).may_load() {
            return false;
        }
        let early = self.job.mir(&Request::stop_before(Pass::PHI_ELIMINATION));
        early.is_ok_and(|early| {
            let mut functions = early.module.functions.iter();
            (functions.find(|function| function.name == self.result.name))
                .is_some_and(|caller| may_be_folded(call, caller, self.tables()))
        })
    }
}

fn calls<'a>(function: &'a Function, tables: &'a Tables) -> impl Iterator<Item = &'a Instr> {
    let is_call =
        |instr: &&Instr| tables.desc(instr.opcode).is_call() && instr.masks().next().is_some();
    function.instrs().filter(is_call)
}
