//! The check `regmask`: do the model and llc read, refuse and print masks and register lists alike?
//!
//! A `.mir` case is read and printed by both sides. For IR, the model reads the MIR that llc
//! prints and must print it the same way from its register sets.

use regdiff_reimpl::mir::{Function, MaskOperand, Operand};
use regdiff_reimpl::text::{Cause, ParseError, parse_module, print_function};

use super::{Check, Halt, Job, Mir};
use crate::compare::operands::{
    callee_saved_words, instruction_lines, is_in_register_list, register_words,
};
use crate::compare::{abbreviate_masks, diff};
use crate::input::case::documents;
use crate::llc::{Failure, Refusal, RefusalKind, Request};
use crate::verdict::{Excerpt, Outcome, Verdict};

pub(super) const CHECK: Check = Check {
    run,
    counters: &[
        "custom_masks",
        "live_out_sets",
        "callee_saved_lists",
        "refusals",
    ],
};

fn run(job: &Job) -> Result<Vec<Outcome>, Halt> {
    if !job.is_mir() {
        let printed = match job.flags.has_stop_point() {
            true => job.mir(&Request::own_stages())?,
            false => job.final_mir()?,
        };
        return Ok(compare(&printed, &printed, job));
    }
    let request = Request::reprint();
    let theirs = job.try_run(&request).err();
    let ours = match (&theirs, job.case_mir()) {
        (None, Ok(written)) => return Ok(compare(&written, &*job.mir(&request)?, job)),
        _ => parse_module(&job.case.text, job.target).err(),
    };
    let outcome = match (&theirs, &ours) {
        (Some(Failure::Refused(refusal)), _) => refused_by_llc(refusal, ours.as_ref(), job),
        (None, Some(error)) => refused_by_model(error, job),
        _ => None,
    };
    match (outcome, theirs) {
        // As a halt, so that the functions after the refused one are judged without it.
        (Some(outcome), _) => Err(outcome.command(job.command(&request)).into()),
        (None, Some(failure)) => Err(job.halt(&request, &failure)),
        (None, None) => job.case_mir().map(|_| Vec::new()),
    }
}

fn place(error: &ParseError) -> (usize, usize) {
    (error.position.line as usize, error.position.column as usize)
}

fn at(outcome: Outcome, position: (usize, usize), job: &Job) -> Outcome {
    let functions = documents::functions(&job.case.text).into_iter();
    let mut around = functions.filter(|function| function.lines.contains(&position.0));
    Outcome {
        function: around.next().map(|function| function.name),
        ..outcome.excerpt(Excerpt::at(&job.case.text, position))
    }
}

/// None when the refusal has nothing to do with a list of registers.
fn refused_by_llc(refusal: &Refusal, ours: Option<&ParseError>, job: &Job) -> Option<Outcome> {
    let position @ (line, column) = refusal
        .position
        .filter(|_| refusal.kind == RefusalKind::Syntax)?;
    let what = format!("{}:{line}:{column}: {}", job.case.name, refusal.message);
    let outcome = match ours {
        Some(error) if error.in_register_list && place(error) == position => {
            Outcome::new(Verdict::Agree, "refused", format!("both refuse {what}"))
                .count("refusals", 1)
        }
        _ if !is_in_register_list(&job.case.text, position) => return None,
        Some(error) => Outcome::new(
            Verdict::Diverge,
            "refusal",
            format!("llc refuses {what}; the model refuses at {error}"),
        ),
        None => Outcome::new(
            Verdict::Diverge,
            "refusal",
            format!("llc refuses {what}; the model accepts it"),
        ),
    };
    Some(at(outcome, position, job))
}

/// None for a name that llc knows and the tables lack, which has a message of its own.
fn refused_by_model(error: &ParseError, job: &Job) -> Option<Outcome> {
    let message = format!(
        "llc accepts what the model refuses at {}:{error}",
        job.case.name
    );
    (error.in_register_list && matches!(error.cause, Cause::Syntax(_))).then(|| {
        at(
            Outcome::new(Verdict::Diverge, "refusal", message),
            place(error),
            job,
        )
    })
}

/// Prints each function that the model read from `input`, beside llc's text of it in `reprint`.
fn compare(input: &Mir, reprint: &Mir, job: &Job) -> Vec<Outcome> {
    let mut by_ir_name = vec![None; reprint.module.ir.functions.len()];
    for function in &reprint.module.functions {
        by_ir_name[function.ir_index] = Some(function);
    }
    let mut warnings = input.module.warnings.iter().peekable();
    let judge = |function: &Function| {
        let index = reprint
            .module
            .ir
            .function_index(&input.module.ir_function(function).name);
        let mut outcome = match index.and_then(|index| by_ir_name[index]) {
            Some(printed) => difference(function, printed, reprint, job)
                .unwrap_or_else(|| Outcome::agree(&function.name)),
            None => Outcome::unsupported(&function.name, "llc prints no code for it"),
        };
        while let Some(warning) =
            warnings.next_if(|warning| warning.position.line < function.lines.end)
        {
            let (line, column) = (warning.position.line, warning.position.column);
            if job.is_mir() {
                outcome = outcome.warn(format!(
                    "{}:{line}:{column}: {}",
                    job.case.name, warning.message
                ));
            }
        }
        let count = |test: fn(&&Operand) -> bool| {
            function
                .instrs()
                .flat_map(|instr| &instr.operands)
                .filter(test)
                .count()
        };
        outcome
            .count(
                "custom_masks",
                count(|operand| matches!(operand, Operand::Mask(MaskOperand::Custom(_)))),
            )
            .count(
                "live_out_sets",
                count(|operand| matches!(operand, Operand::LiveOut(_))),
            )
            .count(
                "callee_saved_lists",
                usize::from(function.callee_saved.is_some()),
            )
    };
    input.module.functions.iter().map(judge).collect()
}

fn difference(
    function: &Function,
    printed: &Function,
    reprint: &Mir,
    job: &Job,
) -> Option<Outcome> {
    let (theirs, ours) = (
        reprint.lines(printed.lines.clone()),
        print_function(function, job.target),
    );
    let diverge = |rule, what: &str, theirs: String, ours: String, line| {
        let shown = |words: &str| format!("{}\n", abbreviate_masks(words, &job.target.tables));
        let text = match shown(&theirs) == shown(&ours) {
            true => diff(&format!("{theirs}\n"), &format!("{ours}\n")),
            false => diff(&shown(&theirs), &shown(&ours)),
        };
        let outcome = Outcome::new(
            Verdict::Diverge,
            rule,
            format!("llc and the model print {what} differently"),
        );
        Some(reprint.locate(
            outcome.registers(one_sided(&theirs, &ours, job)).diff(text),
            printed,
            line,
        ))
    };
    let lists = [theirs, &ours].map(callee_saved_words);
    if lists[0] != lists[1] {
        let [theirs, ours] = lists.map(Option::unwrap_or_default);
        return diverge(
            "callee-saved-list",
            "the callee-saved list",
            theirs,
            ours,
            None,
        );
    }
    let (mut their_lines, mut our_lines) = (instruction_lines(theirs), instruction_lines(&ours));
    loop {
        let (theirs, ours) = (their_lines.next(), our_lines.next());
        let texts = [theirs, ours].map(|line| line.map(|(_, text)| text));
        if texts[0] == texts[1] {
            texts[0]?;
            continue;
        }
        let [their_words, our_words] =
            texts.map(|text| register_words(text.unwrap_or_default(), job.target));
        if their_words != our_words {
            let line = theirs.map(|(index, _)| printed.lines.start + index as u32);
            return diverge("operands", "an instruction", their_words, our_words, line);
        }
    }
}

/// The registers that only one of two texts names.
fn one_sided(a: &str, b: &str, job: &Job) -> Vec<String> {
    let named = |text: &str| -> Vec<String> {
        let after_sigils = text.split(job.target.dialect.syntax.register_sigil).skip(1);
        after_sigils
            .filter_map(|rest| rest.split([' ', ',', ')']).next())
            .map(str::to_owned)
            .collect()
    };
    let (a, b) = (named(a), named(b));
    let lone = a
        .iter()
        .chain(&b)
        .filter(|name| a.contains(name) != b.contains(name));
    lone.cloned().collect()
}
