//! Chooses the finding that a reduction keeps.

use regdiff_reimpl::target::Target;

use super::{ReduceError, Wanted};
use crate::check::Job;
use crate::input::case::Case;
use crate::input::is_called;
use crate::llc::{Flags, Llc};
use crate::run::{self, Settings};
use crate::verdict::{CheckName, Origin, Outcome, Record, Signature, Verdict};

/// The first four share one llc run, and the later ones cost more each.
const ORDER: &[CheckName] = &[
    CheckName::Preserved,
    CheckName::Callmask,
    CheckName::Unwind,
    CheckName::Waste,
    CheckName::Values,
    CheckName::Emitted,
    CheckName::Renames,
    CheckName::Antidep,
    CheckName::Regusage,
    CheckName::Csr,
    CheckName::Regmask,
    CheckName::Reload,
    CheckName::Shipped,
];

pub struct Finding {
    /// As llc gets it, after the commands that a RUN line puts before llc.
    pub case: Case,
    pub record: Record,
    pub flags: Flags,
    pub target: Target,
}

/// The first fault, else the first finding of a lesser kind. No check runs after a fault is found.
pub fn choose(
    case: &Case,
    llc: &Llc,
    settings: &Settings,
    wanted: &Wanted,
) -> Result<Finding, ReduceError> {
    let (mut lesser, mut obstacle) = (None, None);
    for configuration in
        case.configurations_for(Some(llc), !settings.no_run_lines, &settings.flags)?
    {
        let case = &match configuration.input(case, llc, settings.limits) {
            Ok(case) => case,
            Err(reason) => {
                obstacle = obstacle.or(Some(format!("{}: {reason}", case.name)));
                continue;
            }
        };
        let flags = configuration.flags;
        let target = match run::target_of(case, &flags, llc, settings) {
            Ok(target) => target,
            Err(halt) => {
                obstacle = obstacle.or(halt.0.message);
                continue;
            }
        };
        let origin = Origin {
            configuration: flags.to_string(),
            arch: Some(target.triple.arch.name().to_owned()),
            ..Origin::of_case(&case.name, &llc.version)
        };
        let job = Job::new(case, &flags, llc, &target, settings.limits);
        for check in wanted.checks(case) {
            let mut records: Vec<Record> = (wanted.outcomes(&job, check).into_iter())
                .map(|(check, outcome)| Record::new(origin.clone(), Some(check), outcome))
                .collect();
            let refusal = records.iter().find(|it| it.verdict() == Verdict::Invalid);
            obstacle = obstacle.or(refusal.and_then(|it| it.outcome.message.clone()));
            // No object ships for an edited text, so only a crash of the printer can be kept.
            records.retain(|it| check != CheckName::Shipped || it.verdict().is_fault());
            records.retain(|record| wanted.matches(record));
            if let Some(base) = settings.base.as_ref().filter(|_| !records.is_empty()) {
                keep_new(&mut records, &job, base, settings)?;
            }
            records.sort_by_key(|record| !record.verdict().is_fault());
            let Some(record) = records.into_iter().next() else {
                continue;
            };
            let (flags, target) = (flags.clone(), target.clone());
            let finding = Finding {
                case: case.clone().into_owned(),
                record,
                flags,
                target,
            };
            if finding.record.verdict().is_fault() {
                return Ok(finding);
            }
            lesser.get_or_insert(finding);
        }
    }
    lesser.ok_or_else(|| match obstacle {
        Some(message) => ReduceError::Input(message),
        None => ReduceError::NoFinding(case.name.clone(), llc.version.clone()),
    })
}

/// Drops the findings of one check that the base has too, and puts first those with other code.
fn keep_new(
    records: &mut Vec<Record>,
    job: &Job,
    base: &Llc,
    settings: &Settings,
) -> Result<(), ReduceError> {
    let target = run::target_of(job.case, job.flags, base, settings)?;
    let base = Job::new(job.case, job.flags, base, &target, job.limits);
    let outcomes = run::run_checks(&base, records[0].check.as_slice()).into_iter();
    let record = |(check, outcome)| Record::new(records[0].origin.clone(), Some(check), outcome);
    let theirs: Vec<_> = outcomes.map(record).collect();
    records.retain(|record| !run::base_has(&theirs, record));
    let differs = run::code_differs(&base, job);
    records.sort_by_cached_key(|record| !differs(record));
    Ok(())
}

impl Wanted {
    fn checks(&self, case: &Case) -> Vec<CheckName> {
        let is_usual =
            |check: &CheckName| !case.is_from_build() || run::BUILD_CHECKS.contains(check);
        let usual = ORDER.iter().copied().filter(is_usual).collect();
        let in_signature = (self.signature.clone()).and_then(|part| Signature::from(part).check());
        (self.check.or(in_signature)).map_or(usual, |check| CheckName::expand(&[check]))
    }

    /// Looking past a crash takes more runs, which are worth it only if it may not be the one wanted.
    fn outcomes(&self, job: &Job, check: CheckName) -> Vec<(CheckName, Outcome)> {
        let mut outcomes = Vec::new();
        match self.signature.is_some() || self.function.is_some() {
            true => outcomes = run::run_checks(job, &[check]),
            false => _ = run::attempt(job, &[check], &mut outcomes),
        }
        outcomes
    }

    fn matches(&self, record: &Record) -> bool {
        let part = self.signature.as_deref().unwrap_or_default();
        let signature = record.signature.as_ref();
        signature.is_some_and(|signature| signature.as_str().contains(part))
            && self.function.as_ref().is_none_or(|name| {
                record
                    .outcome
                    .function
                    .as_ref()
                    .is_some_and(|it| is_called(it, name))
            })
    }
}
