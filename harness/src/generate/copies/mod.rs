//! MIR that is full of copies, for the passes that remove or move them.
//!
//! A batch has one family of registers, such as a tuple and its lanes. It is written with virtual
//! registers for the coalescer and the allocators, and with physical ones for the passes after them.

pub(crate) mod dictionary;
mod flow;
mod lower;
mod palette;
mod plan;

use quickcheck::Gen;
use regdiff_reimpl::dialect::Dialect;
use regdiff_reimpl::target::{Arch, Target, Triple};

use super::dice::Dice;
use super::repertoire::Repertoire;
use super::{Generator, triples};
use crate::llc::Flags;
use crate::verdict::CheckName;
use dictionary::Dictionary;
use palette::Palette;
use plan::Plan;

/// Lists of passes for MIR with virtual registers, each with its weight. `*` is the coalescer.
const EARLY: &[(usize, &str)] = &[
    (8, "*"),
    (1, "*,machine-scheduler"),
    (2, "*,greedy,virtregrewriter,machine-cp"),
    (1, "regallocfast"),
];
const LATE: &[(usize, &str)] = &[
    (6, "machine-cp"),
    (2, "branch-folder,machine-cp"),
    (1, "postra-machine-sink,machine-cp"),
    (1, "machinelicm,machine-cp"),
];
/// Any of these in a user's `-run-pass` asks for virtual registers.
const NEED_VIRTUAL: [&str; 4] = ["coalesc", "greedy", "regalloc", "machine-scheduler"];

pub(super) struct Copies {
    target: Target,
    dictionary: &'static Dictionary,
    palette: Palette,
}

impl Generator for Copies {
    type Unit = Plan;

    const EXTENSION: &str = "mir";
    const BATCH: u64 = 400;
    const PATIENCE: std::time::Duration = std::time::Duration::from_secs(4);
    const LEANS: bool = true;

    fn flags(g: &mut Gen, dialect: &Dialect, given: &Flags) -> Vec<String> {
        let dictionaries = Arch::ALL.map(|arch| Repertoire::of(arch).dictionaries);
        let triples: Vec<_> = (dictionaries.iter().copied().flatten())
            .map(|dictionary| (dictionary.families.len(), dictionary.triple))
            .collect();
        let (triple, mut words) = triples::draw_among(g, dialect, given, &triples);
        let triple = Triple::parse(&triple).ok();
        if let Some(dictionary) = triple.as_ref().and_then(Dictionary::of) {
            words.extend(dictionary.flags.split_whitespace().map(str::to_owned));
        }
        let lists = g.pick(&[EARLY, LATE]);
        let passes = g.weighted(lists).replace('*', dialect.pipeline.coalescer);
        words.push(format!("-run-pass={passes}"));
        words
    }

    fn new(g: &mut Gen, target: &Target) -> Result<Self, String> {
        let unserved = || format!("`copies` cannot write MIR for {}", target.triple.text);
        let dictionary = Dictionary::of(&target.triple).ok_or_else(unserved)?;
        let passes = target.options.get("run-pass").unwrap_or_default();
        let is_virtual = NEED_VIRTUAL.iter().any(|part| passes.contains(part));
        Ok(Self {
            palette: Palette::new(g, target, dictionary, is_virtual).ok_or_else(unserved)?,
            target: target.clone(),
            dictionary,
        })
    }

    fn checks(&self) -> Vec<CheckName> {
        vec![CheckName::Values]
    }

    fn write(&self, units: &[(&str, &Plan)]) -> String {
        let document = |(name, plan): &(&str, &Plan)| {
            let body = self.body(plan);
            format!("---\nname: {name}\ntracksRegLiveness: true\nbody: |\n{body}...\n")
        };
        units.iter().map(document).collect()
    }
}
