//! A batch: one file of generated functions with one set of flags. The run's seed and the batch's
//! number determine it.

use std::hash::{DefaultHasher, Hash, Hasher};

use quickcheck::Gen;
use regdiff_reimpl::dialect::Dialect;
use regdiff_reimpl::target::Target;

use super::{Campaign, FuzzError, Generator};
use crate::input::case::Case;
use crate::llc::Flags;
use crate::run::{self, Settings};
use crate::tables::{self, Llvm};
use crate::verdict::{CheckName, Record, Verdict};

/// What quickcheck's own collections take as their largest length.
const GEN_SIZE: usize = 8;
/// The rules under which llc refuses a compilation whatever the functions are.
const HOPELESS: &[&str] = &["flags", "cpu", "target", "triple", "system"];
/// The rules under which llc refuses the code itself.
const REFUSED: &[&str] = &["refused", "syntax", "verifier"];
/// Past this many refusals, the rest of a batch stays `unsupported`: each would cost more runs.
const MAX_REFUSED: usize = 32;

pub(super) struct Batch<G: Generator> {
    pub name: String,
    pub style: u64,
    pub flags: Flags,
    pub target: Target,
    pub generator: G,
    pub units: Vec<G::Unit>,
}

impl<G: Generator> Batch<G> {
    /// Its flags and its palette are those of the batch numbered `style`.
    pub fn new(
        campaign: &Campaign,
        number: u64,
        style: u64,
        mut room: u64,
    ) -> Result<Self, FuzzError> {
        let Campaign {
            llc,
            settings,
            seed,
            ..
        } = campaign;
        let dice = |number: u64| {
            let mut hasher = DefaultHasher::new();
            (seed, number).hash(&mut hasher);
            Gen::from_size_and_seed(GEN_SIZE, hasher.finish())
        };
        let g = &mut dice(style);

        let words = G::flags(g, &Dialect::of(llc.version.major()), &settings.flags);
        let flags = Flags::from_user(&words)
            .map_err(FuzzError::setup)?
            .overridden_by(&settings.flags);
        let triple = flags.triple(&llc.default_triple);
        let target = tables::target(
            Llvm::Of(llc, settings.limits),
            &triple,
            &flags,
            &settings.quirks,
        )
        .map_err(FuzzError::setup)?;
        let generator = G::new(g, &target).map_err(FuzzError::Setup)?;
        if style != number {
            *g = dice(number);
        }
        let mut units = Vec::new();
        while room > 0 {
            let unit = generator.unit(g, room);
            room = room.saturating_sub(G::functions(&unit).max(1));
            units.push(unit);
        }
        let name = format!(
            "{}-{seed}-{number}.{}",
            campaign.generator.name,
            G::EXTENSION
        );
        Ok(Self {
            name,
            style,
            flags,
            target,
            generator,
            units,
        })
    }

    /// The file of some of `units`, each named after its index.
    pub fn write(&self, units: &[G::Unit], indices: &[usize]) -> String {
        let names: Vec<String> = indices.iter().map(|index| format!("f{index}")).collect();
        let named = names
            .iter()
            .zip(indices)
            .map(|(name, &index)| (name.as_str(), &units[index]));
        self.generator.write(&named.collect::<Vec<_>>())
    }

    pub fn write_alone(&self, unit: &G::Unit) -> String {
        self.generator.write(&[("f", unit)])
    }

    /// Each record, with the unit that it is about.
    pub fn judge(&self, campaign: &Campaign) -> Result<Vec<(Record, Option<usize>)>, FuzzError> {
        let mut checks = self.generator.checks();
        let asked = &campaign.settings.checks;
        if !asked.is_empty() {
            checks.clone_from(asked);
        }
        let mut records = Vec::new();
        let all: Vec<usize> = (0..self.units.len()).collect();
        self.judge_part(campaign, &all, checks, &mut records)?;
        Ok(records)
    }

    /// A check that fails on the file as a whole is run again on each half, down to the culprit.
    fn judge_part(
        &self,
        campaign: &Campaign,
        part: &[usize],
        checks: Vec<CheckName>,
        judged: &mut Vec<(Record, Option<usize>)>,
    ) -> Result<(), FuzzError> {
        let case =
            Case::from_text(&self.name, self.write(&self.units, part)).map_err(FuzzError::setup)?;
        let settings = Settings {
            checks,
            flags: self.flags.clone(),
            no_run_lines: true,
            // Only reproducers are run.
            allow_exec: false,
            ..campaign.settings.clone()
        };
        let records = run::judge(&case, campaign.llc, &settings);
        let is_refused = |record: &&Record| record.verdict() == Verdict::Invalid;
        let may_split = part.len() > 1 && records.iter().filter(is_refused).count() < MAX_REFUSED;
        let mut stopped: Vec<CheckName> = Vec::new();
        for record in records.iter().filter(|record| is_about_file(record)) {
            let outcome = &record.outcome;
            let is_hopeless = outcome
                .rule
                .as_deref()
                .is_some_and(|rule| HOPELESS.contains(&rule));
            match record.check {
                Some(check) if !is_hopeless => stopped.extend(may_split.then_some(check)),
                _ => {
                    return Err(FuzzError::Setup(
                        outcome.message.clone().unwrap_or_default(),
                    ));
                }
            }
        }
        let kept = records
            .into_iter()
            .filter(|record| record.check.is_none_or(|check| !stopped.contains(&check)));
        judged.extend(kept.map(|record| {
            let unit = match part {
                [only] => Some(*only),
                _ => record.outcome.function.as_deref().and_then(unit_of),
            };
            (excuse_refusal(record), unit)
        }));
        if stopped.is_empty() {
            return Ok(());
        }
        let (front, back) = part.split_at(part.len() / 2);
        self.judge_part(campaign, front, stopped.clone(), judged)?;
        self.judge_part(campaign, back, stopped, judged)
    }
}

/// `invalid` blames the user's input and ends with status 2, but this code is ours.
fn excuse_refusal(mut record: Record) -> Record {
    let outcome = &mut record.outcome;
    let rule = outcome.rule.as_deref().unwrap_or_default();
    if outcome.verdict == Verdict::Invalid && REFUSED.contains(&rule) {
        outcome.verdict = Verdict::Unsupported;
        outcome.rule = Some("refused".to_owned());
    }
    record
}

/// The function that llc was in when time ran out need not be the slow one.
fn is_about_file(record: &Record) -> bool {
    record.verdict() == Verdict::Timeout
        || record.outcome.function.is_none() && !record.verdict().is_pass()
}

/// The index in the name of a function of [`Batch::write`].
pub(super) fn unit_of(function: &str) -> Option<usize> {
    function
        .strip_prefix('f')?
        .split(['_', '.'])
        .next()?
        .parse()
        .ok()
}
