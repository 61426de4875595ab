//! What each unwind code undoes, and the same for the pseudo-instructions that ask for them.

use goblin::pe::exception::Arm64UnwindCode as Op;

use crate::mir::Instr;
use crate::verify::unwind::undo::{Code, Undo};
use crate::verify::unwind::{Refusal, Unwinder};

/// DWARF's numbers.
pub const FP: u16 = 29;
pub const LR: u16 = 30;
pub const D0: u16 = 64;
const P0: u16 = 48;
const Z0: u16 = 96;

/// A store of one register or two.
#[derive(Clone, Copy)]
pub struct Save {
    pub first: u16,
    pub second: Option<u16>,
    /// Of each register.
    pub bytes: i64,
    /// From the stack pointer. If it is negative, the store moves the stack pointer there.
    pub offset: i64,
}

impl Save {
    pub fn one(first: u16, offset: i64) -> Self {
        Self {
            first,
            second: None,
            bytes: 8,
            offset,
        }
    }

    pub fn pair(first: u16, offset: i64) -> Self {
        Self::one(first, offset).with(first + 1)
    }

    pub fn with(self, second: u16) -> Self {
        let second = Some(second);
        Self { second, ..self }
    }

    pub fn steps(self, unwinder: &Unwinder) -> Result<Vec<Undo>, Refusal> {
        let place = self.offset.max(0);
        let mut steps = vec![Undo::Load(unwinder.register(self.first)?, place)];
        if let Some(second) = self.second {
            steps.push(Undo::Load(unwinder.register(second)?, place + self.bytes));
        }
        steps.push(Undo::Add(place - self.offset));
        Ok(steps)
    }

    fn of(op: Op) -> Option<Self> {
        let (x, d) = (u16::from, |reg: u8| D0 + u16::from(reg));
        let (up, down) = (i64::from, |bytes: u32| -i64::from(bytes));
        Some(match op {
            Op::SaveR19R20Preindexed { offset_bytes: at } => Self::pair(19, down(at)),
            Op::SaveFpLr { offset_bytes: at } => Self::pair(FP, up(at)),
            Op::SaveFpLrPreindexed { offset_bytes: at } => Self::pair(FP, down(at)),
            Op::SaveRegPair {
                first_reg,
                offset_bytes,
            } => Self::pair(x(first_reg), up(offset_bytes)),
            Op::SaveRegPairPreindexed {
                first_reg,
                offset_bytes,
            } => Self::pair(x(first_reg), down(offset_bytes)),
            Op::SaveReg { reg, offset_bytes } => Self::one(x(reg), up(offset_bytes)),
            Op::SaveRegPreindexed { reg, offset_bytes } => Self::one(x(reg), down(offset_bytes)),
            Op::SaveLrPair {
                first_reg,
                offset_bytes,
            } => Self::one(x(first_reg), up(offset_bytes)).with(LR),
            Op::SaveFRegPair {
                first_reg,
                offset_bytes,
            } => Self::pair(d(first_reg), up(offset_bytes)),
            Op::SaveFRegPairPreindexed {
                first_reg,
                offset_bytes,
            } => Self::pair(d(first_reg), down(offset_bytes)),
            Op::SaveFReg { reg, offset_bytes } => Self::one(d(reg), up(offset_bytes)),
            Op::SaveFRegPreindexed { reg, offset_bytes } => Self::one(d(reg), down(offset_bytes)),
            Op::SaveAnyReg {
                kind,
                pair,
                preindexed,
                reg,
                offset_bytes,
            } => {
                let first = if kind == 0 { x(reg) } else { d(reg) };
                Self {
                    first,
                    second: pair.then_some(first + 1),
                    bytes: if kind == 2 { 16 } else { 8 },
                    // The field counts from 16 here, as in the other codes that move the stack pointer. The crate counts from 0.
                    offset: if preindexed {
                        down(offset_bytes + 16)
                    } else {
                        up(offset_bytes)
                    },
                }
            }
            _ => return None,
        })
    }

    /// The pair that `save_next` means after this one.
    fn next(self) -> Option<Self> {
        self.second.filter(|&second| second == self.first + 1)?;
        let offset = self.offset.max(0) + 2 * self.bytes;
        let bytes = self.bytes;
        Some(Self {
            bytes,
            ..Self::pair(self.first + 2, offset)
        })
    }
}

/// Those of each code.
pub fn steps(ops: &[Op], unwinder: &Unwinder) -> Result<Vec<Vec<Undo>>, Refusal> {
    let (mut all, mut last) = (Vec::new(), None);
    // `save_next` builds on the code that comes after it in the list.
    for &op in ops.iter().rev() {
        last = match op {
            Op::SaveNext => last.and_then(Save::next),
            _ => Save::of(op),
        };
        all.push(match last {
            Some(save) => save.steps(unwinder)?,
            None => Vec::from_iter(other_step(op, unwinder)?),
        });
    }
    all.reverse();
    Ok(all)
}

fn other_step(op: Op, unwinder: &Unwinder) -> Result<Option<Undo>, Refusal> {
    let vector = unwinder.vector_bytes;
    Ok(Some(match op {
        Op::AllocSmall { size_bytes }
        | Op::AllocMedium { size_bytes }
        | Op::AllocLarge { size_bytes } => Undo::Add(size_bytes.into()),
        Op::AllocZ { count } => Undo::Add(i64::from(count) * vector),
        Op::SetFp => Undo::From(unwinder.register(FP)?, 0),
        Op::AddFp { offset_bytes, .. } => {
            Undo::From(unwinder.register(FP)?, -i64::from(offset_bytes))
        }
        Op::SaveZReg { r, o } => Undo::Load(
            unwinder.register(Z0 + 8 + u16::from(r))?,
            i64::from(o) * vector,
        ),
        Op::SavePReg { r, o } => Undo::Load(
            unwinder.register(P0 + u16::from(r))?,
            i64::from(o) * vector / 8,
        ),
        Op::PacSignLr => Undo::Authenticate,
        Op::Nop | Op::EndC => return Ok(None),
        Op::CustomStack(_) => return Err(Refusal::Unfollowed("unwinds a frame of the kernel's")),
        _ => return Err(Refusal::malformed("has a code that means nothing")),
    }))
}

pub fn of_pseudo(instr: &Instr, unwinder: &Unwinder) -> Option<Code> {
    let name = unwinder.machine.tables.opcode_name(instr.opcode);
    let name = name.strip_prefix("SEH_")?.trim_end_matches(['_', 'X']);
    let reg = |place, bank: u16| bank.checked_add(instr.imm(place)?.try_into().ok()?);
    let one = |bank| Some(Save::one(reg(0, bank)?, instr.imm(1)?));
    let pair = |bank| Some(Save::one(reg(0, bank)?, instr.imm(2)?).with(reg(1, bank)?));
    let step = |step| Some(Code::Steps(vec![step]));
    let save = match name {
        "EpilogStart" => return Some(Code::EpilogueStart),
        "EpilogEnd" => return Some(Code::EpilogueEnd),
        "StackAlloc" => return step(Undo::Add(instr.imm(0)?)),
        "AllocZ" => return step(Undo::Add(instr.imm(0)? * unwinder.vector_bytes)),
        "SetFP" | "AddFP" => {
            return step(Undo::From(
                unwinder.register(FP).ok()?,
                -instr.imm(0).unwrap_or(0),
            ));
        }
        "PACSignLR" => return step(Undo::Authenticate),
        "SaveFPLR" => Save::pair(FP, instr.imm(0)?),
        "SaveReg" | "SaveAnyRegI" => one(0)?,
        "SaveFReg" => one(D0)?,
        "SaveRegP" | "SaveAnyRegIP" => pair(0)?,
        "SaveFRegP" => pair(D0)?,
        "SaveAnyRegQP" => Save {
            bytes: 16,
            ..pair(D0)?
        },
        "SaveZReg" => Save::one(reg(0, Z0)?, instr.imm(1)? * unwinder.vector_bytes),
        "SavePReg" => Save::one(reg(0, P0)?, instr.imm(1)? * unwinder.vector_bytes / 8),
        _ => return None,
    };
    save.steps(unwinder).ok().map(Code::Steps)
}
