//! Runs `post-RA-sched` with the anti-dependence breaker on. The checks `antidep`, `renames` and
//! `waste` share that run.

mod repair;
mod tags;

use std::collections::HashMap;
use std::rc::Rc;

use regdiff_reimpl::mir::{Function, Module};
use regdiff_reimpl::model::anti_dep::{self, Changes};
use regdiff_reimpl::text::print_module;

use super::{Halt, Job, Mir};
use crate::input::case::documents;
use crate::llc::{Failure, Pass, Refusal, RefusalKind, Request};
use crate::verdict::Outcome;

/// Each refusal costs another run on the whole file.
const MAX_REFUSALS: usize = 32;

pub struct BreakerRun {
    /// Where the pass's input came from, for a finding to quote.
    pub source: Rc<Mir>,
    /// That input with its instructions tagged, which keep their lines in `source`.
    pub input: Module,
    /// The functions that llc would not take back.
    pub refused: Vec<Outcome>,
    scheduled: Vec<Function>,
    predicted: Vec<Prediction>,
    command: String,
}

type Prediction = Result<(Function, Changes), anti_dep::Unsupported>;

/// One function before the pass, after it, and as the model has it.
pub struct Versions<'a> {
    pub before: &'a Function,
    pub llc: &'a Function,
    pub model: &'a Prediction,
}

impl BreakerRun {
    /// `None` if the pass has no bearing on the compilation.
    pub(super) fn new(job: &Job) -> Result<Option<Self>, Halt> {
        let Some(source) = pass_input(job)? else {
            return Ok(None);
        };
        let mut input = source.module.clone();
        input
            .functions
            .retain(|function| !function.blocks.is_empty() && !function.has_virtual_registers());
        if input.functions.is_empty() {
            return Ok(None);
        }
        tags::add(&mut input, job.target);
        if !job.is_mir() {
            input
                .functions
                .iter_mut()
                .for_each(|function| repair::known_faults(function, job.target));
        }
        let mut refused = Vec::new();
        let mut output = schedule(job, &mut input, &mut refused)?;
        tags::recover(&mut input, job.target);
        tags::recover(&mut output, job.target);

        let mut by_name: HashMap<String, Function> = output
            .functions
            .into_iter()
            .map(|function| (function.name.clone(), function))
            .collect();
        let take = |function: &Function| {
            let missing = || {
                Halt::unsupported(
                    "intermediate",
                    format!("llc did not print `{}`", function.name),
                )
            };
            by_name.remove(&function.name).ok_or_else(missing)
        };
        let predict = |function: &Function| {
            let mut function = function.clone();
            let changes = anti_dep::break_anti_dependences(&input.ir, &mut function, job.target)?;
            Ok((function, changes))
        };
        Ok(Some(Self {
            scheduled: input.functions.iter().map(take).collect::<Result<_, _>>()?,
            predicted: input.functions.iter().map(predict).collect(),
            command: match job.is_mir() {
                true => job.command(&request()),
                false => format!(
                    "{} | {}",
                    source.command,
                    job.command(&request().on_mir(""))
                ),
            },
            source,
            input,
            refused,
        }))
    }

    pub fn functions(&self) -> impl Iterator<Item = Versions<'_>> {
        let after = self.scheduled.iter().zip(&self.predicted);
        (self.input.functions.iter().zip(after)).map(|(before, (llc, model))| Versions {
            before,
            llc,
            model,
        })
    }

    /// Ties a finding to a line of the pass's input.
    pub fn locate(&self, outcome: Outcome, function: &Function, line: Option<u32>) -> Outcome {
        self.source
            .locate(outcome.command(self.command.clone()), function, line)
    }
}

/// Adds the counters that both checks declare.
pub(super) fn count_renames(outcome: Outcome, renames: usize) -> Outcome {
    outcome
        .count("renames", renames)
        .count("renamed_functions", renames.min(1))
}

fn request() -> Request {
    Request::run_pass(Pass::POST_RA_SCHEDULER).critical_breaker()
}

fn pass_input(job: &Job) -> Result<Option<Rc<Mir>>, Halt> {
    // No other back end runs the breaker unless it is told to.
    let is_asked_for = job.flags.runs(Pass::POST_RA_SCHEDULER)
        || job.flags.value("break-anti-dependencies").is_some();
    if !job.target.triple.arch.runs_breaker() && !is_asked_for {
        Ok(None)
    } else if job.is_mir() {
        job.case_mir().map(Some)
    } else if job.target.options.opt_level() == 0 {
        Ok(None)
    } else {
        job.mir(&Request::stop_before(Pass::POST_RA_SCHEDULER))
            .map(Some)
    }
}

/// Runs the pass, mending or setting aside each function of `input` that llc refuses.
fn schedule(job: &Job, input: &mut Module, refused: &mut Vec<Outcome>) -> Result<Module, Halt> {
    loop {
        let text = print_module(input, job.target) + &repair::missing_functions(input);
        let request = request().terse().on_mir(text.as_str());
        let refusal = match job.run_once(&request) {
            Ok(output) => {
                let parsed = regdiff_reimpl::text::parse_module(&output.stdout, job.target);
                return parsed.map_err(|error| Halt::unparsed(&error, &output.stdout, job.target));
            }
            Err(Failure::Refused(refusal)) => refusal,
            Err(failure) => return Err(job.halt(&request, &failure)),
        };
        if job.is_mir() {
            // The file itself may be at fault.
            job.run(&Request::reprint())?;
        } else if refusal.kind == RefusalKind::Verifier && repair::skip_liveness(input) {
            continue;
        }
        let place = culprit(&refusal, &text).and_then(|name| {
            input
                .functions
                .iter()
                .position(|function| function.name == name)
        });
        let halt = job.halt(&request, &Failure::Refused(refusal));
        match place.filter(|_| refused.len() < MAX_REFUSALS) {
            Some(place) => refused.push(halt.0.in_function(&input.functions.remove(place).name)),
            None => return Err(halt),
        }
    }
}

fn culprit(refusal: &Refusal, text: &str) -> Option<String> {
    let Some((line, _)) = refusal.position else {
        return refusal.function.clone();
    };
    let mut functions = documents::functions(text).into_iter();
    Some(
        functions
            .find(|function| function.lines.contains(&line))?
            .name,
    )
}
