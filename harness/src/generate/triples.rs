//! The targets that generated cases are spread over, when the user names none.

use quickcheck::Gen;
use regdiff_reimpl::dialect::Dialect;
use regdiff_reimpl::target::{Options, Target, embedded_majors};

use super::dice::Dice;
use crate::llc::Flags;

const TRIPLES: &[(usize, &str)] = &[
    (14, "x86_64-linux-gnu"),
    (4, "x86_64-pc-windows-msvc"),
    (2, "x86_64-apple-macosx"),
    (5, "i686-linux-gnu"),
    (2, "i686-pc-windows-msvc"),
    (14, "aarch64-linux-gnu"),
    (3, "arm64-apple-macosx"),
    (2, "aarch64-pc-windows-msvc"),
    (6, "s390x-linux-gnu"),
    (5, "powerpc64le-linux-gnu"),
    (1, "powerpc64-linux-gnu"),
    (2, "powerpc-linux-gnu"),
    (3, "armv7-linux-gnueabihf"),
    (3, "thumbv7-linux-gnueabihf"),
    (2, "thumbv6m-none-eabi"),
    (1, "thumbv7-apple-ios9"),
    (6, "riscv64-linux-gnu"),
    (3, "riscv32-linux-gnu"),
];

/// The triple of a batch, and the flag that asks for it.
pub(super) fn draw(g: &mut Gen, dialect: &Dialect, given: &Flags) -> (String, Vec<String>) {
    let newest = embedded_majors().last().copied().unwrap_or_default();
    let is_known =
        |triple| Target::new(dialect.major.min(newest), triple, Options::default()).is_ok();
    // An old LLVM lacks a back end or two.
    let drawn = (0..TRIPLES.len())
        .map(|_| g.weighted(TRIPLES))
        .find(|triple| is_known(triple));
    let triple = match given.value("march") {
        Some(_) => given.triple("x86_64-linux-gnu"),
        None => given.triple(drawn.unwrap_or(TRIPLES[0].1)),
    };
    let flag = format!("-mtriple={triple}");
    (triple, vec![flag])
}
