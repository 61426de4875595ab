//! The condition register: eight fields, each of the bits "less", "greater", "equal" and a fourth, from the top.

use super::integer::{signed_half, unsigned_half};
use crate::verify::semantics::{Lifter, Term};

const FIELDS: [&str; 8] = ["cr7", "cr6", "cr5", "cr4", "cr3", "cr2", "cr1", "cr0"];

/// The fourth bit copies a sticky overflow flag that LLVM does not follow.
pub fn compared(m: &Lifter, signed: bool, one: Term, other: Term) -> Term {
    let [greater, less] = [[other, one], [one, other]].map(|[a, b]| m.less_as(signed, a, b));
    m.concat(&[m.undefined(1), m.equal(one, other), greater, less])
}

/// An acquire load is ordered by a branch on a comparison of its result with itself. The outcome is
/// always the same, so the fourth bit stands for what the comparison waits for.
fn compared_with_itself(m: &Lifter, value: Term) -> Term {
    let waits = m.apply("a dependence on", &[value], 1);
    m.insert(m.constant(0b0010, 4), 0, waits)
}

/// A branch to the next instruction, which only holds back what follows the next `isync`.
fn depend_on(m: &Lifter, field: Term) {
    m.store_apart(m.apply("a branch on", &[m.bit(field, 0)], 64));
}

pub fn lift(m: &Lifter, name: &str) -> Option<()> {
    let bit = |index| m.get(index);
    let differ = || {
        if m.same(1, 2) {
            m.truth(false)
        } else {
            m.xor(bit(1), bit(2))
        }
    };
    let value = match name {
        "CMPW" | "CMPD" if m.same(1, 2) => compared_with_itself(m, m.get(1)),
        "CTRL" => {
            depend_on(m, m.get(1));
            return Some(());
        }
        "CFENCE" => {
            depend_on(m, compared_with_itself(m, m.get(0)));
            m.perform_in_order(&m.as_opcode("ISYNC", &[]));
            return Some(());
        }
        "CMPW" | "CMPD" | "CMPLW" | "CMPLD" => compared(m, !name.contains('L'), m.get(1), m.get(2)),
        "CMPWI" | "CMPDI" => compared(m, true, m.get(1), signed_half(m, 2, m.width(1))),
        "CMPLWI" | "CMPLDI" => compared(m, false, m.get(1), unsigned_half(m, 2, m.width(1))),
        "CRSET" | "CRUNSET" => m.truth(name == "CRSET"),
        "CR6SET" | "CR6UNSET" => {
            m.set_named("cr1eq", m.truth(name == "CR6SET"));
            return Some(());
        }
        "CRNOT" => m.not(bit(1)),
        "CRAND" => m.and(bit(1), bit(2)),
        "CROR" => m.or(bit(1), bit(2)),
        "CRXOR" => differ(),
        "CRNAND" => m.not(m.and(bit(1), bit(2))),
        "CRNOR" => m.not(m.or(bit(1), bit(2))),
        "CREQV" => m.not(differ()),
        "CRANDC" => m.and(bit(1), m.not(bit(2))),
        "CRORC" => m.or(bit(1), m.not(bit(2))),
        "MCRF" => m.get(1),
        "SETBC" | "SETBCR" => m.zero_extend(m.is(bit(1), name == "SETBC"), 64),
        "SETNBC" | "SETNBCR" => m.repeat(m.is(bit(1), name == "SETNBC"), 64),
        "SETB" => {
            let [greater, less] = [2, 3].map(|place| m.bit(m.get(1), place));
            m.concat(&[m.or(less, greater), m.repeat(less, 63)])
        }
        "MFCR" => m.zero_extend(m.concat(&FIELDS.map(|field| m.named(field))), 64),
        "MFOCRF" => m.insert(m.undefined(32), field_place(m, 1)?, m.get(1)),
        "MTOCRF" => m.slice(m.get(1), field_place(m, 0)?, 4),
        "MTCRF" => {
            let chosen = m.unsigned_field(0, 8, 1)?;
            for (field, place) in FIELDS.iter().zip(0..).filter(|it| chosen >> it.1 & 1 == 1) {
                m.set_named(field, m.slice(m.get(1), 4 * place, 4));
            }
            return Some(());
        }
        _ => return None,
    };
    m.set(0, value);
    Some(())
}

/// The lowest bit that a physical field has in the word of all eight.
fn field_place(m: &Lifter, index: usize) -> Option<u32> {
    let name = m.tables.reg_name(m.instr.reg(index)?);
    Some(4 * FIELDS.iter().position(|field| *field == name)? as u32)
}
