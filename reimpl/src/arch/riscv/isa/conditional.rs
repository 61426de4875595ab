//! The pseudo-instructions for processors that fuse a short forward branch with the instruction after it.

use super::{control, integer};
use crate::arch::riscv::quirks::Quirks;
use crate::verify::semantics::Lifter;

pub const PREFIX: &str = "PseudoCC";
/// By LLVM's number for its condition.
const BRANCHES: [&str; 6] = ["BEQ", "BNE", "BLT", "BGE", "BLTU", "BGEU"];

pub fn lift(m: &Lifter) -> Option<()> {
    let operation = m.name.strip_prefix(PREFIX)?;
    let (runs, old) = match Quirks::of(m.target).conditionals_end_in_branch {
        true => {
            let place = m.explicit_count().checked_sub(3)?;
            let branch = m.tables.numbered_opcode(m.imm(place)?)?;
            (
                m.not(control::test(m, m.tables.opcode_name(branch), place + 1)?),
                1,
            )
        }
        false => (control::test(m, BRANCHES.get(m.imm(3)? as usize)?, 1)?, 4),
    };
    let new = match operation {
        "MOVGPR" | "MOVGPRNoX0" => m.get(old + 1),
        _ => integer::of_two(m, operation, old + 1)?,
    };
    m.set(0, m.choose(runs, m.sign_extend(new, m.word()), m.get(old)));
    Some(())
}
