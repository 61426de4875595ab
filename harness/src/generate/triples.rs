//! Draws the target triple of a batch, unless the user names one.

use quickcheck::Gen;
use regdiff_reimpl::dialect::Dialect;
use regdiff_reimpl::target::{Arch, Options, Target, embedded_majors};

use super::dice::Dice;
use super::repertoire::Repertoire;
use crate::llc::Flags;

/// The triple of a batch, and the flag that asks for it.
pub(super) fn draw(g: &mut Gen, dialect: &Dialect, given: &Flags) -> (String, Vec<String>) {
    let triples: Vec<_> = Arch::ALL
        .into_iter()
        .flat_map(|arch| Repertoire::of(arch).triples)
        .copied()
        .collect();
    draw_among(g, dialect, given, &triples)
}

/// The same, for a generator with its own weighted list.
pub(super) fn draw_among(
    g: &mut Gen,
    dialect: &Dialect,
    given: &Flags,
    triples: &[(usize, &'static str)],
) -> (String, Vec<String>) {
    let newest = embedded_majors().last().copied().unwrap_or_default();
    let is_known = |triple: &str| {
        !dialect
            .syntax
            .later_systems
            .iter()
            .any(|os| triple.contains(os))
            && Target::new(dialect.major.min(newest), triple, Options::default()).is_ok()
    };
    // An old LLVM lacks a back end or a system.
    let drawn = (0..triples.len())
        .map(|_| g.weighted(triples))
        .find(|triple| is_known(triple));
    let triple = match given.value("march") {
        Some(_) => given.triple(triples[0].1),
        None => given.triple(drawn.unwrap_or(triples[0].1)),
    };
    let flag = format!("-mtriple={triple}");
    (triple, vec![flag])
}
