//! Quirks of interprocedural register allocation.

/// Where the collector learns which registers a function hands back although it writes them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SavedFrom {
    /// The convention's mask, unless the function skips its saves.
    Convention,
    /// The prologue's decision, taken again on the final code. A register counts as saved
    /// when its saved parts cover it.
    Recomputed,
    /// The frame objects' `callee-saved-register`.
    FrameObjects,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RegUsageQuirks {
    pub saved_from: SavedFrom,
    /// A function that nothing refers to gets no entry.
    pub skips_unused_functions: bool,
    /// The address of a block counts as a use of its function.
    pub block_address_is_use: bool,
    /// A mask is not propagated when the linker may pick another definition.
    pub needs_exact_definition: bool,
    /// A `nobuiltin` definition is not exact.
    pub nobuiltin_is_inexact: bool,
    /// A collected mask has the bit of `$noreg` set.
    pub mask_keeps_noreg: bool,
}

impl RegUsageQuirks {
    pub(super) fn of(major: u32) -> Self {
        Self {
            saved_from: match major {
                ..7 => SavedFrom::Convention,
                7..10 => SavedFrom::Recomputed,
                _ => SavedFrom::FrameObjects,
            },
            skips_unused_functions: major >= 9,
            block_address_is_use: major < 21,
            needs_exact_definition: major >= 10,
            nobuiltin_is_inexact: major >= 15,
            mask_keeps_noreg: major < 19,
        }
    }
}
