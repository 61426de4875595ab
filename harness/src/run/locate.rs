//! Gives the findings of a build their lines in the source. Units are judged without debug
//! information, so this compiles them again, and only if there is a finding.

use std::collections::HashSet;

use super::{Settings, isolate, target_of};
use crate::check::{Job, Lines};
use crate::input::Source;
use crate::input::case::{Case, documents};
use crate::llc::Llc;
use crate::verdict::{CheckName, Outcome, Record, Verdict};

pub(super) fn in_source(
    source: &Source,
    case: &Case,
    llc: &Llc,
    settings: &Settings,
    records: &mut [Record],
) {
    let is_lost = |it: &&mut Record| it.verdict().is_finding() && it.outcome.location.is_none();
    let mut lost: Vec<_> = records.iter_mut().filter(is_lost).collect();
    let symbols: Vec<_> = lost
        .iter()
        .filter_map(|it| it.outcome.function.clone())
        .collect();
    if symbols.is_empty() {
        return;
    }
    for (text, is_own) in source.with_lines(&symbols, llc, settings.compiler_limits()) {
        let lines = Lines::new(&text);
        let again = is_own
            .then(|| judged_again(&text, case, llc, settings, &lost))
            .flatten();
        for record in lost.iter_mut().filter(|it| it.outcome.location.is_none()) {
            let own = &record.outcome;
            let is_same = |(check, other): &&(CheckName, Outcome)| {
                (Some(*check), &other.function, &other.rule, &other.registers)
                    == (record.check, &own.function, &own.rule, &own.registers)
            };
            let of_instruction = again
                .iter()
                .flatten()
                .find(is_same)
                .and_then(|it| it.1.location.clone());
            record.outcome.location =
                of_instruction.or_else(|| lines.of_function(own.function.as_ref()?));
        }
    }
}

/// The outcomes of the checks that blamed an instruction, on `text`, whose instructions have lines.
fn judged_again(
    text: &str,
    case: &Case,
    llc: &Llc,
    settings: &Settings,
    findings: &[&mut Record],
) -> Option<Vec<(CheckName, Outcome)>> {
    let blaming = || {
        findings
            .iter()
            .filter(|it| matches!(it.verdict(), Verdict::Unsound | Verdict::Inexact))
    };
    let mut checks: Vec<_> = blaming().filter_map(|it| it.check).collect();
    checks.dedup();
    checks.first()?;
    let configurations = case
        .configurations_for(Some(llc), false, &settings.flags)
        .ok()?;
    let flags = &configurations.first()?.flags;
    let target = target_of(case, flags, llc, settings).ok()?;
    let names: HashSet<_> = blaming()
        .filter_map(|it| it.outcome.function.as_deref())
        .collect();
    // Under IPRA a function's code depends on that of its callees.
    let part = documents::with_bodies_of(text, &names).filter(|_| !target.options.ipra());
    let case = case.with_text(part.unwrap_or_else(|| text.to_owned()));
    let mut outcomes = Vec::new();
    isolate::attempt(
        &Job::new(&case, flags, llc, &target, settings.limits_for(&case)),
        &checks,
        &mut outcomes,
    );
    Some(outcomes)
}
