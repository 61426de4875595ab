//! Finds the registers that a function writes, as LLVM's `MachineRegisterInfo` knows them.

use crate::mir::{Block, Instr, Operand};
use crate::model::View;
use crate::reg::{PhysReg, RegMask, RegSet};

pub(crate) struct Writes<'a> {
    /// The registers that some operand defines, without their aliases.
    pub defined: RegSet,
    /// What every mask of the function preserves. `None` when it has no mask.
    common_mask: Option<RegSet>,
    view: View<'a>,
}

/// The place at which a register is written.
#[derive(Clone, Copy, Debug)]
pub enum Write<'a> {
    /// The operand may name an alias of the register that was asked about.
    Def(&'a Instr, PhysReg),
    Mask(&'a Instr),
    /// The unwinder keeps less than a callee does.
    LandingPad(&'a Block),
}

impl<'a> Writes<'a> {
    /// `counts` says whether the defs of an instruction count. Its masks always do.
    pub fn of(view: View<'a>, counts: impl Fn(&Block, &Instr) -> bool) -> Self {
        let mut writes = Self {
            defined: RegSet::new(),
            common_mask: None,
            view,
        };
        for block in &view.function.blocks {
            if let Some(mask) = unwinder_mask(view, block) {
                writes.add_mask(mask);
            }
            for instr in &block.instrs {
                for operand in &instr.operands {
                    match operand {
                        Operand::Reg(def) if def.flags.def && counts(block, instr) => {
                            writes.defined.insert(def.reg);
                        }
                        Operand::Mask(mask) => writes.add_mask(mask.mask(&view.target.tables)),
                        _ => {}
                    }
                }
            }
        }
        writes.defined.remove(PhysReg::NONE);
        writes
    }

    fn add_mask(&mut self, mask: &RegMask) {
        match &mut self.common_mask {
            Some(common) => common.intersect_with(mask.preserved()),
            None => self.common_mask = Some(mask.preserved().clone()),
        }
    }

    pub fn is_masked(&self, reg: PhysReg) -> bool {
        (self.common_mask.as_ref()).is_some_and(|common| !common.contains(reg))
    }

    /// Whether a mask clobbers the register, or an operand defines it or one of its aliases.
    pub fn modifies(&self, reg: PhysReg) -> bool {
        let aliases = self.view.target.tables.aliases(reg);
        self.is_masked(reg)
            || aliases
                .iter()
                .chain([&reg])
                .any(|&alias| self.defined.contains(alias))
    }

    /// Whether the function reads or modifies any part of the register.
    pub fn touches(&self, reg: PhysReg) -> bool {
        let tables = &self.view.target.tables;
        let is_debug = |instr: &&Instr| tables.opcode_name(instr.opcode).starts_with("DBG_");
        let instrs = self.view.function.instrs().filter(|instr| !is_debug(instr));
        self.is_masked(reg)
            || instrs
                .flat_map(Instr::regs)
                .any(|operand| tables.overlaps(operand.reg, reg))
    }

    /// The place that makes [`Self::modifies`] true.
    pub fn find(&self, reg: PhysReg) -> Option<Write<'a>> {
        let tables = &self.view.target.tables;
        (self.find_def(|def| tables.overlaps(def, reg))).or_else(|| self.find_mask(reg))
    }

    /// The first instruction that defines a register for which `wanted` holds.
    pub fn find_def(&self, wanted: impl Fn(PhysReg) -> bool) -> Option<Write<'a>> {
        self.view.function.instrs().find_map(|instr| {
            let mut defs = instr.defs().map(|def| def.reg);
            let reg = defs.find(|&reg| self.defined.contains(reg) && wanted(reg))?;
            Some(Write::Def(instr, reg))
        })
    }

    /// The first mask that clobbers `reg`.
    pub fn find_mask(&self, reg: PhysReg) -> Option<Write<'a>> {
        let (function, tables) = (self.view.function, &self.view.target.tables);
        let clobbers = |instr: &&Instr| instr.masks().any(|mask| mask.mask(tables).clobbers(reg));
        let unwinds =
            |block: &&Block| unwinder_mask(self.view, block).is_some_and(|mask| mask.clobbers(reg));
        (function.instrs().find(clobbers).map(Write::Mask))
            .or_else(|| function.blocks.iter().find(unwinds).map(Write::LandingPad))
    }
}

/// What a landing pad gets back, where that is less than a callee keeps.
fn unwinder_mask<'a>(view: View<'a>, block: &Block) -> Option<&'a RegMask> {
    if !block.is_landing_pad() {
        return None;
    }
    let (name, tables) = (
        view.hooks().unwinder_mask(view, block)?,
        &view.target.tables,
    );
    Some(tables.named_mask(tables.mask(name)?).1)
}
