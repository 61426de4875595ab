//! The triples, subtargets, conventions and registers that generated code may use on LoongArch.

use regdiff_reimpl::target::Target;

use crate::generate::repertoire::{Assembly, Choices, Offer, Repertoire, Variant};

pub(super) const REPERTOIRE: Repertoire = Repertoire {
    triples: &[(6, "loongarch64-linux-gnu")],
    variants,
    conventions,
    wide_types,
    assembly,
    extensions: |_| {
        &[
            (25, "lam-bh"),
            (25, "lamcas"),
            (50, "scq"),
            (20, "ld-seq-sa"),
        ]
    },
    branch_reaches: |_| &[1 << 17, 1 << 22, 1 << 27],
    dictionaries: super::copies::DICTIONARIES,
    ..Repertoire::PLAIN
};

fn variants(_target: &Target) -> Vec<Variant> {
    let with_code_model = |model: &str| {
        let mut variant = Variant::new("mattr", "+d", "d");
        variant.flags.push(("code-model", model.to_owned()));
        variant
    };
    vec![
        Variant::new("mattr", "+d", "d"),
        Variant::new("mattr", "+d,+lsx", "lsx"),
        Variant::new("mattr", "+d,+lasx", "lasx"),
        Variant::new("mattr", "-f", "").with_abi("lp64s"),
        with_code_model("small"),
        with_code_model("medium"),
    ]
}

fn conventions(offer: &Offer) -> Choices {
    vec![
        ("preserve_mostcc", offer.has_mask("csr_mostregs")),
        ("preserve_nonecc", offer.has_mask("csr_noneregs")),
    ]
}

fn wide_types(offer: &Offer) -> Choices {
    vec![("<8 x float>", offer.has_feature("lasx"))]
}

fn assembly(offer: &Offer) -> Assembly {
    Assembly {
        integers: "$r4-20 $r23-30",
        others: if offer.has_feature("f") {
            "$r1 $f18-31"
        } else {
            "$r1"
        },
        spellings: &[("lsx", "$vr22-27"), ("lasx", "$xr26-31")],
        load_constant: "ori $0, $$zero, 7",
    }
}
