//! Divides a sweep into numbered units of work. Every shard makes the same plan, and takes its share by
//! number.

use std::path::PathBuf;
use std::sync::Arc;

use super::Suite;
use crate::generate;
use crate::input::Source;
use crate::llc::{Flags, FlagsError, Language, Llc, Version};
use crate::run::{self, Judging, Key, Settings};
use crate::verdict::{Fingerprint, Record, Verdict};

/// A larger case is not copied into the record of its finding.
const MAX_SOURCE_BYTES: usize = 8 << 10;

enum Work {
    Case(Source),
    Generated {
        generator: String,
        seed: u64,
        count: u64,
    },
}

/// What the units of a suite have in common, for one triple and CPU.
struct Way {
    llcs: Vec<Llc>,
    settings: Settings,
    strict_baseline: bool,
    /// Tells it from the sweep's other ways.
    id: Fingerprint,
}

pub struct Plan {
    units: Vec<(Work, Arc<Way>)>,
    /// Differs when the units do, so that shards of different sweeps are never mixed.
    fingerprint: Fingerprint,
    /// The same without the names of the cases, which `--resume` lets change.
    ways: Fingerprint,
    /// The versions, if there are several.
    pub(super) required: Vec<Version>,
    pub(super) function: Option<String>,
}

impl Plan {
    /// `base` holds what the command line adds to every suite. A suite with neither paths nor a
    /// generator gets the `embedded` cases.
    pub fn new(
        suites: &[Suite],
        llcs: &[Llc],
        base: &Settings,
        embedded: &[Source],
    ) -> Result<Self, FlagsError> {
        let several = llcs.iter().filter(|_| llcs.len() > 1);
        let mut plan = Self {
            units: Vec::new(),
            fingerprint: Fingerprint::default(),
            ways: Fingerprint::default(),
            required: several.map(|llc| llc.version.clone()).collect(),
            function: base.function.as_ref().map(|it| it.name.clone()),
        };
        base.function.iter().for_each(|it| plan.absorb(&it.name));
        for suite in suites {
            let llcs: Vec<_> = llcs
                .iter()
                .filter(|llc| suite.llc.contains(llc.version.major()))
                .cloned()
                .collect();
            // Versions are compared on a case, so they share a unit unless each has its own input.
            let apart = suite.generator.is_some()
                || suite
                    .paths
                    .iter()
                    .any(|path| path.to_string_lossy().contains("{major}"));
            for llcs in llcs.chunks(if apart { 1 } else { usize::MAX }) {
                for flags in variations(suite)? {
                    let settings = Settings {
                        checks: if base.checks.is_empty() {
                            suite.checks.clone()
                        } else {
                            base.checks.clone()
                        },
                        allow_exec: suite.allow_exec,
                        flags: flags.overridden_by(&base.flags),
                        ..base.clone()
                    };
                    let versions: Vec<_> = llcs.iter().map(|llc| &llc.version).collect();
                    plan.absorb(
                        &serde_json::json!([
                            suite,
                            versions,
                            settings.checks,
                            settings.flags.to_string()
                        ])
                        .to_string(),
                    );
                    base.base
                        .iter()
                        .for_each(|llc| plan.absorb(llc.version.as_str()));
                    let way = Arc::new(Way {
                        id: plan.ways,
                        llcs: llcs.to_vec(),
                        settings,
                        strict_baseline: suite.strict_baseline,
                    });
                    for work in work_of(suite, &llcs[0], base, embedded) {
                        plan.units.push((work, Arc::clone(&way)));
                        // Shards may run in different folders.
                        let name = plan.name(plan.units.len() - 1);
                        plan.fingerprint = plan
                            .fingerprint
                            .and(name.rsplit('/').next().unwrap_or_default());
                    }
                }
            }
        }
        Ok(plan)
    }

    fn absorb(&mut self, text: &str) {
        self.fingerprint = self.fingerprint.and(text);
        self.ways = self.ways.and(text);
    }

    pub fn fingerprint(&self) -> String {
        self.fingerprint.to_string()
    }

    pub(super) fn ways(&self) -> String {
        self.ways.to_string()
    }

    /// Stays the same when other cases come or go, which changes the unit's number.
    pub(super) fn id(&self, unit: usize) -> String {
        self.units[unit].1.id.and(self.name(unit)).to_string()
    }

    pub(super) fn settings(&self, unit: usize) -> &Settings {
        &self.units[unit].1.settings
    }

    pub(super) fn has_build(&self) -> bool {
        (self.units.iter()).any(|(work, _)| matches!(work, Work::Case(Source::Unit(_))))
    }

    pub fn unit_count(&self) -> usize {
        self.units.len()
    }

    pub(super) fn name(&self, unit: usize) -> String {
        match &self.units[unit].0 {
            Work::Case(source) => source.name(),
            Work::Generated {
                generator, seed, ..
            } => format!("{generator}, seed {seed}"),
        }
    }

    /// Goes as far as it takes to know the unit's key. For a unit of a build, that may run the compiler.
    pub(super) fn begin(&self, unit: usize) -> Begun<'_> {
        let (work, way) = &self.units[unit];
        let judgings = match work {
            Work::Case(source) => (way.llcs.iter())
                .map(|llc| Judging::begin(source, llc, &way.settings))
                .collect(),
            Work::Generated { .. } => Vec::new(),
        };
        Begun {
            work,
            way,
            judgings,
        }
    }
}

pub(super) struct Begun<'a> {
    work: &'a Work,
    way: &'a Way,
    judgings: Vec<Judging<'a>>,
}

impl Begun<'_> {
    /// Differs when the unit's records may. `None` when that cannot be known.
    pub fn key(&self) -> Option<String> {
        let start = Key::of(&self.way.settings)?;
        let key = match self.work {
            Work::Case(_) => {
                (self.judgings.iter()).try_fold(start, |key, it| Some(key.and(it.key()?)))
            }
            Work::Generated { .. } => self.way.llcs.iter().try_fold(start, Key::and_llc),
        };
        Some(key?.finish())
    }

    pub fn finish(self) -> Vec<Record> {
        let Self {
            work,
            way,
            judgings,
        } = self;
        let mut records: Vec<_> = match work {
            Work::Case(_) => judgings.into_iter().flat_map(Judging::finish).collect(),
            Work::Generated {
                generator,
                seed,
                count,
            } => {
                let judge =
                    |llc| generate::judge_batch(generator, *seed, *count, llc, &way.settings);
                way.llcs.iter().flat_map(judge).collect()
            }
        };
        run::across_versions(&mut records);
        if let Work::Case(source) = work
            && records.iter().any(|record| record.verdict().is_finding())
            && let Ok(case) = source.load()
        {
            for record in records
                .iter_mut()
                .filter(|record| record.verdict().is_finding())
            {
                record.source = Some(&case.text)
                    .filter(|text| (1..=MAX_SOURCE_BYTES).contains(&text.len()))
                    .cloned();
                // MIR that no pass ran on is as its author wrote it, so its fault is not llc's.
                let by_llc = case.language != Language::Mir
                    || Flags::runs_a_pass(&record.origin.configuration);
                // A quirk puts a fault into the model.
                let is_fault_of_llc = by_llc
                    && record.verdict() != Verdict::Diverge
                    && case.directives.quirks.is_empty();
                record.expected &= !(way.strict_baseline && is_fault_of_llc);
            }
        }
        records
    }
}

fn variations(suite: &Suite) -> Result<Vec<Flags>, FlagsError> {
    let vary = |all: Vec<Flags>, values: &[String], with: fn(Flags, &str) -> Flags| match values {
        [] => all,
        _ => all
            .iter()
            .flat_map(|flags| values.iter().map(|value| with(flags.clone(), value)))
            .collect(),
    };
    let by_triple = vary(
        vec![Flags::from_user(&suite.flags)?],
        &suite.triples,
        Flags::with_triple,
    );
    Ok(vary(by_triple, &suite.cpus, Flags::with_cpu))
}

fn work_of(suite: &Suite, llc: &Llc, base: &Settings, embedded: &[Source]) -> Vec<Work> {
    if let Some(generator) = &suite.generator {
        let batch = |index| Work::Generated {
            generator: generator.name.clone(),
            seed: generator.seed.wrapping_add(u64::from(index)),
            count: generator.count.get(),
        };
        return (0..generator.batches).map(batch).collect();
    }
    let major = llc.version.major().to_string();
    let for_llc = |path: &PathBuf| {
        path.to_str().map_or_else(
            || path.clone(),
            |text| text.replace("{major}", &major).into(),
        )
    };
    let paths: Vec<PathBuf> = suite.paths.iter().map(for_llc).collect();
    let sources = if paths.is_empty() {
        embedded.to_vec()
    } else {
        base.discovery.collect(&paths)
    };
    sources.into_iter().map(Work::Case).collect()
}
