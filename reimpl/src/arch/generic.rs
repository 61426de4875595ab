//! The opcodes that all targets share, and the names that they give to like pseudo-instructions.

use crate::verify::emitted::encoder::Wrapper;
use crate::verify::semantics::{Kind, Pseudo};

pub(super) fn kind(opcode: &str) -> Kind {
    match opcode {
        "COPY" | "ARITH_FENCE" => Kind::Copy,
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

pub(super) fn wrapper(opcode: &str) -> Option<Wrapper> {
    match opcode {
        "PATCHABLE_FUNCTION_ENTER" => Some(Wrapper::EntrySled),
        "FAULTING_OP" => Some(Wrapper::FaultingAccess),
        _ => None,
    }
}

pub(super) fn pseudo(opcode: &str) -> Option<Pseudo> {
    Some(match opcode {
        "PHI" => Pseudo::Phi,
        "EXTRACT_SUBREG" => Pseudo::ExtractPart,
        "SUBREG_TO_REG" => Pseudo::Widen,
        "INSERT_SUBREG" => Pseudo::InsertPart,
        "REG_SEQUENCE" => Pseudo::JoinParts,
        "INIT_UNDEF" => Pseudo::Undefined,
        "KILL" => Pseudo::Resize,
        "LOAD_STACK_GUARD" => Pseudo::Canary { is_generic: true },
        "MOV_STACKGUARD" | "CMP_STACKGUARD" => Pseudo::Canary { is_generic: false },
        "MEMBARRIER" => Pseudo::Fence,
        "STACKMAP" => Pseudo::StackMap,
        "STATEPOINT" => Pseudo::StatePoint,
        "INLINEASM_BR" => Pseudo::AsmGoto,
        "PATCHABLE_OP" => Pseudo::Sled { opcode_at: 1 },
        "PATCHABLE_FUNCTION_ENTER"
        | "PATCHABLE_FUNCTION_EXIT"
        | "PATCHABLE_RET"
        | "PATCHABLE_TAIL_CALL"
        | "FENTRY_CALL" => Pseudo::Sled { opcode_at: 0 },
        _ if matches!(opcode, "BLR_BTI" | "t2CALL_BTI")
            || opcode.ends_with("_RVMARKER") && !opcode.starts_with("BLRA") =>
        {
            Pseudo::Sequence
        }
        "LAT" | "LGAT" | "LFHAT" | "LLGFAT" | "LLGTAT" | "CLT" | "CLGT" => Pseudo::Sequence,
        _ if opcode.starts_with("KCFI_CHECK") => Pseudo::TypeCheck,
        _ if opcode.starts_with("DBG_") => Pseudo::Debug,
        _ if opcode.contains("ADJCALLSTACKDOWN") => Pseudo::CallStart,
        _ => return None,
    })
}
