//! The triples, subtargets, conventions and registers that generated code may use on ARM.

use crate::generate::repertoire::{Assembly, Choices, Handler, OUTLINER, Offer, Repertoire};

pub(super) const REPERTOIRE: Repertoire = Repertoire {
    triples: &[
        (3, "armv7-linux-gnueabihf"),
        (3, "thumbv7-linux-gnueabihf"),
        (2, "thumbv6m-none-eabi"),
        (1, "thumbv7-apple-ios9"),
        (1, "thumbv7-pc-windows-msvc"),
    ],
    conventions,
    handlers,
    assembly,
    reservable: |_| "r9",
    further_triples: &[
        (2, "armebv7-linux-gnueabihf"),
        (3, "thumbv8.1m.main-none-eabi"),
    ],
    cpus: |triple| match triple.text.contains("v7-") {
        true => &["cortex-a9", "cortex-a15"],
        false => &[],
    },
    unwinds_by_cfi: false,
    extensions: |triple| match triple.text.contains("v8.1m") {
        true => &[(50, "pacbti")],
        false => &[],
    },
    options: &[OUTLINER],
    protections,
    // That of a load from a constant island is among them.
    branch_reaches: |_| &[1 << 7, 1 << 8, 1 << 11, 1 << 12, 1 << 20],
    dictionaries: super::copies::DICTIONARIES,
    ..Repertoire::PLAIN
};

fn conventions(offer: &Offer) -> Choices {
    let is_darwin = offer.target.triple.is_darwin();
    vec![
        ("swiftcc", true),
        ("cxx_fast_tlscc", is_darwin),
        ("arm_aapcscc", !is_darwin),
    ]
}

fn protections(offer: &Offer) -> &'static [&'static str] {
    match offer.has_feature("v8.1m.main") {
        true => &[
            r#""branch-target-enforcement"="true""#,
            r#""sign-return-address"="all""#,
            r#""sign-return-address"="non-leaf" "branch-target-enforcement"="true""#,
        ],
        false => &[],
    }
}

fn handlers(_offer: &Offer) -> Vec<Handler> {
    vec![
        Handler::marked(r#""interrupt"="IRQ""#),
        Handler::marked(r#""interrupt"="IRQ" alignstack(8)"#),
        Handler::marked(r#""interrupt"="FIQ" alignstack(8)"#),
    ]
}

fn assembly(offer: &Offer) -> Assembly {
    match offer.has_feature("neon") {
        true => Assembly {
            integers: "r0-5 r8 r10 r12",
            others: "lr d4-17",
            spellings: &[("", "r9 r14"), ("", "s14-19 q3-8")],
            load_constant: "mov $0, #7",
        },
        false => Assembly {
            integers: "r0-5",
            others: "lr r8 r10 r12",
            spellings: &[("", "r9 r14")],
            load_constant: "movs $0, #7",
        },
    }
}
