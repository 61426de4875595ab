//! The thunks with which ARM and AArch64 keep the processor from speculating past an indirect call.

use crate::mir::Operand;
use crate::verify::semantics::{Lifter, Term};

pub const PREFIX: &str = "__llvm_slsblr_thunk_";

/// Where such a thunk goes, if the instruction calls one. Its name ends in `mode` and the register.
pub fn thunked_callee(m: &Lifter, mode: &str) -> Option<Term> {
    let name = m.instr.operands.iter().find_map(|operand| match operand {
        Operand::Symbol(symbol) => Some(&*symbol.name),
        Operand::Other(text) => text.strip_prefix("<mcsymbol ")?.strip_suffix('>'),
        _ => None,
    })?;
    let register = match name.strip_prefix(PREFIX)?.strip_prefix(mode)? {
        "x29" => "fp",
        other => other,
    };
    let (register, machine) = (m.tables.reg(register)?, m.scope.machine);
    // The call itself, or a thunk of the linker's, overwrites these on the way.
    let is_lost = register == machine.link || machine.touches(register, &machine.thunk_scratch);
    Some(if is_lost {
        m.undefined(m.word())
    } else {
        m.register(register)
    })
}
