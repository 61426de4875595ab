//! The opcodes that all targets share, and the names that they give to like pseudo-instructions.

use crate::verify::effect::Kind;

pub(super) fn kind(opcode: &str) -> Kind {
    match opcode {
        "COPY" => Kind::Copy,
        "BUNDLE" => Kind::Bundle,
        "IMPLICIT_DEF" => Kind::Undefined,
        "KILL" | "FAKE_USE" | "STACKMAP" => Kind::Annotation,
        "CFI_INSTRUCTION" => Kind::Cfi,
        "EH_LABEL" => Kind::UnwindLabel,
        "LIFETIME_START" | "LIFETIME_END" => Kind::Lifetime,
        "INLINEASM" | "INLINEASM_BR" => Kind::InlineAsm,
        "PATCHPOINT" | "STATEPOINT" => Kind::PatchPoint,
        "CATCHRET" | "CLEANUPRET" => Kind::FuncletReturn,
        _ if opcode.starts_with("DBG_") => Kind::Annotation,
        _ if opcode.starts_with("SEH_") => Kind::UnwindCode,
        _ if opcode.contains("ADJCALLSTACK") => Kind::CallFrame,
        _ if opcode.contains("EH_RETURN") => Kind::UnwinderReturn,
        _ if opcode.to_ascii_lowercase().contains("sjlj") => Kind::LongJump,
        _ => Kind::Ordinary,
    }
}
