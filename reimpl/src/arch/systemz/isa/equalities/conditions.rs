//! SystemZ's condition code. To fold a reload, LLVM swaps a comparison's operands and mirrors the
//! masks of its users, so the code is kept as a bit for each outcome.

use super::address;
use crate::verify::semantics::{Lifter, List, Term, is_one_of};

pub fn describe(m: &Lifter, name: &str) -> Option<()> {
    let against_constant = |kind, value: Term, index| {
        set_outcomes(m, kind, value, m.constant(m.imm(index)?, m.bits(value)));
        Some(())
    };
    let loaded = |bits| Some(m.load(address(m)?, bits));
    match name {
        "BRC" => {
            let (test, truth) = condition(m, 0)?;
            m.only_if(test, truth);
        }
        // No instruction moves between a low and a high half on a condition.
        "LOCR" => {
            m.set(0, m.choose_if(condition(m, 3)?, m.get(2), m.get(1)));
        }
        "LOC" => m.set(
            0,
            m.choose_if(condition(m, 4)?, loaded(m.width(0))?, m.get(1)),
        ),
        "STOC" => {
            let (test, truth) = condition(m, 3)?;
            let mut operation = m.as_opcode(m.name, &[]);
            operation.inputs =
                List::from_slice(&[m.get(0), address(m)?, test, m.immediate(truth.into())]);
            m.perform(operation);
        }
        "CHI" => against_constant("signed", m.get(0), 1)?,
        "CLFI" => against_constant("unsigned", m.get(0), 1)?,
        "CHSI" => against_constant("signed", loaded(32)?, 2)?,
        "CGHSI" => against_constant("signed", loaded(64)?, 2)?,
        "CLFHSI" => against_constant("unsigned", loaded(32)?, 2)?,
        "CLGHSI" => against_constant("unsigned", loaded(64)?, 2)?,
        _ => return None,
    }
    Some(())
}

/// A comparison of two registers, or the register form of one with memory.
pub fn compare(m: &Lifter, name: &str, inputs: &[Term]) -> Option<()> {
    let kind = match name {
        "CR" | "CGR" => "signed",
        "CLR" | "CLGR" => "unsigned",
        _ if is_one_of("CEBR CDBR KEBR KDBR", name) => name,
        _ => return None,
    };
    set_outcomes(m, kind, *inputs.first()?, *inputs.get(1)?);
    Some(())
}

/// Equal, less, greater and unordered, in the order of a mask's bits from the top.
fn set_outcomes(m: &Lifter, kind: &str, one: Term, other: Term) {
    let outcome = |name: &str, inputs: [Term; 2], commuting| {
        let name = format!("{kind} {} {name}", m.bits(one));
        m.result(&m.pure(&name, &inputs).commuting(commuting), 0, 1)
    };
    let outcomes = [
        outcome("unordered", [one, other], 0b11),
        outcome("less", [other, one], 0),
        outcome("less", [one, other], 0),
        outcome("equal", [one, other], 0b11),
    ];
    m.set_named("cc", m.concat(&outcomes));
}

/// Of the possible codes in this operand and the accepted ones in the next. The test never accepts
/// code 0, so a mask and its opposite share one.
fn condition(m: &Lifter, index: usize) -> Option<(Term, bool)> {
    let (possible, accepted) = (m.imm(index)?, m.imm(index + 1)?);
    let highest = 1 << (63 - (possible & 15).max(1).leading_zeros());
    let truth = accepted & highest == 0;
    let tested = possible & if truth { accepted } else { !accepted };
    let outcomes = (0..4)
        .filter(|bit| tested >> bit & 1 == 1)
        .map(|bit| m.slice(m.named("cc"), bit, 1));
    let any = m
        .pure("any outcome", &outcomes.collect::<List>())
        .commuting(0b111);
    Some((m.result(&any, 0, 1), truth))
}
