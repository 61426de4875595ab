//! The triples, subtargets, conventions and registers that generated code may use on PowerPC.

use regdiff_reimpl::target::Target;

use crate::generate::repertoire::{Assembly, Choices, Offer, Repertoire, Variant};

pub(super) const REPERTOIRE: Repertoire = Repertoire {
    triples: &[
        (5, "powerpc64le-linux-gnu"),
        (1, "powerpc64-linux-gnu"),
        (1, "powerpc64-linux-musl"),
        (1, "powerpc64-unknown-freebsd13"),
        (2, "powerpc-linux-gnu"),
    ],
    variants,
    conventions,
    attributes,
    assembly,
    branch_reaches: |_| &[1 << 15],
    dictionaries: super::copies::DICTIONARIES,
    ..Repertoire::PLAIN
};

fn variants(target: &Target) -> Vec<Variant> {
    match target.triple.is_64_bit() {
        true => vec![
            Variant::new("mcpu", "pwr8", "vsx"),
            Variant::new("mcpu", "pwr9", "power9-vector"),
            Variant::new("mcpu", "pwr10", "paired-vector-memops"),
        ],
        false => vec![
            Variant::new("mcpu", "g3", ""),
            Variant::new("mcpu", "g4", "altivec"),
        ],
    }
}

fn conventions(offer: &Offer) -> Choices {
    vec![("coldcc", offer.has_mask("csr_svr64_coldcc"))]
}

fn attributes(offer: &Offer) -> Choices {
    vec![(r#""probe-stack"="inline-asm""#, offer.is_elf())]
}

fn assembly(_offer: &Offer) -> Assembly {
    Assembly {
        integers: "r3-12 r14-28",
        others: "lr cr0-7 f10-31",
        spellings: &[
            ("", "ctr cc"),
            ("altivec", "v18-25"),
            ("vsx", "vs12-17 vs50-55"),
        ],
        load_constant: "li $0, 7",
    }
}
