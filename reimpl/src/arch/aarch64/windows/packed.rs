//! The prologue and the epilogue that a packed entry stands for.

use goblin::pe::exception::{
    ARM64_PDATA_CR_CHAINED as CHAINED, ARM64_PDATA_CR_CHAINED_WITH_PAC as SIGNED,
    ARM64_PDATA_CR_UNCHAINED_SAVED_LR as SAVES_LR, Arm64RuntimeFunction as Function,
};

use super::codes::{D0, FP, LR, Save};
use crate::verify::unwind::undo::Undo;
use crate::verify::unwind::{Refusal, Unwinder};

/// The most that a pair's store, and one `sub`, take off the stack pointer.
const MOST_PUSHED: i64 = 512;
const MOST_SUBTRACTED: i64 = 4080;

/// The steps of each instruction of the two, in the order in which an unwinder runs them.
pub fn sequences(function: Function, unwinder: &Unwinder) -> Result<[Vec<Vec<Undo>>; 2], Refusal> {
    let mut general = Vec::from_iter((19..).take(function.reg_i() as usize));
    general.extend((function.cr() == SAVES_LR).then_some(LR));
    let doubles = function.reg_f() + u32::from(function.reg_f() > 0);
    let doubles = Vec::from_iter((D0 + 8..).take(doubles as usize));
    let homed = if function.h() { 8 } else { 0 };
    let saved = 8 * (general.len() + doubles.len() + homed).next_multiple_of(2) as i64;
    let locals = i64::from(function.frame_size()) - saved;
    if locals < 0 || function.reg_i() > 10 {
        return Err(Refusal::malformed("saves more than its frame holds"));
    }
    // Each instruction of the prologue, and whether the epilogue has its opposite.
    let mut all =
        Vec::from_iter((function.cr() == SIGNED).then(|| (vec![Undo::Authenticate], true)));
    // No code pushes a register together with lr, so the room for that pair is made first.
    let is_made_first = general == [19, LR] || homed > 0 && general.len() + doubles.len() == 0;
    if is_made_first {
        all.push((vec![Undo::Add(saved)], true));
    }
    let mut offset = 0;
    for regs in general.chunks(2).chain(doubles.chunks(2)) {
        let pushes = offset == 0 && !is_made_first;
        let save = Save {
            second: regs.get(1).copied(),
            ..Save::one(regs[0], if pushes { -saved } else { offset })
        };
        all.push((save.steps(unwinder)?, true));
        offset += 8 * regs.len() as i64;
    }
    let stores = (homed / 2).saturating_sub((offset == 0).into());
    all.extend((0..stores).map(|_| (Vec::new(), false)));
    let has_record = matches!(function.cr(), CHAINED | SIGNED);
    let pushed = if has_record && locals <= MOST_PUSHED {
        locals
    } else {
        0
    };
    let first = (locals - pushed).min(MOST_SUBTRACTED);
    let parts = [first, locals - pushed - first]
        .into_iter()
        .filter(|&it| it > 0);
    all.extend(parts.map(|bytes| (vec![Undo::Add(bytes)], true)));
    if has_record {
        all.push((Save::pair(FP, -pushed).steps(unwinder)?, true));
        all.push((vec![Undo::From(unwinder.register(FP)?, 0)], false));
    }
    all.reverse();
    let epilogue = all
        .iter()
        .filter(|it| it.1)
        .map(|it| it.0.clone())
        .collect();
    Ok([all.into_iter().map(|it| it.0).collect(), epilogue])
}
