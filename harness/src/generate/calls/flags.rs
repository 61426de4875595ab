//! Draws the llc flags with which a batch of call graphs is compiled.

use quickcheck::Gen;
use regdiff_reimpl::dialect::Dialect;
use regdiff_reimpl::target::{Options, Subtarget, Target, Triple, embedded_majors};

use super::palette::spelt_out;
use crate::generate::dice::Dice;
use crate::generate::repertoire::{Repertoire, Variant};
use crate::generate::triples;
use crate::llc::Flags;

pub(super) fn draw(g: &mut Gen, dialect: &Dialect, given: &Flags) -> Vec<String> {
    let (triple, mut words) = triples::draw(g, dialect, given);
    let Ok(triple) = Triple::parse(&triple) else {
        return words;
    };
    if given.value("mcpu").is_none() && given.value("mattr").is_none() {
        words.extend(subtarget(g, &triple, dialect));
        reserve_register(g, &triple, dialect, &mut words);
    }
    let level = g.weighted(&[(6, "-O2"), (2, "-O0"), (1, "-O1"), (1, "-O3")]);
    words.push(level.to_owned());
    let has_guaranteed_tail_calls = Repertoire::of(triple.arch).takes_tailcallopt;
    let optional = [
        (55, "-enable-ipra", true),
        (30, "-relocation-model=pic", !triple.is_coff()),
        (10, "-function-sections", true),
        (
            8,
            "-tailcallopt",
            has_guaranteed_tail_calls && !triple.is_coff(),
        ),
        (8, "-enable-shrink-wrap=false", true),
    ];
    let chosen = optional
        .into_iter()
        .filter(|&(chance, _, applies)| g.percent(chance) && applies);
    words.extend(chosen.map(|(_, flag, _)| flag.to_owned()));
    words
}

/// Flags for a subtarget with other registers or another prologue, if this LLVM has it.
pub fn subtarget(g: &mut Gen, triple: &Triple, dialect: &Dialect) -> Vec<String> {
    let Some(mut target) = plain_target(triple, dialect) else {
        return Vec::new();
    };
    let variants = (Repertoire::of(triple.arch).variants)(&target);
    if variants.is_empty() {
        return Vec::new();
    }
    let Variant { flags, witness } = g.pick(&variants);
    target.options = flags.iter().cloned().collect();
    let works = witness.is_empty() || Subtarget::new(&target, |_| None).has_feature(witness);
    let words = flags.iter().map(|(flag, value)| format!("-{flag}={value}"));
    words.filter(|_| works).collect()
}

/// Now and then, adds a register that the user sets aside to the features in `words`.
pub fn reserve_register(g: &mut Gen, triple: &Triple, dialect: &Dialect, words: &mut Vec<String>) {
    let names = spelt_out((Repertoire::of(triple.arch).reservable)(triple));
    if names.is_empty() || !g.percent(20) {
        return;
    }
    let name = format!("reserve-{}", names[g.below(names.len())]);
    words.extend(feature(triple, dialect, &name));
}

/// The flag that adds a feature, if this LLVM has it.
pub fn feature(triple: &Triple, dialect: &Dialect, name: &str) -> Option<String> {
    let mut target = plain_target(triple, dialect)?;
    target.options = [("mattr", format!("+{name}"))].into_iter().collect();
    let is_known = Subtarget::new(&target, |_| None).has_feature(name);
    is_known.then(|| format!("-mattr=+{name}"))
}

fn plain_target(triple: &Triple, dialect: &Dialect) -> Option<Target> {
    let major = dialect.major.min(*embedded_majors().last()?);
    Target::new(major, &triple.text, Options::default()).ok()
}
