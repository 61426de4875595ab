//! Thumb's IT and VPT blocks, whose first instruction gives a predicate to up to four others. Its mask has a bit for
//! each of those after the first, which is set for the opposite predicate, and then a 1.

use super::ALWAYS;
use crate::mir::Instr;
use crate::verify::semantics::Lifter;

pub fn lift(m: &Lifter) -> Option<()> {
    let mask = m
        .imm(usize::from(m.name == "t2IT"))
        .filter(|_| matches!(m.name, "t2IT" | "MVE_VPST"))?
        & 15;
    let count = 4_usize.saturating_sub(mask.trailing_zeros() as usize);
    let members = Vec::from_iter(m.following().into_iter().flatten().take(count));
    let fits = |(member, place): (&&Instr, u32)| {
        vector_predicate(m, member) == Some(1 + is_opposite(mask, place))
    };
    if members.len() < count || count == 0 {
        m.cannot_follow("starts a block that does not end with its basic block");
    } else if m.name == "MVE_VPST" && !members.iter().zip(0..).all(fits) {
        m.cannot_follow("gives an instruction another predicate than that names");
    }
    m.pass_over_defs();
    Some(())
}

fn is_opposite(mask: i64, place: u32) -> i64 {
    mask >> (4 - place) & 1
}

/// 1 for the lanes that the register has, and 2 for the others.
fn vector_predicate(m: &Lifter, instr: &Instr) -> Option<i64> {
    let place = (1..instr.operands.len())
        .rfind(|&it| instr.reg(it) == m.tables.reg("vpr") && instr.imm(it - 1).is_some())?;
    instr.imm(place - 1)
}

/// The mask of the block that the instruction is in, with the instruction that starts that and its own place.
fn covering<'m>(
    m: &Lifter<'m>,
    mask_of: impl Fn(&Instr) -> Option<i64>,
) -> Option<(&'m Instr, i64, u32)> {
    let mut earlier = m.preceding()?.take(4).zip(0..);
    let (start, mask, place) =
        earlier.find_map(|(it, place)| Some((it, mask_of(it)? & 15, place)))?;
    (place + mask.trailing_zeros() < 4).then_some((start, mask, place))
}

/// Once Thumb code has its IT blocks, those decide and the operands do not.
pub fn condition(m: &Lifter) -> Option<i64> {
    let it = m.tables.opcode("t2IT")?;
    let has_blocks = m.scope.opcodes(m.is_earlier()).contains(&it)
        || m.is_outlined() && m.function_has(|it| it.starts_with('t'));
    has_blocks.then(|| m.position())??;
    match covering(m, |start| start.imm(1).filter(|_| start.opcode == it)) {
        Some((start, mask, place)) => Some(start.imm(0)? ^ is_opposite(mask, place)),
        None => (!matches!(m.name, "tBcc" | "t2Bcc")).then_some(ALWAYS),
    }
}

/// The same holds of VPT blocks.
pub fn refuse_loose_vector_predicate(m: &Lifter) {
    let is_start = |opcode: &str| opcode.starts_with("MVE_VPST") || opcode.starts_with("MVE_VPT");
    let mask_of = |it: &Instr| {
        it.imm(0)
            .filter(|_| is_start(m.tables.opcode_name(it.opcode)))
    };
    let is_predicated = m.name.starts_with("MVE_")
        && !m.name.starts_with("MVE_VPSEL")
        && vector_predicate(m, m.instr) > Some(0);
    if is_predicated && m.function_has(is_start) && covering(m, mask_of).is_none() {
        m.cannot_follow("has a predicate, and is in no block");
    }
}
