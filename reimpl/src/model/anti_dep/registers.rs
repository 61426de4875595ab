//! The registers that the breaker may choose from in one function, and in which order.

use crate::mir::{Function, Ir};
use crate::model::hooks::callee_saved::CalleeSaved;
use crate::model::hooks::frame_registers;
use crate::reg::{PhysReg, RegSet};
use crate::target::{ClassId, Opcode, OperandClasses, Subtarget, Target};

pub(super) struct Registers<'a> {
    target: &'a Target,
    classes: OperandClasses<'a>,
    reserved: RegSet,
    callee_saved: CalleeSaved,
    /// Using one of these costs a save, so they are tried last.
    costly: RegSet,
}

impl<'a> Registers<'a> {
    pub fn new(ir: &Ir, function: &Function, target: &'a Target, subtarget: &Subtarget) -> Self {
        let callee_saved = CalleeSaved::of(ir, function, target);
        let with_aliases =
            |reg: &PhysReg| target.tables.aliases(*reg).iter().copied().chain([*reg]);
        Self {
            target,
            classes: OperandClasses::new(target, subtarget),
            reserved: frame_registers::reserved(ir, function, target),
            costly: callee_saved.all.iter().flat_map(with_aliases).collect(),
            callee_saved,
        }
    }

    pub fn operand_class(&self, opcode: Opcode, index: usize) -> Option<ClassId> {
        self.classes.of(opcode, index)
    }

    pub fn is_allocatable(&self, reg: PhysReg) -> bool {
        self.target.tables.in_allocatable_class(reg) && !self.reserved.contains(reg)
    }

    pub fn allocation_order(&self, class: ClassId) -> impl Iterator<Item = PhysReg> {
        let raw = self
            .target
            .tables
            .class(class)
            .raw_order(self.target.triple.is_64_bit());
        let usable = |costly| {
            let fits = move |reg: &PhysReg| {
                !self.reserved.contains(*reg) && self.costly.contains(*reg) == costly
            };
            raw.iter().copied().filter(fits)
        };
        usable(false).chain(usable(true))
    }

    pub fn live_out(
        &self,
        function: &Function,
        block: usize,
        returns: bool,
    ) -> impl Iterator<Item = PhysReg> {
        let successors = function.blocks[block].successors.iter();
        let live_ins = successors.flat_map(|next| &function.blocks[next.index].live_ins);
        let CalleeSaved { all, pristine, .. } = &self.callee_saved;
        let kept = if returns { all } else { pristine };
        live_ins.map(|live| live.reg).chain(kept.iter().copied())
    }
}
