//! Runs the checks on a case with one llc, and returns the records. Every subcommand that judges a case
//! goes through here.

mod base;
mod cache;
mod changes;
mod compilation;
pub(crate) mod conditions;
mod confirm;
mod expect;
mod isolate;
mod judging;
mod key;
mod killed;
mod locate;
mod parallel;
mod probe;
mod repeat;
mod reproducer;
mod selection;
mod source;
mod versions;

use std::borrow::Cow;

use regdiff_reimpl::target::Target;
use regdiff_reimpl::text::find_triple;

use crate::check::{Halt, Job};
use crate::input::Discovery;
use crate::input::case::{Case, CaseError, documents};
use crate::llc::{Failure, Flags, Input, Language, Llc, RefusalKind, Request};
use crate::process::Limits;
use crate::tables::{self, Llvm, TargetError};
use crate::verdict::{CheckName, Excerpt, Origin, Outcome, Record, Verdict};
pub use base::{code_differs, has as base_has};
pub use cache::Cache;
pub use isolate::{attempt, run_checks};
pub use judging::{Judging, judge_source};
pub use key::Key;
pub use parallel::{each_as_done, each_in_order};
pub use probe::{Control, Probe};
pub use selection::Selection;
pub use source::BUILD_CHECKS;
pub use versions::across_versions;

#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// Empty means all but `exec`, and [`BUILD_CHECKS`] for a unit of a build.
    pub checks: Vec<CheckName>,
    /// Also runs `exec` for the cases that name it, and the functions in which `values` finds a fault.
    pub allow_exec: bool,
    /// Added to every configuration, and win.
    pub flags: Flags,
    pub no_run_lines: bool,
    /// Quirks to switch on in the model.
    pub quirks: Vec<String>,
    pub limits: Limits,
    /// The user set the time limit, so it does not grow with a unit.
    pub has_fixed_time: bool,
    /// The user named no llc, so an input gets that of the compiler which made it.
    pub llc_follows_input: bool,
    pub discovery: Discovery,
    /// The llc before a patch. What it has in the same function is known.
    pub base: Option<Llc>,
    /// Only the records of the functions that it names are wanted.
    pub function: Option<Selection>,
    /// Where the units of a build are remembered once they are proved.
    pub cache: Option<Cache>,
}

impl Settings {
    /// The rule and the message, if the case's directives alone show that it is `skipped`.
    pub fn reason_to_skip(&self, case: &Case, llc: &Llc) -> Option<(&'static str, String)> {
        let mut requires = case.directives.requires.iter();
        if let Some(versions) = requires.find(|versions| !versions.contains(llc.version.major())) {
            return Some(("version", format!("the case needs llc {versions}")));
        }
        let reason = "none of the checks that the case is about was selected";
        self.checks_for(case)
            .is_empty()
            .then(|| ("checks", reason.to_owned()))
    }

    /// The checks that both the user and the case ask for.
    fn checks_for(&self, case: &Case) -> Vec<CheckName> {
        let [named, own] =
            [&self.checks, &case.directives.checks].map(|names| CheckName::expand(names));
        let names_exec = own.contains(&CheckName::Exec)
            || case
                .directives
                .expectations
                .iter()
                .any(|wanted| wanted.checks.contains(&CheckName::Exec));
        let selected = |check: &CheckName| match check {
            CheckName::Exec => self.checks.contains(check) || (self.allow_exec && names_exec),
            _ if self.checks.is_empty() && case.is_from_build() => BUILD_CHECKS.contains(check),
            _ => named.is_empty() || named.contains(check),
        };
        let all = CheckName::all().iter().copied();
        all.filter(|check| selected(check) && (own.is_empty() || own.contains(check)))
            .collect()
    }
}

/// The records of every configuration of a case, held against what the case expects.
pub fn judge(case: &Case, llc: &Llc, settings: &Settings) -> Vec<Record> {
    llc.limit_surveys(settings.limits.time);
    killed::unless_killed(&case.name, llc, || records_of(case, llc, settings))
}

fn records_of(case: &Case, llc: &Llc, settings: &Settings) -> Vec<Record> {
    let skipped = |rule, reason: String| {
        let outcome = Outcome::new(Verdict::Skipped, rule, reason);
        vec![Record::new(
            Origin::of_case(&case.name, &llc.version),
            None,
            outcome,
        )]
    };
    let configurations = expect::validate(case)
        .and_then(|()| case.configurations_for(Some(llc), !settings.no_run_lines, &settings.flags));
    let configurations = match configurations {
        Ok(configurations) => configurations,
        Err(error) => return vec![invalid(&error, &case.text, llc)],
    };
    if let Some((rule, reason)) = settings.reason_to_skip(case, llc) {
        return skipped(rule, reason);
    }
    let checks = settings.checks_for(case);

    let mut records = Vec::new();
    for configuration in &configurations {
        let flags = &configuration.flags;
        let mut origin = Origin {
            configuration: configuration.to_string(),
            build: llc.build().map(|build| build.whole.clone()),
            ..Origin::of_case(&case.name, &llc.version)
        };
        let (limits, first) = (settings.limits_for(case), records.len());
        let case = &match configuration.input(case, llc, limits) {
            Ok(case) => case,
            Err(obstacle) => {
                records.push(Record::new(origin, None, obstacle.into()));
                continue;
            }
        };
        match target_of(case, flags, llc, settings) {
            Ok(target) => {
                origin.compilation = compilation::fingerprint(case, flags);
                origin.tables = Some(target.tables.version().to_owned());
                origin.arch = Some(target.triple.arch.name().to_owned());
                let job = Job::new(case, flags, llc, &target, limits);
                let outcomes = isolate::run_checks(&job, &checks).into_iter();
                records.extend(
                    outcomes
                        .map(|(check, outcome)| Record::new(origin.clone(), Some(check), outcome)),
                );
                if settings.allow_exec || settings.checks.contains(&CheckName::Exec) {
                    confirm::by_running(&job, &mut records[first..]);
                }
                let own = &mut records[first..];
                let changes = (settings.base.as_ref().filter(|_| !own.is_empty()))
                    .map(|it| base::changes(&job, it, settings, own));
                if let Some(record) = own.first_mut() {
                    let fitted = tables::for_llc(llc, &target.triple, limits);
                    record
                        .outcome
                        .notes
                        .extend(fitted.into_iter().flat_map(|it| it.notes));
                    record.changes = changes.map(Box::new);
                }
            }
            Err(halt) => records.push(Record::new(origin.clone(), None, *halt.0)),
        }
        // A check passes over a pass that it does not cover, and so over one that llc lacks.
        if records.len() == first
            && let Some(refusal) = llc.missing_pass(flags, limits)
        {
            records.push(Record::new(
                origin,
                None,
                *Halt::failed(&refusal, case, llc).0,
            ));
        }
        for record in &mut records[first..] {
            configuration.excuse(record);
        }
    }
    expect::apply(case, &llc.version, &checks, &mut records);
    if case.is_from_build() {
        records.iter_mut().for_each(Record::place_in_build);
    }
    if let Some(selection) = &settings.function {
        selection.narrow(&mut records);
    }
    if let Some(llc) = &settings.base {
        base::mark(case, llc, settings, &mut records);
    }
    records
}

/// The target that `llc` compiles the case for: that of the flags, else the file's, else its default.
pub fn target_of(
    case: &Case,
    flags: &Flags,
    llc: &Llc,
    settings: &Settings,
) -> Result<Target, Halt> {
    let text = text_of(case, flags, llc, settings.limits)?;
    let triple = flags.triple(find_triple(&text).unwrap_or(&llc.default_triple));
    tables::target(
        Llvm::Of(llc, settings.limits),
        &triple,
        flags,
        &[&settings.quirks[..], &case.directives.quirks].concat(),
    )
    .map_err(|error| {
        // Only llc can tell a misspelt triple from a target that we do not cover.
        let probe = llc.command(
            flags,
            &Request::assembly(),
            Input::Text(Language::Ir, &format!("target triple = {triple:?}")),
        );
        let refused = matches!(
            llc.run(probe, flags, settings.limits),
            Err(Failure::Refused(refusal)) if refusal.kind == RefusalKind::Target
        );
        match (error, refused) {
            (TargetError::Triple(_), true) => {
                let message = format!("{}: unknown target triple `{triple}`", case.name);
                Outcome::new(Verdict::Invalid, "triple", message).into()
            }
            (_, true) => {
                let message = format!("llc {} lacks the target `{triple}`", llc.version);
                Outcome::new(Verdict::Skipped, "target", message).into()
            }
            (error, false) => Halt::unsupported("target", error.to_string()),
        }
    })
}

/// The case as text, which for bitcode takes a run of llc.
pub fn text_of<'a>(
    case: &'a Case,
    flags: &Flags,
    llc: &Llc,
    limits: Limits,
) -> Result<Cow<'a, str>, Halt> {
    if case.language != Language::Bitcode {
        return Ok(case.text.as_str().into());
    }
    match llc.run(
        llc.command(flags, &Request::disassembly(), case.input()),
        flags,
        limits,
    ) {
        Ok(output) => Ok(documents::embedded_ir(&output.stdout).into()),
        Err(failure) => Err(Halt::failed(&failure, case, llc)),
    }
}

fn invalid(error: &CaseError, text: &str, llc: &Llc) -> Record {
    let mut outcome = Outcome::new(Verdict::Invalid, "case", error.to_string());
    outcome.excerpt = error
        .line
        .filter(|_| !text.is_empty())
        .map(|line| Excerpt::of_line(text, line));
    Record::new(Origin::of_case(&error.case, &llc.version), None, outcome)
}
