//! The meanings of single instructions, for the test that holds them against a processor.

use super::budget::Budget;
pub use super::semantics::{
    Access, Cell, Extent, HERE, Lane, Mark, Name, Note, Number, Op, Step, Term, Terms, Valuation,
    scrambled,
};
use super::semantics::{Kind, Lifter, Machine, Scope, Signature};
use crate::mir::{Instr, Module};
use crate::reg::PhysReg;
use crate::target::{Opcode, Target};

pub struct Meanings<'a> {
    scope: Scope<'a>,
    last_generic: Opcode,
}

impl<'a> Meanings<'a> {
    /// Instructions are read as if they stood in the first function of `module`.
    pub fn within<T>(module: &Module, target: &Target, work: impl FnOnce(&Meanings) -> T) -> T {
        let function = &module.functions[0];
        let ir = module.ir_function(function);
        let subtarget = ir.subtarget(target);
        let signature = Signature::new(ir, &subtarget, target, module);
        let (machine, terms) = (Machine::new(target), Terms::new(Budget::of(function)));
        let is_global_isel = |&opcode: &Opcode| target.tables.opcode_name(opcode).starts_with("G_");
        let opcodes = target.tables.opcodes().skip_while(|it| !is_global_isel(it));
        work(&Meanings {
            last_generic: opcodes
                .take_while(is_global_isel)
                .last()
                .unwrap_or(Opcode(0)),
            scope: Scope::new(&machine, &terms, (module, function), signature),
        })
    }

    pub fn step(&self, instr: &Instr) -> Step {
        Lifter::new(&self.scope, instr, &[]).lift()
    }

    pub fn terms(&self) -> &'a Terms {
        self.scope.terms
    }

    /// Where the bits of a register are.
    pub fn lanes(&self, reg: PhysReg) -> &[Lane] {
        self.scope.machine.lanes.of(reg)
    }

    /// Whether it reads as 0, whatever is written to it.
    pub fn is_zero(&self, reg: PhysReg) -> bool {
        self.scope.machine.is_zero(reg)
    }

    /// Whether every target has it. LLVM numbers those first, and ends them with GlobalISel's.
    pub fn is_generic(&self, opcode: Opcode) -> bool {
        opcode <= self.last_generic
    }

    /// Whether the assembler makes no code of it.
    pub fn has_no_bytes(&self, instr: &Instr) -> bool {
        let machine = self.scope.machine;
        machine.has_no_bytes(instr) || machine.kind(instr) == Kind::CallFrame
    }
}
