//! The formats that list how to undo a prologue, step by step, and the row that such a list comes to.

use super::{Refusal, RegisterRule, Row};
use crate::reg::PhysReg;
use crate::verify::semantics::Machine;

/// Each works on a copy of the stack pointer, which ends as the CFA.
#[derive(Clone, Copy, Debug)]
pub enum Undo {
    Add(i64),
    /// Sets the copy to a register plus an offset.
    From(PhysReg, i64),
    /// The register's value is at this distance from the copy.
    Load(PhysReg, i64),
    /// The return address is signed.
    Authenticate,
}

/// A pseudo-instruction that describes the instruction before it, or bounds an epilogue.
pub enum Code {
    Steps(Vec<Undo>),
    EpilogueStart,
    EpilogueEnd,
}

pub fn row(steps: impl IntoIterator<Item = Undo>, machine: &Machine) -> Result<Row, Refusal> {
    let mut row = Row::initial(machine);
    let (mut base, mut top) = (machine.stack_pointer, 0_i64);
    let mut loads = Vec::<(PhysReg, PhysReg, i64)>::new();
    for step in steps {
        match step {
            Undo::Add(bytes) => top = top.wrapping_add(bytes),
            Undo::From(reg, _) if loads.iter().any(|it| it.0 == reg) => {
                return Err(Refusal::Unfollowed(
                    "takes the stack pointer from a register that it has reloaded",
                ));
            }
            Undo::From(reg, offset) => (base, top) = (reg, offset),
            Undo::Load(reg, _) if reg == machine.stack_pointer => {
                return Err(Refusal::Unfollowed("loads the stack pointer"));
            }
            Undo::Load(reg, offset) => loads.push((reg, base, top.wrapping_add(offset))),
            Undo::Authenticate => row.is_signed = true,
        }
    }
    if machine.roles.call_pushes_return_address {
        top = top.wrapping_add(machine.word);
    }
    row.cfa = (base, top);
    for (reg, from, offset) in loads {
        let rule = match from == base {
            true => RegisterRule::Offset(offset.wrapping_sub(top)),
            false => RegisterRule::Beside(from, offset),
        };
        row.set(reg, Some(rule), machine);
    }
    Ok(row)
}
