//! The flags and pass names that one back end adds to llc. Each `arch/NAME/mod.rs` lists its own.

use regdiff_reimpl::target::Arch;

pub(crate) struct Vocabulary {
    /// A triple for which llc lists its passes.
    pub triple: &'static str,
    /// The values of `-march` that a triple spells otherwise, each with that spelling.
    pub marches: &'static [(&'static str, &'static str)],
    /// Its flags that take a value, between blanks.
    pub valued_flags: &'static str,
    /// Its flags that stand alone and are in no family.
    pub switches: &'static str,
    /// The prefixes of its tuning knobs.
    pub flag_families: &'static [&'static str],
    /// Its passes that a finding can blame, as LLVM 22 spells them, between blanks.
    pub blamed_passes: &'static str,
    /// Names of its passes that were changed by more than their spelling, each with that of LLVM 22.
    pub renamed_passes: &'static [(&'static str, &'static str)],
    /// The flag that lets the linker relax a load from the GOT, each name after the first LLVM that has it.
    pub relaxed_load_flags: &'static [(u32, &'static str)],
    /// clang names each feature that is off, and there are hundreds.
    pub lists_absent_features: bool,
}

impl Vocabulary {
    pub const NONE: Self = Self {
        triple: "",
        marches: &[],
        valued_flags: "",
        switches: "",
        flag_families: &[],
        blamed_passes: "",
        renamed_passes: &[],
        relaxed_load_flags: &[],
        lists_absent_features: false,
    };

    pub fn all() -> impl Iterator<Item = &'static Self> {
        Arch::ALL.into_iter().map(Self::of)
    }

    /// How a triple starts that means the same as this value of `-march`.
    pub fn spelling_of_march(march: &str) -> &str {
        let mut marches = Self::all().flat_map(|it| it.marches);
        marches
            .find(|(name, _)| *name == march)
            .map_or(march, |(_, spelling)| spelling)
    }
}
