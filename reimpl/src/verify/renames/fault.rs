//! What the checker reports.

use crate::mir::Instr;
use crate::reg::PhysReg;
use crate::target::Target;
use crate::text::print_instr;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum RenameRule {
    /// A read sees another value than it did.
    ChangedValue,
    /// A register that a successor lists as live-in arrives with another value.
    LiveOut,
    /// A callee-saved register reaches a return with another value.
    CalleeSaved,
    Tie,
    EarlyClobber,
    OverlappingDefs,
    Class,
    /// An operand that the opcode or the calling convention fixes has changed.
    FixedRegister,
    Reserved,
    /// x86 cannot encode a high byte in an instruction with a REX prefix.
    HighByteRex,
}

impl RenameRule {
    pub fn name(self) -> &'static str {
        match self {
            Self::ChangedValue => "changed-value",
            Self::LiveOut => "live-out",
            Self::CalleeSaved => "callee-saved",
            Self::Tie => "tie",
            Self::EarlyClobber => "early-clobber",
            Self::OverlappingDefs => "overlapping-defs",
            Self::Class => "register-class",
            Self::FixedRegister => "fixed-register",
            Self::Reserved => "reserved-register",
            Self::HighByteRex => "high-byte-rex",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RenameFault {
    pub rule: RenameRule,
    /// The one that is wrong, then any other that is involved.
    pub registers: Vec<PhysReg>,
    /// In the second version.
    pub line: u32,
    /// The value is lost in another block than the one that needs it.
    pub crosses_blocks: bool,
    pub message: String,
}

/// An instruction in backquotes, without what has no bearing on registers.
pub(super) fn quote(instr: &Instr, target: &Target) -> String {
    let bare = Instr::new(instr.opcode, instr.operands.clone());
    format!("`{}`", print_instr(&bare, target))
}

pub(super) fn name(reg: PhysReg, target: &Target) -> String {
    format!("${}", target.tables.reg_name(reg))
}
