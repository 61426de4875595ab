//! The triples, subtargets, conventions and registers that generated code may use on RISC-V.

use regdiff_reimpl::arch::riscv::quirks::Quirks;
use regdiff_reimpl::target::Target;

use crate::generate::repertoire::{
    Assembly, Choices, Handler, OUTLINER, Offer, Repertoire, Variant,
};

pub(super) const REPERTOIRE: Repertoire = Repertoire {
    triples: &[(6, "riscv64-linux-gnu"), (3, "riscv32-linux-gnu")],
    variants,
    conventions,
    handlers,
    wide_types,
    assembly,
    reservable: |_| "x18-27",
    scalable_convention: "riscv_vector_cc",
    extensions: |triple| match triple.is_64_bit() {
        true => &[(70, "a"), (20, "a zabha"), (20, "a zacas"), (10, "ztso")],
        false => &[(70, "a"), (20, "a zabha"), (20, "a zacas"), (20, "zilsd")],
    },
    options: &[OUTLINER],
    branch_reaches: |_| &[1 << 12, 1 << 20],
    dictionaries: super::copies::DICTIONARIES,
    ..Repertoire::PLAIN
};

fn variants(target: &Target) -> Vec<Variant> {
    let base = if target.triple.is_64_bit() {
        "lp64"
    } else {
        "ilp32"
    };
    let mut variants = vec![
        Variant::new("mattr", "+m", "m"),
        Variant::new("mattr", "+m,+f", "f").with_abi(&format!("{base}f")),
        Variant::new("mattr", "+m,+c,+d", "d").with_abi(&format!("{base}d")),
        Variant::new("mattr", "+m,+d,+v", "zve64d").with_abi(&format!("{base}d")),
    ];
    // llc crashes when it prints saves that have no frame object.
    if !Quirks::of(target).library_saves_lack_objects {
        variants.extend([
            Variant::new("mattr", "+m,+save-restore", "save-restore"),
            Variant::new("mattr", "+m,+zcmp", "zcmp"),
        ]);
    }
    variants
}

fn conventions(offer: &Offer) -> Choices {
    vec![
        ("preserve_mostcc", offer.has_mask("csr_rt_mostregs")),
        ("riscv_vector_cc", offer.has_feature("zve64d")),
    ]
}

fn handlers(_offer: &Offer) -> Vec<Handler> {
    vec![Handler::marked(r#""interrupt"="machine""#)]
}

fn wide_types(offer: &Offer) -> Choices {
    vec![("<vscale x 4 x i32>", offer.has_feature("zve64d"))]
}

fn assembly(offer: &Offer) -> Assembly {
    Assembly {
        integers: "x5-7 x10-31",
        others: if offer.has_feature("f") {
            "x1 f6-20"
        } else {
            "x1"
        },
        spellings: &[
            ("", "ra s2-5 t3"),
            ("f", "fs0-3 ft8"),
            ("zve32x", "v1-3 v23-26"),
        ],
        load_constant: "li $0, 7",
    }
}
