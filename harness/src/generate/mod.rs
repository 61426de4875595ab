//! Generators of cases.

use crate::llc::Llc;
use crate::run::Settings;
use crate::verdict::{Origin, Outcome, Record, Verdict};

/// The records of the `count` functions that a generator makes from `seed`: one unit of a sweep.
pub fn judge_batch(
    generator: &str,
    _seed: u64,
    _count: u64,
    llc: &Llc,
    _settings: &Settings,
) -> Vec<Record> {
    let outcome = Outcome::new(
        Verdict::Invalid,
        "generator",
        format!("there is no generator `{generator}`"),
    );
    vec![Record::new(
        Origin::of_case(generator, &llc.version),
        None,
        outcome,
    )]
}
