//! The triples, subtargets, conventions and registers that generated code may use on x86.

use regdiff_reimpl::arch::x86::quirks::Quirks;
use regdiff_reimpl::target::Target;

use crate::generate::repertoire::{
    Assembly, Choices, Handler, OUTLINER, Offer, Repertoire, Variant,
};

pub(super) const REPERTOIRE: Repertoire = Repertoire {
    triples: &[
        (14, "x86_64-linux-gnu"),
        (4, "x86_64-pc-windows-msvc"),
        (2, "x86_64-apple-macosx"),
        (1, "x86_64-unknown-uefi"),
        (5, "i686-linux-gnu"),
        (2, "i686-pc-windows-msvc"),
    ],
    variants,
    conventions,
    attributes,
    handlers,
    wide_types,
    assembly,
    reservable: |triple| if triple.is_64_bit() { "r12-15" } else { "" },
    attributes_replace_conventions: true,
    takes_tailcallopt: true,
    cpus: |_| &["slm", "btver2", "haswell", "skylake-avx512", "znver1"],
    extensions: |triple| match triple.is_64_bit() {
        true => &[(70, "cx16")],
        false => &[],
    },
    options: &[OUTLINER, (20, "-x86-indirect-branch-tracking")],
    dictionaries: super::copies::DICTIONARIES,
    ..Repertoire::PLAIN
};

fn variants(target: &Target) -> Vec<Variant> {
    let mut variants = vec![
        Variant::new("mattr", "+sse2", "sse2"),
        Variant::new("mattr", "+avx2", "avx2"),
    ];
    if target.triple.is_64_bit() {
        variants.extend([
            Variant::new("mattr", "+avx512f", "avx512f"),
            Variant::new("mattr", "+egpr,+push2pop2,+ppx", "egpr"),
        ]);
    }
    variants
}

fn conventions(offer: &Offer) -> Choices {
    let triple = &offer.target.triple;
    let is_64_bit = triple.is_64_bit();
    // llc cannot yet move the return address for a tail call on Win64.
    let is_win64 = is_64_bit && triple.is_coff();
    vec![
        ("coldcc", true),
        ("preserve_mostcc", is_64_bit),
        ("preserve_allcc", is_64_bit),
        ("preserve_nonecc", is_64_bit),
        ("swiftcc", is_64_bit),
        ("swifttailcc", is_64_bit && !is_win64),
        ("tailcc", !is_win64),
        ("cxx_fast_tlscc", triple.is_darwin()),
        ("win64cc", is_64_bit),
        ("x86_64_sysvcc", is_64_bit),
        ("x86_regcallcc", true),
        ("x86_regcallcc", true),
        ("x86_vectorcallcc", triple.is_windows()),
        ("intel_ocl_bicc", is_64_bit),
        ("x86_stdcallcc", !is_64_bit),
        ("x86_fastcallcc", !is_64_bit),
    ]
}

fn attributes(offer: &Offer) -> Choices {
    vec![
        (r#""stackrealign""#, true),
        (r#""no_caller_saved_registers""#, true),
        (r#""no_caller_saved_registers""#, true),
        (
            r#""no_callee_saved_registers""#,
            Quirks::of(offer.target).no_callee_saved_attribute,
        ),
        (r#""probe-stack"="inline-asm""#, offer.is_elf()),
        (r#""zero-call-used-regs"="all""#, true),
        (r#""zero-call-used-regs"="used-gpr""#, true),
    ]
}

/// Without an error code, and with one.
fn handlers(offer: &Offer) -> Vec<Handler> {
    const FRAME: &str = "i8* byval(i8)";
    let with_code: &[&str] = match offer.target.triple.is_64_bit() {
        true => &[FRAME, "i64"],
        false => &[FRAME, "i32"],
    };
    let handler = |params| Handler {
        convention: "x86_intrcc",
        params,
        attributes: "",
    };
    vec![handler(&[FRAME]), handler(with_code)]
}

fn wide_types(offer: &Offer) -> Choices {
    vec![
        ("<8 x float>", offer.has_feature("avx")),
        ("<16 x i32>", offer.has_feature("avx512f")),
    ]
}

fn assembly(offer: &Offer) -> Assembly {
    let (integers, others) = match offer.target.triple.is_64_bit() {
        true => ("rax rcx rdx rsi rdi r8-15", "xmm0-15"),
        false if offer.has_feature("sse") => ("eax ecx edx edi", "xmm0-7"),
        false => ("eax ecx edx edi", ""),
    };
    Assembly {
        integers,
        others,
        spellings: match offer.target.triple.is_64_bit() {
            true => &[
                ("", "sil di r12b r13w r14d"),
                ("avx", "ymm5-10"),
                ("avx512f", "zmm8-17 k1-3"),
                ("egpr", "r16-17 r30-31"),
            ],
            false => &[("", "ah cl di"), ("avx", "ymm5-7")],
        },
        load_constant: "mov $$7, $0",
    }
}
