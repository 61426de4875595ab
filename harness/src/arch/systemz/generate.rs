//! The triples, subtargets, conventions and registers that generated code may use on SystemZ.

use regdiff_reimpl::target::Target;

use crate::generate::repertoire::{Assembly, Choices, Offer, Repertoire, Variant};

pub(super) const REPERTOIRE: Repertoire = Repertoire {
    triples: &[(6, "s390x-linux-gnu")],
    variants,
    conventions,
    attributes,
    assembly,
    cpus: |_| &["z196", "z14", "z15"],
    branch_reaches: |_| &[1 << 16],
    dictionaries: super::copies::DICTIONARIES,
    ..Repertoire::PLAIN
};

fn variants(_target: &Target) -> Vec<Variant> {
    vec![
        Variant::new("mcpu", "z10", ""),
        Variant::new("mcpu", "z13", "vector"),
    ]
}

fn conventions(_offer: &Offer) -> Choices {
    vec![("swiftcc", true)]
}

fn attributes(offer: &Offer) -> Choices {
    vec![
        (r#""probe-stack"="inline-asm""#, offer.is_elf()),
        (r#""backchain""#, true),
    ]
}

fn assembly(_offer: &Offer) -> Assembly {
    Assembly {
        integers: "r0-10 r12-13",
        others: "r14 f0-15",
        spellings: &[("vector", "v6-10 v15-17")],
        load_constant: "lghi $0, 7",
    }
}
