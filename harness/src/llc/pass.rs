//! The names of passes. LLVM renames them from release to release, so they are compared only here.
//!
//! Two names mean one pass if a table of renames says so, or if they differ only in case,
//! punctuation or a final `pass`.

use super::Vocabulary;

/// Names that were changed by more than their spelling, each with that of LLVM 22.
const RENAMED: &[(&str, &str)] = &[
    ("expand-isel-pseudos", "finalize-isel"),
    ("simple-register-coalescing", "register-coalescer"),
];

/// The passes that a finding can blame on any target, as LLVM 22 spells them.
const BLAMED: &str = "
    phi-node-elimination twoaddressinstruction register-coalescer rename-independent-subregs
    machine-scheduler greedy regallocfast regallocbasic regallocpbqp virtregrewriter
    stack-slot-coloring machine-cp machinelicm removeredundantdebugvalues
    fixup-statepoint-caller-saved postra-machine-sink shrink-wrap prologepilog machine-latecleanup
    branch-folder tailduplication postrapseudos if-converter kcfi post-RA-sched postmisched
    block-placement fentry-insert xray-instrumentation patchable-function break-false-deps
    RegUsageInfoCollector funclet-layout remove-loads-into-fake-uses stackmap-liveness
    livedebugvalues machine-sanmd machine-outliner cfi-fixup cfi-instr-inserter
    branch-relaxation CFGuardLongjmp EHContGuardTargets pseudo-probe-inserter unpack-mi-bundles";

/// A pass of the code generator, by any of its names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pass(pub &'static str);

impl Pass {
    pub const PHI_ELIMINATION: Self = Self("phi-node-elimination");
    pub const PROLOG_EPILOG: Self = Self("prologepilog");
    pub const POST_RA_SCHEDULER: Self = Self("post-RA-sched");
    pub const REG_USAGE_COLLECTOR: Self = Self("RegUsageInfoCollector");
    pub const REG_USAGE_PROPAGATION: Self = Self("reg-usage-propagation");
    pub(super) const AFTER_COLLECTOR: Self = Self("funclet-layout");
    pub(super) const FIRST: Self = Self("pre-isel-intrinsic-lowering");
    /// Registered in every version and part of no pipeline. Told to stop after it, llc runs every
    /// pass, whichever the target and flags bring, and then prints MIR in place of assembly.
    pub(super) const NEVER_RUN: Self = Self("machineinstr-printer");
    pub(super) const VERIFIER: Self = Self("machineverifier");
    pub const NONE: Self = Self("none");

    /// Whether two names mean one pass.
    pub fn same(one: &str, other: &str) -> bool {
        is_spelled_alike(after_renames(one), after_renames(other))
    }

    pub fn is_among(name: &str, names: &[&str]) -> bool {
        names.iter().any(|other| Self::same(name, other))
    }

    /// The name for a signature: that of LLVM 22, without the `,N` that picks one run of the pass.
    pub fn lasting_name(point: &str) -> &str {
        let name = after_renames(point.split_once(',').map_or(point, |(name, _)| name));
        blamed_name(name).unwrap_or(name)
    }

    /// Whether it is known to be a pass that changes code, and no analysis.
    pub(super) fn can_be_blamed(name: &str) -> bool {
        blamed_name(after_renames(name)).is_some()
    }
}

fn blamed_name(name: &str) -> Option<&'static str> {
    let lists = Vocabulary::all().map(|it| it.blamed_passes).chain([BLAMED]);
    (lists.flat_map(str::split_whitespace)).find(|known| is_spelled_alike(known, name))
}

fn after_renames(name: &str) -> &str {
    (RENAMED.iter())
        .chain(Vocabulary::all().flat_map(|it| it.renamed_passes))
        .find(|(other, _)| is_spelled_alike(other, name))
        .map_or(name, |(_, lasting)| lasting)
}

fn is_spelled_alike(one: &str, other: &str) -> bool {
    fn letters(name: &str) -> impl Iterator<Item = u8> {
        let stem = name.strip_suffix("pass").or(name.strip_suffix("Pass"));
        let letters = stem.unwrap_or(name).bytes();
        (letters.filter(|byte| !b"-_".contains(byte))).map(|byte| byte.to_ascii_lowercase())
    }
    letters(one).eq(letters(other))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pass_has_one_lasting_name() {
        for (name, lasting) in [
            ("prolog-epilog", "prologepilog"),
            ("post-ra-sched", "post-RA-sched"),
            ("machine-cp-pass,1", "machine-cp"),
            ("Simple-Register-Coalescing", "register-coalescer"),
            ("never-heard-of", "never-heard-of"),
        ] {
            assert_eq!(Pass::lasting_name(name), lasting);
        }
    }

    #[test]
    fn passes_with_like_names_stay_apart() {
        assert!(!Pass::same("machinelicm", "early-machinelicm"));
        assert!(!Pass::same("machine-cp", "machine-cse"));
    }
}
