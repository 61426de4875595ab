//! The triples, subtargets, conventions and registers that generated code may use on AArch64.

use regdiff_reimpl::target::Target;

use crate::generate::repertoire::{Assembly, Choices, OUTLINER, Offer, Repertoire, Variant};

pub(super) const REPERTOIRE: Repertoire = Repertoire {
    triples: &[
        (14, "aarch64-linux-gnu"),
        (3, "arm64-apple-macosx"),
        (2, "aarch64-pc-windows-msvc"),
        (1, "aarch64-linux-android"),
        (1, "aarch64-unknown-fuchsia"),
        (1, "aarch64-linux-ohos"),
    ],
    variants,
    conventions,
    attributes,
    wide_types,
    assembly,
    reservable: |_| "x9-15 x18 x20-28",
    takes_tailcallopt: true,
    further_triples: &[(8, "aarch64_be-linux-gnu")],
    cpus: |_| &["cortex-a53", "cortex-a57", "falkor", "neoverse-n1"],
    extensions: |_| {
        &[
            (35, "lse"),
            (20, "lse2"),
            (10, "lse128 rcpc3"),
            (20, "outline-atomics"),
            (15, "pauth-lr"),
        ]
    },
    options: &[
        OUTLINER,
        (
            20,
            "-aarch64-tbz-offset-bits=4 -aarch64-cbz-offset-bits=4 -aarch64-bcc-offset-bits=4",
        ),
    ],
    protections,
    branch_reaches: |_| &[1 << 15, 1 << 20, 1 << 27],
    dictionaries: super::copies::DICTIONARIES,
    ..Repertoire::PLAIN
};

fn variants(_target: &Target) -> Vec<Variant> {
    vec![
        Variant::new("mattr", "+neon", "neon"),
        Variant::new("mattr", "+v8.3a", "v8.3a"),
        Variant::new("mattr", "+sve", "sve"),
    ]
}

fn conventions(offer: &Offer) -> Choices {
    let triple = &offer.target.triple;
    // Windows' unwind codes cannot describe the saves of the other conventions.
    let can_describe = !triple.is_windows();
    vec![
        ("preserve_mostcc", can_describe),
        (
            "preserve_allcc",
            can_describe && offer.has_mask("csr_aarch64_rt_allregs"),
        ),
        ("preserve_nonecc", can_describe),
        ("swiftcc", true),
        ("swifttailcc", true),
        ("tailcc", offer.has_mask("csr_aarch64_aapcs_swifttail")),
        ("cxx_fast_tlscc", triple.is_darwin()),
        ("win64cc", !triple.is_darwin()),
        ("aarch64_vector_pcs", can_describe),
    ]
}

fn attributes(offer: &Offer) -> Choices {
    vec![
        (r#""probe-stack"="inline-asm""#, offer.is_elf()),
        (r#""zero-call-used-regs"="all""#, true),
        (r#""zero-call-used-regs"="used-gpr""#, true),
        (r#""sign-return-address"="all""#, offer.is_elf()),
    ]
}

fn protections(offer: &Offer) -> &'static [&'static str] {
    match offer.is_elf() {
        true => &[
            r#""branch-target-enforcement"="true""#,
            r#""sign-return-address"="all" "sign-return-address-key"="b_key""#,
            r#""sign-return-address"="non-leaf" "branch-target-enforcement"="true""#,
            r#""sign-return-address"="non-leaf" "branch-protection-pauth-lr"="true""#,
        ],
        false => &[r#""branch-target-enforcement"="true""#],
    }
}

fn wide_types(offer: &Offer) -> Choices {
    vec![(
        "<vscale x 4 x i32>",
        offer.has_feature("sve") && offer.is_elf(),
    )]
}

fn assembly(_offer: &Offer) -> Assembly {
    Assembly {
        integers: "x0-17 x20-28",
        others: "lr d0-15 q6-23",
        spellings: &[
            ("", "w20-24 w30"),
            ("", "x30"),
            ("", "b8 h9 s10 v11-17"),
            ("sve", "z8-17 p3-8"),
        ],
        load_constant: "mov $0, #7",
    }
}
