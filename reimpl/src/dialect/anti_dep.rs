//! Quirks of the post-allocation scheduler and its anti-dependence breaker.

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AntiDepQuirks {
    /// A def of a register in the keep set skips the liveness update (D20456, fixed in 3.9).
    pub kept_def_skips_liveness: bool,
    /// A mask frees a register that it clobbers even if it preserves a part (D70699).
    pub mask_frees_partly_kept: bool,
    /// A tied def joins the keep set only if the operands before it have pinned it (D4351).
    pub tie_ignores_later_operands: bool,
    /// Dependences are tracked by register unit, not by register and alias.
    pub tracks_units: bool,
    /// A def hides the later uses and defs of its sub-registers, not only its own.
    pub def_hides_sub_registers: bool,
    /// An implicit operand that the opcode does not declare has no latency.
    pub undeclared_operands_are_free: bool,
    /// `frame-setup` and `frame-destroy` instructions end a region.
    pub frame_code_is_boundary: bool,
    /// The opcodes that end a region on x86 although their descriptions do not say so.
    pub boundary_opcodes: &'static [&'static str],
    /// A load from a constant global is invariant even without the flags that say so.
    pub constant_globals_are_invariant: bool,
    /// An instruction with several memory operands may alias anything.
    pub compares_single_accesses_only: bool,
    /// Two memory operands that only read never alias, even if one instruction also stores.
    pub reads_never_alias: bool,
    /// An unordered atomic access has no underlying object.
    pub atomics_have_no_object: bool,
    /// How many steps the walk from a pointer to its object takes at most.
    pub pointer_walk_limit: usize,
    /// That walk passes through `llvm.threadlocal.address`.
    pub sees_through_thread_local: bool,
    /// Every 500th access of a region becomes a barrier. Before, one in the middle of 1000 did.
    pub counts_accesses: bool,
}

impl AntiDepQuirks {
    pub(super) fn of(major: u32) -> Self {
        Self {
            kept_def_skips_liveness: false,
            mask_frees_partly_kept: major < 10,
            tie_ignores_later_operands: major < 14,
            tracks_units: major >= 18,
            def_hides_sub_registers: major >= 7,
            undeclared_operands_are_free: major >= 8,
            frame_code_is_boundary: major >= 19,
            boundary_opcodes: match major {
                ..14 => &[],
                14 => &["ENDBR32", "ENDBR64", "LDTILECFG"],
                _ => &["ENDBR32", "ENDBR64", "PLDTILECFGV"],
            },
            constant_globals_are_invariant: major < 15,
            compares_single_accesses_only: major < 12,
            reads_never_alias: major >= 22,
            atomics_have_no_object: major >= 9,
            pointer_walk_limit: if major >= 21 { 10 } else { 6 },
            sees_through_thread_local: major >= 19,
            counts_accesses: major >= 23,
        }
    }
}
