//! Operations that are known by name only: equal inputs give equal results, and that is all.

use super::Meaning;
use crate::mir::Operand;
use crate::reg::PhysReg;
use crate::target::OpcodeDesc;
use crate::verify::equivalence::step::Barrier;
use crate::verify::equivalence::term::{Hint, Kind, List, Name, Term};
use crate::verify::equivalence::version::Framing;

/// The operation that picks its second or third input by its first.
pub const CHOOSE: &str = "choose";
/// The test whether its first input is no less than its second, without signs.
pub const AT_LEAST: &str = "at least";
/// Results in registers that the opcode implies are numbered from here, by register.
const IMPLIED: u32 = 1 << 8;

#[derive(Clone)]
pub struct Operation<'m> {
    name: Name,
    /// The explicit inputs in their order, then the implicit ones.
    pub inputs: List,
    /// The positions of the inputs that may be swapped.
    commuting: u8,
    /// Says whether it touches memory, branches or has a side effect. Without one it does none of it.
    desc: Option<&'m OpcodeDesc>,
}

impl Operation<'_> {
    pub fn commuting(self, commuting: u8) -> Self {
        Self { commuting, ..self }
    }
}

impl<'m> Meaning<'m> {
    /// An operand as an operation's input.
    pub fn input(&self, index: usize) -> Term {
        match self.imm(index) {
            Some(value) => self.immediate(value),
            None => self.get(index),
        }
    }

    /// Those of the explicit operands in this range that are inputs.
    pub fn inputs(&self, indices: impl IntoIterator<Item = usize>) -> List {
        let is_input = |&index: &usize| match self.instr.operands.get(index) {
            Some(Operand::Mask(_) | Operand::LiveOut(_) | Operand::Block(_)) | None => false,
            // A branch's target is a leg, and the numbers of metadata mean nothing.
            Some(Operand::Other(text)) => !text.starts_with('!'),
            Some(_) => !self.flags(index).def,
        };
        let inputs = indices.into_iter().filter(is_input);
        inputs.map(|index| self.input(index)).collect()
    }

    /// The values in the registers that the instruction reads implicitly, by register number.
    pub fn implicit_inputs(&self) -> List {
        if self.passes_by_convention() {
            return List::new();
        }
        let mut uses: Vec<usize> = (self.register_operands(false))
            .filter(|&index| self.flags(index).implicit && !self.is_ignored(index))
            .filter(|&index| self.is_tied_input(index) || !self.is_liveness_note(index))
            .collect();
        uses.sort_by_key(|&index| (self.is_tied_input(index), self.instr.reg(index)));
        uses.dedup_by_key(|index| self.instr.reg(*index).ok_or(*index));
        uses.into_iter().map(|index| self.get(index)).collect()
    }

    /// A predicated instruction reads, in such an operand, what its def holds if it does not run.
    fn is_tied_input(&self, index: usize) -> bool {
        let isa = self.version.prover.machine.isa;
        match &self.instr.operands[index] {
            Operand::Reg(reg) => {
                reg.tied_def.is_some() || isa.predicate(self.instr, self.tables).is_some()
            }
            Operand::Virtual(reg) => reg.suffix.contains("tied-def"),
            _ => false,
        }
    }

    fn is_ignored(&self, index: usize) -> bool {
        let lanes = &self.version.prover.lanes;
        (self.instr.reg(index)).is_some_and(|reg| lanes.ignored.contains(lanes.whole(reg)))
    }

    /// The instruction as it stands.
    pub fn operation(&self) -> Operation<'m> {
        self.as_opcode(self.name, &self.inputs(0..self.explicit_count()))
    }

    /// What another opcode does to these explicit inputs and to the instruction's implicit ones.
    pub fn as_opcode(&self, opcode: &str, inputs: &[Term]) -> Operation<'m> {
        let desc = self
            .tables
            .opcode(opcode)
            .map(|opcode| self.tables.desc(opcode));
        let mut operation = Operation {
            desc,
            ..self.pure(opcode, inputs)
        };
        operation.inputs.extend(self.implicit_inputs());
        operation
    }

    /// An operation that only computes, from just these inputs.
    pub fn pure(&self, name: &str, inputs: &[Term]) -> Operation<'m> {
        let (name, commuting) = self.version.prover.spelling(name);
        Operation {
            name: self.version.terms.name(&name),
            inputs: List::from_slice(inputs),
            commuting,
            desc: None,
        }
    }

    /// The value of an operation's `result`-th explicit def.
    pub fn result(&self, operation: &Operation, result: u32, bits: u32) -> Term {
        let kind = Kind::Apply {
            name: operation.name,
            result,
            commuting: operation.commuting,
        };
        self.build(kind, &operation.inputs, bits)
    }

    /// The first result of a pure operation.
    pub fn apply(&self, name: &str, inputs: &[Term], bits: u32) -> Term {
        self.result(&self.pure(name, inputs), 0, bits)
    }

    /// Gives each def that is not written yet its result of `operation`.
    pub fn define_rest(&self, operation: &Operation) {
        self.define_each(|result, bits| self.result(operation, result, bits));
    }

    fn define_each(&self, value: impl Fn(u32, u32) -> Term) {
        let prover = self.version.prover;
        let is_asm = self.is_assembly();
        for index in self.undefined_defs() {
            let implied = self
                .instr
                .reg(index)
                .filter(|_| self.flags(index).implicit && !is_asm);
            let Some(reg) = implied else {
                let earlier = self.register_operands(true).take_while(|&def| def < index);
                self.set(index, value(earlier.count() as u32, self.width(index)));
                continue;
            };
            if (self.desc().is_call() || self.instr.masks().next().is_some())
                && self.outlives_call(index, reg)
            {
                self.start_def(index);
                continue;
            }
            let lanes = prover.lanes.of(reg).iter().map(|lane| {
                let whole = value(
                    IMPLIED + u32::from(lane.whole.0),
                    prover.lanes.bits(lane.whole),
                );
                self.slice(whole, lane.low, lane.bits)
            });
            let result = self.concat(&lanes.collect::<List>());
            match self.desc().is_call() {
                // A callee promises nothing about the bits around its result.
                true => self.set_after_call(index, result),
                false => self.set(index, result),
            }
        }
    }

    /// With exceptions by `setjmp`, a call lists even the frame pointer that its mask keeps as a dead def.
    fn outlives_call(&self, def: usize, reg: PhysReg) -> bool {
        let prover = self.version.prover;
        let whole = prover.lanes.whole(reg);
        let mut pointers = prover.machine.frame_pointers.iter();
        let mut masks = self.instr.masks().map(|mask| mask.mask(self.tables));
        whole == prover.stack_pointer()
            || self.flags(def).dead
                && pointers.any(|&pointer| prover.lanes.whole(pointer) == whole)
                && masks.any(|mask| mask.preserved().contains(reg))
    }

    fn set_after_call(&self, index: usize, result: Term) {
        let view = self.view(index);
        self.start_def(index);
        for &(cell, lane) in &view.lanes {
            let so_far = self.pending(cell, lane);
            if so_far == self.cell(cell, lane) && self.instr.masks().next().is_some() {
                self.put(cell, lane, self.undefined(self.bits(so_far)));
            }
        }
        self.write_lanes(&view, result);
    }

    /// What the barrier of this instruction leaves in a register by convention.
    pub fn outcome(&self, register: &str) -> Term {
        let reg = self.tables.reg(register).unwrap_or_default();
        let part = IMPLIED + u32::from(reg.0);
        self.leaf(
            Kind::Outcome { barrier: 0, part },
            self.version.prover.lanes.bits(reg),
        )
    }

    /// Carries out an operation: its events, its branch and its defs.
    pub fn perform(&self, mut operation: Operation) {
        let Some(desc) = operation.desc else {
            return self.define_rest(&operation);
        };
        let touches_memory = desc.may_load() || desc.may_store();
        let is_ordered = touches_memory && (self.is_volatile(false) || self.is_volatile(true));
        if touches_memory && !desc.is_return() {
            self.refuse_spill_slots();
        }
        if desc.is_return() && !desc.is_call() {
            self.define_rest(&operation);
            return self.leave();
        }
        if desc.is_branch() && !desc.is_call() {
            operation
                .inputs
                .extend(desc.may_load().then(|| self.memory()));
            self.only_if(self.result(&operation, IMPLIED, 1), true);
            return self.define_rest(&operation);
        }
        let isa = self.version.prover.machine.isa;
        if desc.is_call() && isa.predicate(self.instr, self.tables).is_some() {
            self.cannot_follow("calls on a condition");
        }
        if desc.is_call() || desc.has_side_effects() || is_ordered {
            return self.perform_in_order(&operation);
        }
        self.perform_on_memory(operation, desc.may_load(), desc.may_store());
    }

    pub(super) fn perform_on_memory(&self, mut operation: Operation, loads: bool, stores: bool) {
        operation.inputs.extend(loads.then(|| self.memory()));
        if stores {
            self.push_store(None, self.result(&operation, IMPLIED, 1), 0);
        }
        self.define_rest(&operation);
    }

    pub(super) fn perform_in_order(&self, operation: &Operation) {
        self.barrier(
            self.result(operation, IMPLIED, 1),
            self.conventional_reads(),
        );
        self.define_each(|part, bits| self.leaf(Kind::Outcome { barrier: 0, part }, bits));
    }

    /// Spill slots are followed by their contents, which only a known load or store tells.
    pub(super) fn refuse_spill_slots(&self) {
        let names_slot = self.instr.operands.iter().any(
            |operand| matches!(operand, Operand::Frame(id, _) if self.version.is_spill_slot(*id)),
        );
        let is_hinted = [false, true]
            .iter()
            .any(|&stores| self.hint(stores) == Hint::Spill);
        if names_slot || is_hinted && self.version.framing == Framing::Built {
            self.cannot_follow("uses a spill slot in a way that is not known");
        }
    }

    pub fn leave(&self) {
        self.barrier(self.apply("return", &[], 1), self.conventional_reads());
    }

    /// Has the instruction's barrier take a value in the register `name`, in place of any operand `from`.
    pub fn hand_over(&self, name: &str, value: Term, from: Option<usize>) {
        let old = from.and_then(|index| self.instr.reg(index));
        if let (Some(barrier), Some(reg)) = (
            &mut self.out.borrow_mut().step.barrier,
            self.tables.reg(name),
        ) {
            barrier.reads.retain(|read| Some(read.0) != old);
            barrier.reads.push((reg, value));
        }
    }

    /// `when_true` if `test` has this truth value, and `otherwise` if not.
    pub fn choose(&self, (test, truth): (Term, bool), when_true: Term, otherwise: Term) -> Term {
        let bits = self.bits(otherwise);
        let when_true = self.resize(when_true, bits);
        match truth {
            _ if when_true == otherwise => otherwise,
            true => self.apply(CHOOSE, &[test, when_true, otherwise], bits),
            false => self.apply(CHOOSE, &[test, otherwise, when_true], bits),
        }
    }

    fn barrier(&self, operation: Term, reads: Vec<(PhysReg, Term)>) {
        self.out.borrow_mut().step.barrier = Some(Box::new(Barrier { operation, reads }));
    }

    /// The registers that a call or an exit hands over.
    fn conventional_reads(&self) -> Vec<(PhysReg, Term)> {
        let (desc, prover) = (self.desc(), self.version.prover);
        if !desc.is_call() && !desc.is_return() {
            return Vec::new();
        }
        // The frame's own registers at an exit are the business of `preserved`.
        let is_frames = |reg| {
            let whole = prover.lanes.whole(reg);
            whole == prover.stack_pointer() || desc.is_return() && whole == prover.link()
        };
        let is_passed = |&index: &usize| {
            let is_listed = self.flags(index).implicit || index >= desc.operands.len();
            is_listed && !self.is_ignored(index) && !(desc.is_return() && self.is_declared(index))
        };
        let passed = self.register_operands(false).filter(is_passed);
        let mut reads: Vec<_> = passed
            .filter_map(|index| Some((self.instr.reg(index)?, index)))
            .filter(|&(reg, _)| !is_frames(reg))
            .map(|(reg, index)| (reg, self.value_at_exit(index)))
            .collect();
        if !desc.is_return() {
            let pointer = prover.machine.stack_pointer;
            reads.push((pointer, self.register(pointer)));
        }
        reads.extend((self.version.rounding_mode).map(|reg| (reg, self.register(reg))));
        reads
    }

    /// A return that also pops registers hands over what it popped.
    fn value_at_exit(&self, index: usize) -> Term {
        let view = self.view(index);
        let mut defs = self.register_operands(true);
        let is_popped = self.desc().is_return()
            && !self.desc().is_call()
            && defs.any(|def| self.view(def).overlaps(&view));
        match is_popped {
            true => self.undefined(view.bits),
            false => self.get(index),
        }
    }
}
