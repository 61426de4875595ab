//! The registers that a function must hand back unchanged.

use crate::mir::{Function, Ir};
use crate::reg::{PhysReg, RegSet};
use crate::target::Target;

pub struct CalleeSaved {
    pub all: Vec<PhysReg>,
    /// Those that the prologue does not save, and that must therefore never be written.
    pub pristine: Vec<PhysReg>,
    /// Whether the MIR says what the prologue saves. Until it does, nothing is pristine.
    pub knows_saves: bool,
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
        let knows_saves =
            !saved.is_empty() || function.properties.flag("frameInfo.isCalleeSavedInfoValid");
        let pristine = all
            .iter()
            .copied()
            .filter(|&reg| knows_saves && !saved.contains(reg))
            .collect();
        Self {
            all,
            pristine,
            knows_saves,
        }
    }
}

/// Knows only x86's C conventions.
fn convention_list(_ir: &Ir, _function: &Function, target: &Target) -> Vec<PhysReg> {
    let (tables, triple) = (&target.tables, &target.triple);
    let name = match (triple.is_64_bit(), triple.is_windows()) {
        (true, true) => "csr_win64",
        (true, false) => "csr_64",
        (false, _) => "csr_32",
    };
    let Some(mask) = tables.mask(name).map(|id| tables.named_mask(id).1) else {
        return Vec::new();
    };
    let is_whole = |reg: &PhysReg| {
        !tables
            .super_regs(*reg)
            .iter()
            .any(|&whole| mask.preserves(whole))
    };
    mask.preserved().iter().filter(is_whole).collect()
}
