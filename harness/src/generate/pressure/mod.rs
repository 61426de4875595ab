//! IR that has more live values than there are registers, in frames of every kind, and with work for
//! the passes after allocation.
//!
//! A function is a structured program over a few variables, which `write` turns into SSA form. It has
//! no undefined behaviour, so two builds of it can be compared by running them.

mod control;
mod drawing;
mod memory;
mod palette;
mod program;
mod simplify;
mod steps;
mod values;

use std::collections::BTreeSet;

use quickcheck::Gen;
use regdiff_reimpl::dialect::Dialect;
use regdiff_reimpl::target::{Arch, Target, Triple};

use super::dice::Dice;
use super::repertoire::Repertoire;
use super::{Generator, calls, triples};
use crate::llc::Flags;
use crate::run::BUILD_CHECKS;
use crate::verdict::CheckName;
use palette::Palette;
use program::Program;

pub(super) struct Pressure {
    palette: Palette,
    has_cfi: bool,
}

impl Generator for Pressure {
    type Unit = Program;

    const EXTENSION: &str = "ll";
    const BATCH: u64 = 96;
    const LEANS: bool = true;

    fn flags(g: &mut Gen, dialect: &Dialect, given: &Flags) -> Vec<String> {
        // Each architecture comes up as often as any other.
        let shares = Arch::ALL.into_iter().flat_map(|arch| {
            let repertoire = Repertoire::of(arch);
            let own = [repertoire.triples, repertoire.further_triples].concat();
            let total: usize = own.iter().map(|(weight, _)| weight).sum();
            (own.into_iter()).map(move |(weight, triple)| (weight * 100 / total, triple))
        });
        let (triple, mut words) =
            triples::draw_among(g, dialect, given, &shares.collect::<Vec<_>>());
        let Ok(triple) = Triple::parse(&triple) else {
            return words;
        };
        let repertoire = Repertoire::of(triple.arch);
        if given.value("mcpu").is_none() && given.value("mattr").is_none() {
            let cpus = (repertoire.cpus)(&triple);
            match !cpus.is_empty() && g.percent(35) {
                true => words.push(format!("-mcpu={}", g.pick(cpus))),
                false => words.extend(calls::flags::subtarget(g, &triple, dialect)),
            }
            calls::flags::reserve_register(g, &triple, dialect, &mut words);
            let drawn = (repertoire.extensions)(&triple)
                .iter()
                .filter(|(chance, _)| g.percent(*chance));
            let features: BTreeSet<&str> = drawn.flat_map(|(_, names)| names.split(' ')).collect();
            let flag = |name| calls::flags::feature(&triple, dialect, name);
            words.extend(features.into_iter().filter_map(flag));
        }
        let options = repertoire
            .options
            .iter()
            .filter(|(chance, _)| g.percent(*chance));
        words.extend(options.flat_map(|(_, flags)| flags.split(' ').map(str::to_owned)));
        let level = g.weighted(&[(6, "-O2"), (2, "-O3"), (1, "-O1"), (1, "-O0")]);
        words.push(level.to_owned());
        if g.percent(25) && !triple.is_coff() {
            words.push("-relocation-model=pic".to_owned());
        }
        words
    }

    fn new(g: &mut Gen, target: &Target) -> Result<Self, String> {
        Ok(Self {
            palette: Palette::new(g, target),
            has_cfi: Repertoire::of(target.triple.arch).unwinds_by_cfi && !target.triple.is_coff(),
        })
    }

    fn checks(&self) -> Vec<CheckName> {
        let bears = |check: &CheckName| self.has_cfi || *check != CheckName::Unwind;
        BUILD_CHECKS.iter().copied().filter(bears).collect()
    }

    fn write(&self, units: &[(&str, &Program)]) -> String {
        let mut declarations = BTreeSet::new();
        let define = |(name, program): &(&str, &Program)| {
            control::function(&self.palette, name, program, &mut declarations)
        };
        let functions: String = units.iter().map(define).collect();
        (declarations.into_iter().map(|line| line + "\n")).collect::<String>() + &functions
    }
}
