//! The flags that a RUN line may pass to llc: those that describe the compilation. None of them
//! names a file or a plug-in, or changes what llc prints.

use super::Vocabulary;

/// Flags that pick a part of the pipeline.
pub(super) const STAGES: &[&str] = &[
    "run-pass",
    "start-before",
    "start-after",
    "stop-before",
    "stop-after",
];

/// Flags that take a value, after `=` or as the next word.
const VALUED: &str = "
    O mtriple march mcpu mtune mattr target-abi float-abi meabi relocation-model code-model
    large-data-threshold thread-model exception-model frame-pointer tls-size swift-async-fp
    stack-alignment override-stack-alignment stack-protector-guard fp-contract denormal-fp-math
    denormal-fp-math-f32 debugger-tune vector-library regalloc pre-RA-sched misched
    misched-prera-direction misched-postra-direction break-anti-dependencies global-isel-abort
    fast-isel-abort stress-regalloc regalloc-csr-first-time-cost split-spill-mode align-loops
    align-all-functions align-all-blocks tail-dup-size tail-dup-placement-threshold
    jump-table-density min-jump-table-entries max-jump-table-size machine-outliner-reruns
    outliner-benefit-threshold frame-helper-size-threshold lsr-preferred-addressing-mode
    binutils-version trap-func emit-dwarf-unwind regalloc-enable-advisor
    limit-float-precision huge-size-for-split
    disable-hoisting-to-hotter-blocks";

/// Flags that stand alone, or take a value after `=`.
const SWITCHES: &str = "
    global-isel fast-isel optimize-regalloc post-RA-scheduler misched-postra schedmodel scheditins
    tailcallopt stackrealign stack-symbol-ordering function-sections data-sections emulated-tls
    trap-unreachable no-trap-after-noreturn split-machine-functions homogeneous-prolog-epilog
    outliner-leaf-descendants enable-machine-outliner emit-call-site-info debug-entry-values
    experimental-debug-variable-locations force-dwarf-frame-section vec-extabi no-integrated-as
    no-stack-coloring no-stack-slot-sharing no-phi-elim-live-out-early-exit
    regbankselect-greedy regbankselect-fast sink-insts-to-avoid-spills mcp-use-is-copy-instr
    join-liveintervals early-live-intervals use-tbaa-in-sched-mi
    fixup-allow-gcptr-in-csr use-registers-for-deopt-values fixup-byte-word-insts
    basic-block-sections basic-block-address-map unique-section-names unique-basic-block-section-names
    separate-named-sections use-ctors addrsig stack-size-section nozero-initialized-in-bss
    ignore-xcoff-visibility xcoff-traceback-table mxcoff-roptr precompute-phys-liveness
    stress-early-ifcvt opaque-pointers partition-static-data-sections split-static-data
    mir-vreg-namer-use-stable-hash mir-strip-debugify-only simplifycfg-require-and-preserve-domtree";

/// Families of tuning knobs. A member is allowed with no value, a Boolean or a number.
const FAMILIES: &[&str] = &[
    "enable-",
    "disable-",
    "pipeliner-",
    "align-",
    "cgp-",
    "combiner-",
    "ext-tsp-",
    "greedy-",
    "ifcvt-",
    "inline-",
    "lsr-",
    "machine-",
    "misched-",
    "mfs-",
    "regalloc-",
    "sched-",
    "stack-tagging-",
    "tail-",
    "twoaddr-",
    "unroll-",
    "vectorize-",
];

/// Endings that mark a knob in any family.
const QUANTITIES: &[&str] = &[
    "-threshold",
    "-limit",
    "-cost",
    "-count",
    "-depth",
    "-width",
];

/// Flags that change what llc prints, writes or verifies, and never the code. These take a value.
const HARMLESS_VALUED: &str = "
    filetype debug-only debug-pass print-after print-before filter-print-funcs pass-remarks
    pass-remarks-missed pass-remarks-analysis pass-remarks-output pass-remarks-filter pass-remarks-format
    info-output-file split-dwarf-file split-dwarf-output time-trace-file dwarf-version accel-tables
    dwarf-linkage-names output-asm-variant";

const HARMLESS: &str = "
    debug stats stats-json time-passes time-trace asm-verbose asm-show-inst show-mc-encoding simplify-mir
    debugify-and-strip-all-safe debugify-check-and-strip-all-safe try-experimental-debuginfo-iterators
    experimental-debuginfo-iterators generate-arange-section generate-type-units dwarf64 strict-dwarf
    mir-debug-loc preserve-as-comments fatal-warnings no-warn emit-compact-unwind-non-canonical
    treat-scalable-fixed-error-as-warning pass-remarks-with-hotness";

/// Words that mark such a flag, wherever they stand in its name.
const HARMLESS_WORDS: &[&str] = &["print", "verify", "dump", "dot", "view"];

/// Parts of the names of family members that print, write or load, or replace the pass manager.
const EXCEPTIONS: &[&str] = &[
    "dot",
    "dump",
    "print",
    "file",
    "plugin",
    "new-pm",
    "npm",
    "output",
    "view",
    "training",
    "interactive",
    "verify",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Valued,
    Switch,
    Knob,
}

pub(super) fn kind(name: &str) -> Option<Kind> {
    let listed = |list: &str| list.split_whitespace().any(|entry| entry == name);
    let own = |has: &dyn Fn(&Vocabulary) -> bool| Vocabulary::all().any(has);
    if listed(VALUED) || own(&|it| listed(it.valued_flags)) || STAGES.contains(&name) {
        Some(Kind::Valued)
    } else if listed(SWITCHES) || own(&|it| listed(it.switches)) {
        Some(Kind::Switch)
    } else {
        let starts = |family: &&str| name.starts_with(family);
        let in_family = FAMILIES.iter().any(starts)
            || own(&|it| it.flag_families.iter().any(starts))
            || QUANTITIES.iter().any(|ending| name.ends_with(ending));
        (in_family && !EXCEPTIONS.iter().any(|part| name.contains(part))).then_some(Kind::Knob)
    }
}

pub(super) fn is_allowed(name: &str, value: Option<&str>) -> bool {
    // A `%` is one of lit's substitutions that we could not expand.
    let is_plain = |value: &str| !value.contains(['%', '\0']);
    match (kind(name), value) {
        (None, _) | (Some(Kind::Valued), None) => false,
        (Some(_), None) => true,
        // Any other value names a file.
        (_, Some(value)) if name == "basic-block-sections" => {
            ["all", "labels", "none"].contains(&value)
        }
        (Some(Kind::Knob), Some(value)) => {
            ["true", "false"].contains(&value.to_ascii_lowercase().as_str())
                || value.parse::<i64>().is_ok()
        }
        (Some(_), Some(value)) => is_plain(value),
    }
}

pub(super) fn is_input_or_output(name: &str) -> bool {
    ["o", "x", "filetype"].contains(&name)
}

pub(super) fn is_harmless_with_value(name: &str) -> bool {
    HARMLESS_VALUED
        .split_whitespace()
        .any(|entry| entry == name)
}

pub(super) fn is_harmless(name: &str) -> bool {
    is_harmless_with_value(name)
        || HARMLESS.split_whitespace().any(|entry| entry == name)
        || name.split('-').any(|word| HARMLESS_WORDS.contains(&word))
}
