//! The check `shipped`: is llc's code for each function the code that the build ships?
//!
//! It has llc write an object for any IR, so that a crash in the printer is seen. Only a unit of a
//! build, with its compiler's own llc, has something to compare that object with.

use std::collections::{BTreeMap, HashSet};

use regdiff_reimpl::objects::{self, Difference, Object};

use super::{Check, Halt, Job};
use crate::input::Shipped;
use crate::llc::{Failure, Request};
use crate::verdict::{Outcome, Verdict};

pub(super) const CHECK: Check = Check { run, counters: &[] };

fn run(job: &Job) -> Result<Vec<Outcome>, Halt> {
    if job.is_mir() {
        return Ok(Vec::new());
    }
    let shipped = job.case.shipped(job.llc);
    let request = job.object_request();
    let unproved = |rule, message| Halt::from(Outcome::new(Verdict::Unproved, rule, message));
    let own = match job.object() {
        Ok(own) => own,
        // Many a test has inline assembly that no assembler takes.
        Err(Failure::Refused(refusal)) => {
            job.run(&Request::whole_pipeline())?;
            let message = format!("llc cannot write an object: {}", refusal.message);
            let halt = unproved("object", message).command(job.command(&request));
            return shipped.map_or(Ok(Vec::new()), |_| Err(halt));
        }
        Err(failure) => return Err(job.halt(&request, &failure)),
    };
    let Some(shipped) = shipped else {
        return Ok(Vec::new());
    };
    let own = Object::read(&own).map_err(|cause| {
        let reason =
            format!("regdiff reads objects of ELF, COFF and Mach-O, and not this: {cause}");
        Halt::unsupported("object", reason)
    })?;
    let theirs = (shipped.object())
        .map_err(|cause| unproved("object", format!("cannot read {}: {cause}", shipped.name())))?;

    let comparison = objects::compare(&own, &theirs);
    let reason = likely_reason(job, shipped);
    let outcome = |rule, what: String| {
        let message =
            format!("{what}, so the proofs may not hold for the code that ships. {reason}");
        Outcome::new(Verdict::Unproved, rule, message).command(job.command(&request))
    };
    let defined = job.case.symbols();
    let defined: HashSet<&str> = defined.iter().map(String::as_str).collect();
    let mut by_function: BTreeMap<&str, Option<&Difference>> = BTreeMap::new();
    for (symbols, difference) in &comparison.functions {
        for function in owners(symbols, &defined) {
            let first = by_function.entry(function).or_default();
            *first = first.or(difference.as_ref());
        }
    }
    let of_function = |(function, difference): (&str, Option<&Difference>)| match difference {
        None => Outcome::sound(function),
        Some(difference) => {
            let (rule, what) = describe(difference, &shipped.name());
            outcome(rule, what).in_function(function)
        }
    };
    let constants = comparison.constants.map(|section| {
        let what = format!(
            "{section} of {} has other constants than llc's",
            shipped.name()
        );
        outcome("constant", what)
    });
    Ok(by_function
        .into_iter()
        .map(of_function)
        .chain(constants)
        .collect())
}

/// The functions of the IR that these symbols of one address belong to, else the first symbol.
fn owners<'a>(symbols: &'a [String], defined: &HashSet<&'a str>) -> Vec<&'a str> {
    let owner = |symbol: &'a String| {
        let spellings = spellings(symbol);
        let as_it_is = || defined.get(format!("\u{1}{symbol}").as_str());
        (spellings.iter().find_map(|it| defined.get(it)))
            .or_else(as_it_is)
            .copied()
    };
    let mut owners: Vec<_> = symbols.iter().filter_map(owner).collect();
    if owners.is_empty() {
        owners.push(&symbols[0]);
    }
    owners
}

/// What the IR may call the function, the likeliest first.
fn spellings(symbol: &str) -> Vec<&str> {
    let between = |start, end| Some(symbol.split_once(start)?.1.rsplit_once(end)?.0);
    // COFF's body of a weak function, and its funclets.
    let inner = between(".weak.", ".default").or_else(|| between("@?0?", "@4HA"));
    let name = inner.unwrap_or(symbol);
    let wholes = [".cold", ".eh", ".__part."].map(|end| Some(name.rsplit_once(end)?.0));
    let names = [Some(name), name.strip_prefix("__cfi_")]
        .into_iter()
        .chain(wholes);
    let undecorated = |name| {
        let bare = str::strip_prefix(name, ['_', '@']);
        [Some(name), bare, bare.unwrap_or(name).split('@').next()]
    };
    names.flatten().flat_map(undecorated).flatten().collect()
}

fn describe(difference: &Difference, theirs: &str) -> (&'static str, String) {
    match difference {
        Difference::OnlyIn { is_first: true } => (
            "missing",
            format!("llc's object has this function, and {theirs} does not"),
        ),
        Difference::OnlyIn { is_first: false } => (
            "missing",
            format!("{theirs} has this function, and llc's object does not"),
        ),
        Difference::Symbols => (
            "symbol",
            format!("its symbol or its aliases differ in {theirs}"),
        ),
        Difference::Code {
            offset,
            sizes: [own, other],
        } => (
            "code",
            format!(
                "llc's {own} bytes of code differ from the {other} in {theirs}, first at offset {offset:#x}"
            ),
        ),
        Difference::Prefix => (
            "code",
            format!("the bytes before its entry differ in {theirs}"),
        ),
        Difference::Relocation {
            offset,
            targets: [own, other],
        } if own == other => (
            "relocation",
            format!("the relocation to {own} at offset {offset:#x} has another type in {theirs}"),
        ),
        Difference::Relocation {
            offset,
            targets: [own, other],
        } => (
            "relocation",
            format!(
                "at offset {offset:#x}, llc's code refers to {own}, and that in {theirs} to {other}"
            ),
        ),
        Difference::Constant { offset } => (
            "constant",
            format!(
                "the constant or jump table that it uses at offset {offset:#x} differs in {theirs}"
            ),
        ),
        Difference::Table(format) => (
            "unwind-table",
            format!(
                "its {} entry, or the exception table behind that, differs in {theirs}",
                format.name()
            ),
        ),
        Difference::Order => ("order", format!("it follows another function in {theirs}")),
    }
}

fn likely_reason(job: &Job, shipped: &Shipped) -> String {
    match job.case.is_compiled_with(job.flags) {
        true => shipped.likely_reason(job.llc),
        false => "llc was given other flags than the compiler had".to_owned(),
    }
}
