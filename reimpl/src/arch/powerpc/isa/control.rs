//! Branches, and the link and count registers.

use super::memory::address;
use crate::verify::semantics::{Framing, Lifter, Term};

pub fn lift(m: &Lifter, name: &str) -> Option<()> {
    let counter = if m.name.contains('8') { "ctr8" } else { "ctr" };
    let link = m.scope.machine.link;
    let count_down = || {
        let left = m.offset(m.named(counter), -1);
        m.set_named(counter, left);
        m.is(m.is_zero(left), name.starts_with("BDZ"))
    };
    let leave_if = |test| {
        m.only_if(test, true);
        m.leave();
    };
    // A relaxed branch counts in words, and passes the jump that follows it.
    let is_short = matches!(name, "BCC" | "BC" | "BCn" | "BDNZ" | "BDZ")
        && m.imm(m.explicit_count().saturating_sub(1)) == Some(2);
    if is_short {
        m.skip_one();
    }
    match name {
        _ if m.name.starts_with("TCRETURN") && !follows_its_jump(m) => {
            m.cannot_follow("does not follow a jump to its callee")
        }
        "B" => {}
        "BCC" => m.only_if(predicate(m)?, true),
        "BC" | "BCn" => m.only_if(m.get(0), name == "BC"),
        "BDNZ" | "BDZ" => m.only_if(count_down(), true),
        "BCTR" => m.jump_to(m.named(counter)),
        "BCCLR" => leave_if(predicate(m)?),
        "BCLR" | "BCLRn" => leave_if(m.is(m.get(0), name == "BCLR")),
        "BDNZLR" | "BDZLR" => leave_if(count_down()),
        "MTCTR" | "MTCTRloop" | "MTCTR8loop" => m.set_named(counter, m.get(0)),
        "MFCTR" => m.set(0, m.named(counter)),
        "MFLR" => m.set(0, m.register(link)),
        "MTLR" => {
            m.set_register(link, m.get(0));
            m.pass_over_defs();
        }
        // An indirect call, and then the reload of the TOC pointer. Until there is a frame, the
        // store that it reads may be missing, because it is left to the prologue.
        "BCTRL" if m.name.starts_with("BCTRL8_LDinto_toc") => {
            let slot = address(m, 0);
            if m.scope.framing == Framing::Same {
                m.set_named("x2", m.load(slot, 64));
            }
            m.perform(m.as_opcode(m.name, &[slot]));
        }
        _ => return None,
    }
    Some(())
}

/// The epilogue puts the jump in front of the pseudo-instruction, which then only lists the arguments.
fn follows_its_jump(m: &Lifter) -> bool {
    let is_jump = |opcode: &str| opcode.starts_with("TAILB");
    let Some((block, place)) = m
        .position()
        .filter(|_| m.scope.framing == Framing::Built || m.function_has(is_jump))
    else {
        return true;
    };
    let mut earlier = block.instrs[..place]
        .iter()
        .map(|it| (it, m.tables.opcode_name(it.opcode)));
    let last = earlier.rfind(|it| is_jump(it.1) || !m.scope.machine.has_no_bytes(it.0));
    last.is_some_and(|(jump, opcode)| match opcode.starts_with("TAILBCTR") {
        true => m.name.starts_with("TCRETURNri"),
        false => is_jump(opcode) && jump.operands.first() == m.instr.operands.first(),
    })
}

/// It has the bit's place in its field above five bits that say how to branch.
fn predicate(m: &Lifter) -> Option<Term> {
    let code = m.imm(0)?;
    // The others also count down, or test a single bit.
    let test = m.bit(m.get(1), 3 - (code as u32 >> 5 & 3));
    (code & !0b110_1011 == 4).then(|| m.is(test, code & 8 != 0))
}

/// Some LLVMs have two names for the link register that do not overlap.
pub fn clobber_link_by_other_name(m: &Lifter) {
    let link = m.scope.machine.link;
    let is_other_name = |reg| m.tables.reg_name(reg) == "lr" && !m.tables.overlaps(reg, link);
    if m.instr.defs().any(|def| is_other_name(def.reg)) && !m.name.starts_with("MTLR") {
        m.set_register(link, m.undefined(m.word()));
    }
}
