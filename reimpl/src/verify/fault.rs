//! What the checker reports about a function's final code.

use std::collections::{BTreeMap, BTreeSet};

use super::semantics::Kind;
use crate::mir::{Instr, MaskOperand, Operand};
use crate::reg::PhysReg;
use crate::target::Target;
use crate::text::print_instr;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Rule {
    ReturnAddress,
    StackPointer,
    FramePointer,
    CalleeSaved,
    ResultOverwritten,
    ArgumentOverwritten,
    TailCallClobbers,
    MalformedMask,
    MaskExceedsAbi,
    MaskExceedsConvention,
    CalleeClobbers,
    ReplaceableCallee,
    LinkerThunk,
    LinkRegisterSpill,
    KeptButClobbered,
    FixedRegister,
    ReservedRestored,
    FrameChain,
    StackObject,
    BelowStack,
    StackAlignment,
    ObjectAlignment,
    FrameAddress,
    ReturnAddressRule,
    RegisterRule,
    SigningState,
    TableEntry,
    LandingPad,
}

impl Rule {
    pub fn name(self) -> &'static str {
        match self {
            Self::ReturnAddress => "return-address",
            Self::StackPointer => "stack-pointer",
            Self::FramePointer => "frame-pointer",
            Self::CalleeSaved => "callee-saved",
            Self::ResultOverwritten => "result-overwritten",
            Self::ArgumentOverwritten => "argument-overwritten",
            Self::TailCallClobbers => "tail-call-clobbers",
            Self::MalformedMask => "malformed-mask",
            Self::MaskExceedsAbi => "mask-exceeds-abi",
            Self::MaskExceedsConvention => "mask-exceeds-convention",
            Self::CalleeClobbers => "callee-clobbers",
            Self::ReplaceableCallee => "replaceable-callee",
            Self::LinkerThunk => "linker-thunk",
            Self::LinkRegisterSpill => "link-register-spill",
            Self::KeptButClobbered => "kept-but-clobbered",
            Self::FixedRegister => "fixed-register",
            Self::ReservedRestored => "reserved-restored",
            Self::FrameChain => "frame-chain",
            Self::StackObject => "stack-object",
            Self::BelowStack => "below-stack",
            Self::StackAlignment => "stack-alignment",
            Self::ObjectAlignment => "object-alignment",
            Self::FrameAddress => "frame-address",
            Self::ReturnAddressRule => "return-address-rule",
            Self::RegisterRule => "register-rule",
            Self::SigningState => "signing-state",
            Self::TableEntry => "table-entry",
            Self::LandingPad => "landing-pad",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub rule: Rule,
    pub registers: Vec<PhysReg>,
    /// The line of the instruction to blame.
    pub line: u32,
    /// What tells this cause from others under the same rule, such as the calling convention.
    pub cause: String,
    pub message: String,
}

/// The outcome for one function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Judgement {
    /// The question does not arise, as for a function whose prologue is not in yet.
    NoBearing,
    Sound,
    Faults(Vec<Fault>),
    /// The code could not be followed, which wrong code often causes.
    Unproved(String),
    /// It has a construct on which no proof is tried.
    Unsupported(String),
}

impl Judgement {
    /// A proven fault stands whatever else could not be followed. Of those with one rule and
    /// cause, a later one is kept only for a new register, so that an expectation cannot hide that.
    pub(crate) fn of(mut faults: Vec<Fault>, obstacle: Option<String>) -> Self {
        faults.sort_by(|a, b| (a.rule, &a.cause).cmp(&(b.rule, &b.cause)));
        let mut reported = BTreeMap::<_, BTreeSet<PhysReg>>::new();
        faults.retain(|fault| {
            let key = (fault.rule, fault.cause.clone());
            let is_first = !reported.contains_key(&key);
            let known = reported.entry(key).or_default();
            let count = known.len();
            known.extend(&fault.registers);
            is_first || known.len() > count
        });
        match obstacle {
            _ if !faults.is_empty() => Self::Faults(faults),
            Some(reason) => Self::Unproved(reason),
            None => Self::Sound,
        }
    }
}

/// An instruction as a message quotes it: without the operands that only make it long.
pub(crate) fn quote(instr: &Instr, target: &Target) -> String {
    let shown = instr
        .operands
        .iter()
        .filter(|operand| !operand.is_implicit());
    // All but the text of inline assembly is encoded constraints.
    let is_assembly = target
        .triple
        .arch
        .opcode_kind(target.tables.opcode_name(instr.opcode))
        == Kind::InlineAsm;
    let shown = shown.take(if is_assembly { 1 } else { usize::MAX });
    let operands = shown.map(|operand| match operand {
        Operand::Mask(MaskOperand::Custom(_)) => Operand::Other("CustomRegMask(...)".into()),
        _ => operand.clone(),
    });
    format!(
        "`{}`",
        print_instr(&Instr::new(instr.opcode, operands.collect()), target)
    )
}
