//! The generators of `fuzz`. Cases are made in batches, judged like any other case, and shrunk when
//! they show a finding.

mod batch;
mod calls;
mod campaign;
pub(crate) mod copies;
pub(crate) mod dice;
mod lean;
mod lists;
mod masks;
mod pressure;
pub(crate) mod repertoire;
mod reproducer;
mod shrink;
mod triples;

use std::num::NonZeroUsize;

use quickcheck::{Arbitrary, Gen};
use regdiff_reimpl::dialect::Dialect;
use regdiff_reimpl::target::Target;

use crate::llc::{Flags, Llc};
use crate::run::Settings;
use crate::verdict::{CheckName, Origin, Outcome, Record, Verdict};
use campaign::Sink;
pub use campaign::{Budget, Campaign, FuzzError, Judged};
pub use reproducer::Reproducer;

/// A value of this type is the feature switches of one batch, which is one file with one set of flags.
pub(crate) trait Generator: Sized + Send + Sync {
    /// Functions that stand alone, so that they can be judged and shrunk without the rest.
    type Unit: Arbitrary + Send + Sync;

    /// `ll` or `mir`.
    const EXTENSION: &str;
    /// The functions in a full batch.
    const BATCH: u64;
    /// Whether the run favours the styles of batch that raised rare counters.
    const LEANS: bool = false;
    /// How long llc may take on a batch, which is some twenty times what it usually does.
    const PATIENCE: std::time::Duration = std::time::Duration::from_secs(30);

    /// llc's flags for a batch. `given` are the user's, which are added afterwards and win.
    fn flags(g: &mut Gen, dialect: &Dialect, given: &Flags) -> Vec<String>;

    /// An error says why the generator cannot serve this target, and ends the run.
    fn new(g: &mut Gen, target: &Target) -> Result<Self, String>;

    fn checks(&self) -> Vec<CheckName>;

    /// A unit of at most `room` functions.
    fn unit(&self, g: &mut Gen, _room: u64) -> Self::Unit {
        Self::Unit::arbitrary(g)
    }

    fn functions(_unit: &Self::Unit) -> u64 {
        1
    }

    /// A whole file, valid for any units and any that they shrink to. Each unit's functions have
    /// its name, or that followed by `_` and anything.
    fn write(&self, units: &[(&str, &Self::Unit)]) -> String;
}

/// A generator, as the command line knows it.
#[derive(Clone, Copy)]
pub struct Kind {
    pub name: &'static str,
    /// The counter that a run must raise to have tested anything.
    pub purpose: &'static str,
    run: fn(&Campaign, Sink) -> Result<(), FuzzError>,
}

impl Kind {
    pub const ALL: &[Self] = &[
        Self::of::<masks::Masks>("masks", "custom_masks"),
        Self::of::<calls::Calls>("calls", "functions"),
        Self::ANTIDEP,
        Self::of::<copies::Copies>("copies", "deleted-copies"),
        Self::of::<pressure::Pressure>("pressure", "spills"),
    ];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|kind| kind.name == name)
    }

    pub(crate) const fn of<G: Generator>(name: &'static str, purpose: &'static str) -> Self {
        Self {
            name,
            purpose,
            run: campaign::run::<G>,
        }
    }
}

/// The records of the `count` functions that a generator makes from `seed`: one unit of a sweep.
pub fn judge_batch(
    generator: &str,
    seed: u64,
    count: u64,
    llc: &Llc,
    settings: &Settings,
) -> Vec<Record> {
    let mut records = Vec::new();
    let run = |generator| {
        let campaign = Campaign {
            generator,
            seed,
            budget: Budget::Functions(count),
            shrink: true,
            out: None,
            jobs: NonZeroUsize::MIN,
            llc,
            settings,
        };
        let result = campaign.run(&mut |judged| {
            records.extend(judged.records);
            Ok(())
        });
        result.map_err(|error| error.to_string())
    };
    let kind = Kind::named(generator).ok_or_else(|| format!("there is no generator `{generator}`"));
    if let Err(message) = kind.and_then(run) {
        let outcome = Outcome::new(Verdict::Invalid, "generator", message);
        records.push(Record::new(
            Origin::of_case(generator, &llc.version),
            None,
            outcome,
        ));
    }
    records
}
