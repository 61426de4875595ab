//! Works out a function's callee-saved list: the registers that it must hand back unchanged.

use super::convention::SaveList;
use super::{Context, Origin};
use crate::mir::{Function, Ir};
use crate::reg::{PhysReg, RegSet};
use crate::target::Target;

pub struct CalleeSaved {
    pub all: Vec<PhysReg>,
    /// Those that the prologue does not save, and that must therefore never be written.
    pub pristine: Vec<PhysReg>,
}

impl CalleeSaved {
    pub fn of(ir: &Ir, function: &Function, target: &Target) -> Self {
        let all = function
            .callee_saved
            .clone()
            .unwrap_or_else(|| convention_list(ir, function, target));
        let with_parts = |reg| target.tables.sub_regs(reg).iter().copied().chain([reg]);
        let saved: RegSet = function
            .frame
            .saved_registers()
            .flat_map(with_parts)
            .collect();
        // Until the MIR says what the prologue saves, nothing is pristine.
        let knows_saves =
            !saved.is_empty() || function.properties.flag("frameInfo.isCalleeSavedInfoValid");
        let pristine = all
            .iter()
            .copied()
            .filter(|&reg| knows_saves && !saved.contains(reg))
            .collect();
        Self { all, pristine }
    }
}

/// What the function's convention, attributes and subtarget tell it to keep, whatever its
/// `calleeSavedRegisters` says. The registers that carry its arguments and results are still in.
pub fn convention_list(ir: &Ir, function: &Function, target: &Target) -> Vec<PhysReg> {
    SaveList::of(&Context::new(ir, function, target, Origin::Pipeline)).regs
}
