//! Counts what register allocation did to a function, so that a generator can tell what it reaches.

use rustc_hash::{FxHashMap, FxHashSet};

use super::budget::Budget;
use super::semantics::{Kind, Lifter, Machine, Scope, Signature, Terms};
use crate::mir::{Function, Instr, MemBase, Module, ObjectKind, Operand};

/// Each is read off the two versions, so it is a lower bound of what the passes did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Activity {
    pub spills: usize,
    pub reloads: usize,
    /// Slots whose value passes through more than one register.
    pub splits: usize,
    /// Further copies of instructions that read no register.
    pub rematerializations: usize,
    pub deleted_copies: usize,
    /// Spills and reloads that reach their slot through neither the stack nor the frame pointer.
    pub scavenged: usize,
}

impl Activity {
    pub(super) fn of(machine: &Machine, module: &Module, functions: [&Function; 2]) -> Self {
        let ir = module.ir_function(functions[0]);
        let subtarget = ir.subtarget(machine.target);
        let signature = Signature::new(ir, &subtarget, machine.target, module);
        let [before, after] = functions.map(|function| {
            let terms = Terms::new(Budget::of(function));
            let scope = Scope::new(machine, &terms, (module, function), signature);
            function
                .instrs()
                .filter(|instr| is_copy(instr, &scope))
                .count()
        });
        let mut activity = Self {
            deleted_copies: before.saturating_sub(after),
            rematerializations: repeated(machine, functions),
            ..Self::default()
        };
        activity.count_slots(machine, functions[1]);
        activity
    }

    fn count_slots(&mut self, machine: &Machine, function: &Function) {
        let mut registers: FxHashMap<_, FxHashSet<_>> = FxHashMap::default();
        for instr in function.instrs() {
            for access in &instr.mem_operands {
                let MemBase::Frame(id) = access.base else {
                    continue;
                };
                let slot = function
                    .frame
                    .object(id)
                    .filter(|slot| slot.callee_saved.is_none());
                if slot.is_none_or(|slot| slot.kind != ObjectKind::SpillSlot) {
                    continue;
                }
                self.spills += usize::from(access.store);
                self.reloads += usize::from(access.load);
                let is_base =
                    |reg| reg == machine.stack_pointer || machine.frame_pointers.contains(&reg);
                let names_slot = instr
                    .operands
                    .iter()
                    .any(|operand| matches!(operand, Operand::Frame(..)));
                self.scavenged +=
                    usize::from(!names_slot && !instr.uses().any(|operand| is_base(operand.reg)));
                let moved = instr
                    .regs()
                    .map(|operand| operand.reg)
                    .find(|&reg| !is_base(reg));
                registers.entry(id).or_default().extend(moved);
            }
        }
        self.splits = registers
            .values()
            .filter(|registers| registers.len() > 1)
            .count();
    }
}

/// Whether all that it does is to give its def the value of a register that it reads.
fn is_copy(instr: &Instr, scope: &Scope) -> bool {
    let lifter = || Lifter::new(scope, instr, &[]);
    let (step, operands) = (lifter().lift(), lifter());
    let is_source = |index: usize| {
        let is_read = instr.operands[index].reg_flags().is_some_and(|it| !it.def);
        let source = is_read.then(|| operands.get(index));
        let source = source.filter(|&it| {
            operands.as_constant(it).is_none() && operands.bits(it) == operands.width(0)
        });
        let mut parts = step.writes.iter().flat_map(|write| operands.parts(write.1));
        parts.any(|part| Some(part.1) == source)
    };
    scope.machine.kind(instr) == Kind::Copy
        || step.writes.len() == 1
            && step.uses().next().is_none()
            && !scope.machine.is_annotation(instr)
            && (1..operands.explicit_count()).any(is_source)
}

fn repeated(machine: &Machine, functions: [&Function; 2]) -> usize {
    let [before, after] = functions.map(|function| {
        let reads = |operand: &Operand| match operand {
            Operand::Reg(reg) => {
                !reg.flags.def && !reg.flags.implicit && reg.reg.0 != 0 && !machine.is_zero(reg.reg)
            }
            other => other.reg_flags().is_some_and(|flags| !flags.def),
        };
        let mut counts: FxHashMap<_, usize> = FxHashMap::default();
        let defines = |instr: &&Instr| {
            machine.tables.desc(instr.opcode).def_count == 1 && !machine.is_annotation(instr)
        };
        for instr in function
            .instrs()
            .filter(defines)
            .filter(|instr| !instr.operands.iter().any(reads))
        {
            *counts.entry(instr.opcode).or_default() += 1;
        }
        counts
    });
    before
        .iter()
        .map(|(opcode, count)| {
            after
                .get(opcode)
                .map_or(0, |more| more.saturating_sub(*count))
        })
        .sum()
}
