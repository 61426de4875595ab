//! Frame pointers, base pointers and reserved registers.

pub mod x86;

use crate::mir::{Function, Ir};
use crate::reg::RegSet;
use crate::target::{Arch, Target};

/// The registers that nothing may be allocated to, as llc works them out when it reads MIR.
pub fn reserved(ir: &Ir, function: &Function, target: &Target) -> RegSet {
    match target.triple.arch {
        Arch::X86 => x86::reserved(ir, function, target),
        _ => target
            .tables
            .regs()
            .filter(|&reg| !target.tables.in_allocatable_class(reg))
            .collect(),
    }
}
