//! Quirks of the text of MIR and IR.

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SyntaxQuirks {
    /// What a physical register's name starts with.
    pub register_sigil: char,
    /// `CustomRegMask()` and a trailing comma in a mask are accepted.
    pub mask_may_end_early: bool,
    /// Instructions can carry `debug-instr-number`.
    pub instr_numbers: bool,
    /// `frameInfo` has the key `hasTailCall`.
    pub frame_has_tail_call: bool,
    /// IR writes every pointer type as `ptr`. Later readers still take `i8*`.
    pub opaque_pointers: bool,
    /// The outputs of `callbr` are valid on its indirect edges too.
    pub asm_goto_outputs: bool,
    /// The attribute `frame-pointer` can be `reserved`.
    pub reserved_frame_pointer: bool,
    /// The systems that a triple can name, and whose conventions only a later LLVM follows.
    pub later_systems: &'static [&'static str],
}

impl SyntaxQuirks {
    pub(super) fn of(major: u32) -> Self {
        Self {
            register_sigil: if major >= 7 { '$' } else { '%' },
            mask_may_end_early: major >= 15,
            instr_numbers: major >= 12,
            frame_has_tail_call: major >= 13,
            opaque_pointers: major >= 15,
            asm_goto_outputs: major >= 17,
            reserved_frame_pointer: major >= 19,
            later_systems: match major {
                ..17 => &["ohos", "uefi"],
                17..21 => &["uefi"],
                _ => &[],
            },
        }
    }
}
