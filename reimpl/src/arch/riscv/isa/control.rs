//! RISC-V's branches, jumps and calls.

use crate::verify::semantics::{Lifter, Note, Term};

pub fn lift(m: &Lifter) -> Option<()> {
    if let Some(test) = test(m, m.name, 0) {
        m.only_if(test, true);
        return Some(());
    }
    match m.name {
        "PseudoBR" => {}
        "PseudoJump" => m.set(0, m.undefined(m.word())),
        "PseudoBRIND" | "PseudoBRINDNonX7" | "PseudoBRINDX7" => {
            m.signed_field(1, 12, 1);
            m.jump_to(m.sum_of(0..2))
        }
        // An outlined function returns so.
        "JALR" if m.bank(0) == "x0" && !m.is_virtual(0) => {
            m.note(Note::ReturnsTo(m.sum_of(1..3)));
            m.perform(m.operation())
        }
        "PseudoTAIL" => {
            m.perform(m.operation());
            lose_tail_scratch(m)
        }
        _ => return None,
    }
    Some(())
}

/// Whether a branch is taken that compares the two operands from `first`.
pub fn test(m: &Lifter, branch: &str, first: usize) -> Option<Term> {
    let [a, b] = [first, first + 1].map(|index| move || m.low(index, m.word()));
    Some(match branch {
        "BEQ" | "BEQI" | "QC_BEQI" | "CV_BEQIMM" => m.equal(a(), b()),
        "BNE" | "BNEI" | "QC_BNEI" | "CV_BNEIMM" => m.not(m.equal(a(), b())),
        "BLT" | "BGE" => m.is(m.less(a(), b()), branch == "BLT"),
        "BLTU" | "BGEU" => m.is(m.below(a(), b()), branch == "BLTU"),
        _ => return None,
    })
}

/// The assembly manual, "Pseudoinstructions": `tail` builds the address in t1, or with landing pads
/// in t2.
pub fn lose_tail_scratch(m: &Lifter) {
    let has = |feature| m.scope.signature.has_feature(feature);
    let has_landing_pads = has("experimental-zicfilp") || has("zicfilp");
    m.set_named(
        if has_landing_pads { "x7" } else { "x6" },
        m.undefined(m.word()),
    );
}
