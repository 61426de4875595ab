//! Counts what register allocation and the passes after it did to a function, so that a generator can tell what it reaches.

use rustc_hash::{FxHashMap, FxHashSet};

use super::budget::Budget;
use super::calls::OUTLINED_PREFIX;
use super::lower::block_operand;
use super::semantics::{Kind, Lifter, Machine, Scope, Signature, Terms};
use crate::mir::{Block, Function, Instr, MemBase, Module, ObjectKind, Operand};
use crate::target::OperandDesc;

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
    /// Atomic operations whose opcode is gone.
    pub atomics_expanded: usize,
    pub paired_accesses: usize,
    /// Accesses that also move their pointer.
    pub folded_increments: usize,
    /// Accesses, calls and returns that have a condition.
    pub predicated: usize,
    pub outlined_calls: usize,
    pub relaxed_branches: usize,
    /// Instructions that sign a return address, or mark where an indirect branch may land.
    pub protected: usize,
}

impl Activity {
    pub const NAMES: [&str; 13] = [
        "spills",
        "reloads",
        "splits",
        "rematerializations",
        "deleted-copies",
        "scavenged",
        "atomics-expanded",
        "paired-accesses",
        "folded-increments",
        "predicated",
        "outlined-calls",
        "relaxed-branches",
        "protected",
    ];

    /// Each count with its name.
    pub fn counts(self) -> impl Iterator<Item = (&'static str, usize)> {
        let counts: [usize; Self::NAMES.len()] = [
            self.spills,
            self.reloads,
            self.splits,
            self.rematerializations,
            self.deleted_copies,
            self.scavenged,
            self.atomics_expanded,
            self.paired_accesses,
            self.folded_increments,
            self.predicated,
            self.outlined_calls,
            self.relaxed_branches,
            self.protected,
        ];
        Self::NAMES.into_iter().zip(counts)
    }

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
        let added = |is_one: fn(&Machine, &Instr) -> bool| {
            growth(functions, |it| {
                it.instrs().filter(|instr| is_one(machine, instr)).count()
            })
        };
        let mut activity = Self {
            deleted_copies: before.saturating_sub(after),
            rematerializations: repeated(machine, functions),
            atomics_expanded: expanded_atomics(machine, functions),
            paired_accesses: added(is_paired),
            folded_increments: added(moves_pointer),
            predicated: added(is_predicated),
            outlined_calls: added(calls_outlined),
            relaxed_branches: added(is_long_branch) + growth(functions, |it| hops(machine, it)),
            protected: added(|machine, instr| machine.isa.protects(machine.opcode(instr), instr)),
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

/// How many more the later version has. Most have none, which saves counting in the earlier one.
fn growth([before, after]: [&Function; 2], count: impl Fn(&Function) -> usize) -> usize {
    match count(after) {
        0 => 0,
        later => later.saturating_sub(count(before)),
    }
}

fn expanded_atomics(machine: &Machine, [before, after]: [&Function; 2]) -> usize {
    // An atomic operation loads and stores through one memory operand, which some pseudo-instructions lack.
    let is_atomic = |instr: &&Instr| {
        let desc = machine.tables.desc(instr.opcode);
        match &*instr.mem_operands {
            [] => desc.is_pseudo() && desc.may_load() && desc.may_store() && !desc.is_call(),
            accesses => accesses.iter().any(|it| it.load && it.store),
        }
    };
    let atomics: Vec<_> = before.instrs().filter(is_atomic).collect();
    if atomics.is_empty() {
        return 0;
    }
    let left: FxHashSet<_> = after.instrs().map(|instr| instr.opcode).collect();
    atomics
        .iter()
        .filter(|it| !left.contains(&it.opcode))
        .count()
}

/// Prologues and epilogues come with pairs and increments that no later pass has made.
fn is_access_of_body(instr: &Instr) -> bool {
    !instr.mem_operands.is_empty() && !instr.frame_setup && !instr.frame_destroy
}

fn is_paired(_machine: &Machine, instr: &Instr) -> bool {
    let accesses = &instr.mem_operands;
    // Merged tails have several memory operands too, but no register for each.
    accesses.len() > 1
        && is_access_of_body(instr)
        && accesses.iter().all(|it| it.load == accesses[0].load)
        && instr
            .regs()
            .filter(|it| !it.flags.implicit && it.tied_def.is_none())
            .count()
            > accesses.len()
}

/// Beyond what it loads, it has a result that is tied to an input.
fn moves_pointer(machine: &Machine, instr: &Instr) -> bool {
    let desc = machine.tables.desc(instr.opcode);
    is_access_of_body(instr)
        && desc.def_count > usize::from(desc.may_load())
        && desc.operands.iter().any(|it| it.tied_to.is_some())
}

fn is_predicated(machine: &Machine, instr: &Instr) -> bool {
    let desc = machine.tables.desc(instr.opcode);
    // Selection makes conditional moves and arithmetic without any late pass.
    let has_effect = desc.is_return() || desc.is_call() || !instr.mem_operands.is_empty();
    desc.is_return() && !desc.is_barrier()
        || has_effect && machine.isa.predicate(instr, machine.tables).is_some()
}

fn calls_outlined(machine: &Machine, instr: &Instr) -> bool {
    machine.is_call(instr)
        && instr
            .symbol()
            .is_some_and(|it| it.name.starts_with(OUTLINED_PREFIX))
}

fn is_long_branch(machine: &Machine, instr: &Instr) -> bool {
    machine.isa.long_branches().contains(&machine.opcode(instr)) && block_operand(instr).is_some()
}

/// Conditional branches that only skip a jump: to the next block, or by a number of instructions.
fn hops(machine: &Machine, function: &Function) -> usize {
    let ends_in_hop = |blocks: &&[Block]| {
        let [.., test, jump] = &blocks[0].instrs[..] else {
            return false;
        };
        let [first, second] = [test, jump].map(|it| machine.tables.desc(it.opcode));
        first.is_branch()
            && !first.is_return()
            && second.is_barrier()
            && block_operand(jump).is_some()
            && block_operand(test).is_none_or(|it| it == blocks[1].number)
    };
    function.blocks.windows(2).filter(ends_in_hop).count()
}

/// Whether all that it does is to give its def the value of a register that it reads.
fn is_copy(instr: &Instr, scope: &Scope) -> bool {
    let (machine, desc) = (scope.machine, scope.machine.tables.desc(instr.opcode));
    if machine.kind(instr) == Kind::Copy {
        return true;
    }
    // Lifting every instruction would take a tenth of the proof's time.
    let mut defs = instr
        .operands
        .iter()
        .filter(|it| it.reg_flags().is_some_and(|it| it.def));
    let is_amount = |(operand, declared): (&Operand, &OperandDesc)| {
        operand.as_imm().is_some_and(|it| it != 0) && !declared.is_predicate
    };
    let has_amount = instr.operands.iter().zip(&desc.operands).any(is_amount);
    if desc.def_count != 1
        || desc.may_load()
        || desc.may_store()
        || has_amount
        || defs.nth(1).is_some() && !desc.implicit_defs.is_empty()
    {
        return false;
    }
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
    step.writes.len() == 1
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
