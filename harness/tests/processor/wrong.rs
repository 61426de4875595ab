//! The test objects to each kind of wrong meaning.

use regdiff_reimpl::verify::meanings::{Op, Terms};

use crate::bench::Bench;
use crate::meaning::Meaning;
use crate::platforms::aarch64::AARCH64;
use crate::tally::Tally;

type Damage = fn(&mut Meaning, &Terms);

const DAMAGES: &[(&str, Damage, &str)] = &[
    (
        "ADDXri",
        |it, terms| it.writes[0].1 = terms.offset(it.writes[0].1, 1),
        "and not",
    ),
    ("SUBXri", |it, _| it.writes.clear(), "changes too"),
    (
        "CBZX",
        |it, terms| it.condition = it.condition.map(|test| terms.not(test)),
        "is taken",
    ),
    ("SUBSXrs", invert_carry, "nzcv is"),
    ("STRXui", shorten, "also stores"),
    (
        "STRWui",
        |it, terms| it.stores[0].1 = terms.not(it.stores[0].1),
        "it stores",
    ),
    (
        "LDRXui",
        |it, terms| it.loads[0].address = terms.offset(it.loads[0].address, 1),
        "and not",
    ),
    // A difference under the name of a sum, and a quotient that commutes.
    (
        "FSUBDrr",
        |it, terms| rename(it, terms, "FADDDrr", 0),
        "but",
    ),
    (
        "FDIVDrr",
        |it, terms| rename(it, terms, "quotient", 0b11),
        "but",
    ),
];

fn invert_carry(meaning: &mut Meaning, terms: &Terms) {
    let mut values = meaning.writes.iter_mut().map(|write| &mut write.1);
    let flags = values.find(|value| terms.bits(**value) == 32).unwrap();
    *flags = terms.xor(*flags, terms.constant(1 << 29, 32));
}

fn shorten(meaning: &mut Meaning, terms: &Terms) {
    let (access, value) = &mut meaning.stores[0];
    (access.count, *value) = (4, terms.slice(*value, 0, 32));
    // The rest stays within the memory.
    access.alignment = 8;
}

fn rename(meaning: &mut Meaning, terms: &Terms, name: &str, commuting: u8) {
    let op = Op::Opaque {
        name: terms.name(name),
        result: 0,
        commuting,
    };
    let old = meaning.writes[0].1;
    let new = terms.build(op, &terms.arguments(terms.slice(old, 0, 64)), 64);
    meaning.writes[0].1 = terms.insert(old, 0, new);
}

#[test]
#[ignore = "needs llc-22, clang-22, lld-22 and qemu-user"]
fn wrong_meanings_are_refused() {
    Bench::with(&AARCH64, |bench| {
        let trials_of = |name| bench.trials_of(bench.target.tables.opcode(name).unwrap(), 1);
        let (mut trials, mut tally) = (trials_of("FADDDrr"), Tally::default());
        for (name, damage, _) in DAMAGES {
            for mut trial in trials_of(name) {
                damage(&mut trial.meaning, bench.terms());
                trials.push(bench.trial(trial.instr, trial.meaning));
            }
        }
        bench.judge(&trials, 1, &mut tally);
        for (name, _, words) in DAMAGES {
            let fault = tally.of(name).fault.clone().unwrap_or_default();
            assert!(fault.contains(words), "{name}: `{fault}`");
        }
    });
}
