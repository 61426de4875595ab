//! Thumb's IT and VPT blocks, whose first instruction gives a predicate to up to four others. Its mask has a bit for
//! each of those after the first, which is set for the opposite predicate, and then a 1.

use super::ALWAYS;
use crate::mir::Instr;
use crate::verify::semantics::{Lifter, List, Term};

pub fn lift(m: &Lifter) -> Option<()> {
    let is_vector = starts_vector_block(m.name);
    let mask = m
        .imm(usize::from(!is_vector))
        .filter(|_| is_vector || m.name == "t2IT")?
        & 15;
    let count = 4_usize.saturating_sub(mask.trailing_zeros() as usize);
    let members = Vec::from_iter(m.following().into_iter().flatten().take(count));
    let fits = |(member, place): (&&Instr, u32)| {
        vector_predicate(m, member).and_then(|it| member.imm(it))
            == Some(1 + is_opposite(mask, place))
    };
    if members.len() < count || count == 0 {
        m.cannot_follow("starts a block that does not end with its basic block");
    } else if is_vector && !members.iter().zip(0..).all(fits) {
        m.cannot_follow("gives an instruction another predicate than that names");
    }
    // One such as `MVE_VPTv4i32r` compares first.
    if let Some(shape) = m.name.strip_prefix("MVE_VPTv") {
        let name = format!(
            "MVE_VCMP{}",
            shape.trim_start_matches(|it: char| it.is_ascii_digit())
        );
        let mut inputs = m.inputs(1..4);
        inputs.extend([m.immediate(0), m.constant(0, 32)]);
        m.set_named("vpr", m.apply(&name, &inputs, 32));
    }
    m.pass_over_defs();
    Some(())
}

fn starts_vector_block(opcode: &str) -> bool {
    opcode == "MVE_VPST" || opcode.starts_with("MVE_VPTv")
}

fn is_opposite(mask: i64, place: u32) -> i64 {
    mask >> (4 - place) & 1
}

/// The operand that is 1 for the lanes that the register after it has, and 2 for the others. The loop's counter follows the two.
fn vector_predicate(m: &Lifter, instr: &Instr) -> Option<usize> {
    let operands = &m.tables.desc(instr.opcode).operands;
    let is_lanes = |it: usize| {
        operands[it]
            .class(false)
            .is_some_and(|it| m.tables.class(it).name == "vccr")
    };
    (0..operands.len().saturating_sub(2)).rfind(|&it| instr.imm(it).is_some() && is_lanes(it + 1))
}

pub fn other_lanes(m: &Lifter, predicate: Term) -> Term {
    m.xor(predicate, m.constant(0xffff, 32))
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
    let reads_state = || {
        m.instr
            .uses()
            .any(|it| m.tables.reg_name(it.reg) == "itstate")
    };
    let has_blocks = m.name.starts_with('t') && reads_state()
        || m.scope.opcodes(m.is_earlier()).contains(&it)
        || m.is_outlined() && m.function_has(|it| it.starts_with('t'));
    has_blocks.then(|| m.position())??;
    match covering(m, |start| start.imm(1).filter(|_| start.opcode == it)) {
        Some((start, mask, place)) => Some(start.imm(0)? ^ is_opposite(mask, place)),
        None => (!matches!(m.name, "tBcc" | "t2Bcc")).then_some(ALWAYS),
    }
}

/// These inputs, without the counter that only keeps an MVE instruction in its loop. The processor inverts
/// the predicate where a block changes between its two kinds of members.
pub fn inputs(m: &Lifter, indices: impl Iterator<Item = usize>) -> List {
    let Some(code) = m
        .name
        .starts_with("MVE_")
        .then(|| vector_predicate(m, m.instr))
        .flatten()
    else {
        return m.inputs(indices);
    };
    let mask_of = |it: &Instr| {
        it.imm(0)
            .filter(|_| starts_vector_block(m.tables.opcode_name(it.opcode)))
    };
    let (block, is_predicated) = (covering(m, mask_of), m.imm(code) != Some(0));
    if is_predicated && block.is_none() && (m.instr.bundled || m.function_has(starts_vector_block))
    {
        m.cannot_follow("has a predicate, and is in no block");
    }
    let mut lanes = m.get(code + 1);
    if block.is_some_and(|(_, mask, place)| {
        place > 0 && is_opposite(mask, place) != is_opposite(mask, place - 1)
    }) {
        lanes = other_lanes(m, lanes);
        if m.instr.reg(0) != m.tables.reg("vpr") {
            m.set_named("vpr", lanes);
        }
    }
    let input = |index: usize| match index.checked_sub(code) {
        Some(0) => List::from_slice(&[m.immediate(is_predicated.into())]),
        Some(1) => List::from_slice(&[lanes]),
        Some(2) => List::new(),
        // It gives the lanes that the predicate leaves out.
        Some(3) if !is_predicated => List::new(),
        _ => m.inputs([index]),
    };
    indices.flat_map(input).collect()
}
