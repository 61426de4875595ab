//! Operations that are known by name only: equal inputs give equal results, and that is all.

use super::Lifter;
use crate::mir::Operand;
use crate::reg::PhysReg;
use crate::target::OpcodeDesc;
use crate::verify::semantics::step::{Event, Extent, Note};
use crate::verify::semantics::term::{List, Name, Op, Term};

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

impl<'m> Lifter<'m> {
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
        let isa = self.scope.machine.isa;
        match &self.instr.operands[index] {
            _ if self.out.borrow().step.guard.is_some() => false,
            Operand::Reg(reg) => {
                reg.tied_def.is_some() || isa.predicate(self.instr, self.tables).is_some()
            }
            Operand::Virtual(reg) => reg.suffix.contains("tied-def"),
            _ => false,
        }
    }

    fn is_ignored(&self, index: usize) -> bool {
        let lanes = &self.scope.machine.lanes;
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
        let (name, commuting) = self.scope.machine.spelling(name);
        Operation {
            name: self.scope.terms.name(&name),
            inputs: List::from_slice(inputs),
            commuting,
            desc: None,
        }
    }

    /// The value of an operation's `result`-th explicit def.
    pub fn result(&self, operation: &Operation, result: u32, bits: u32) -> Term {
        let kind = Op::Opaque {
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

    /// See [`Op::CLAMPED`].
    pub fn clamp(&self, name: &str, value: Term) -> Term {
        self.result(&self.pure(name, &[value]), Op::CLAMPED, self.bits(value))
    }

    /// See [`Op::ACTIVE`]. `width` is the logarithm of an element's bits.
    pub fn active(&self, name: &str, vector: Term, [length, width]: [Term; 2]) -> Term {
        let operation = self.pure(name, &[vector, length, width]);
        self.result(&operation, Op::ACTIVE, self.bits(vector))
    }

    /// Gives each def that is not written yet its result of `operation`.
    pub fn define_rest(&self, operation: &Operation) {
        self.define_each(|result, bits| self.result(operation, result, bits));
    }

    fn define_each(&self, value: impl Fn(u32, u32) -> Term) {
        let machine = self.scope.machine;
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
            let lanes = machine.lanes.of(reg).iter().map(|lane| {
                let whole = value(
                    IMPLIED + u32::from(lane.whole.0),
                    machine.lanes.bits(lane.whole),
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
        let machine = self.scope.machine;
        let whole = machine.lanes.whole(reg);
        let mut pointers = machine.frame_pointers.iter();
        let mut masks = self.instr.masks().map(|mask| mask.mask(self.tables));
        whole == machine.stack_cell()
            || self.flags(def).dead
                && pointers.any(|&pointer| machine.lanes.whole(pointer) == whole)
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

    /// What the event of this instruction leaves in a register by convention.
    pub fn outcome(&self, register: &str) -> Term {
        let reg = self.tables.reg(register).unwrap_or_default();
        let part = IMPLIED + u32::from(reg.0);
        self.leaf(Op::Outcome(part), self.scope.machine.lanes.bits(reg))
    }

    /// Carries out an operation: its events, its branch and its defs.
    pub fn perform(&self, operation: Operation) {
        self.perform_near(operation, None);
    }

    /// The same for one that touches memory from `address` on, which is among its inputs.
    pub fn perform_at(&self, operation: Operation, address: Term) {
        self.perform_near(operation, Some(address));
    }

    fn perform_near(&self, mut operation: Operation, near: Option<Term>) {
        let Some(desc) = operation.desc else {
            return self.define_rest(&operation);
        };
        if self.scope.machine.isa.is_prefetch(self.name) {
            return self.store_apart(self.whole(&operation));
        }
        if (desc.may_load() || desc.may_store()) && !desc.is_return() {
            self.refuse_spill_slots();
        }
        if desc.is_return() && !desc.is_call() {
            self.define_rest(&operation);
            return self.leave();
        }
        if desc.is_branch() && !desc.is_call() {
            if desc.may_load() {
                operation
                    .inputs
                    .push(self.load_opaquely(self.whole(&operation), near));
            }
            match desc.is_barrier() {
                true => self.jump_to(self.whole(&operation)),
                false => self.only_if(self.result(&operation, IMPLIED, 1), true),
            }
            return self.define_rest(&operation);
        }
        let is_predicated = (self.scope.machine.isa).predicate(self.instr, self.tables);
        if desc.is_call() && is_predicated.is_some() && self.out.borrow().step.guard.is_none() {
            self.cannot_follow("calls on a condition");
        }
        if desc.is_call() || desc.has_side_effects() {
            return self.perform_in_order(&operation);
        }
        self.raise_exceptions(&operation);
        self.perform_on_memory(operation, desc.may_load(), desc.may_store(), near);
    }

    /// A term that stands for the operation itself.
    fn whole(&self, operation: &Operation) -> Term {
        self.result(operation, IMPLIED, 64)
    }

    /// Where the program may read the floating-point status, an operation that may set it has to be
    /// done between the same two events, in any order. So does a store that overlaps no other.
    pub fn raise_exceptions(&self, operation: &Operation) {
        let machine = self.scope.machine;
        let reads_control = || match &machine.float_control[..] {
            [] => machine.isa.is_float_arithmetic(self.name),
            control => self.instr.uses().any(|it| control.contains(&it.reg)),
        };
        let may_raise = self.scope.is_strict && !self.instr.has_flag("nofpexcept");
        if may_raise && (self.desc().may_raise_fp_exception() || reads_control()) {
            self.store_apart(self.whole(operation));
        }
    }

    pub(super) fn perform_on_memory(
        &self,
        mut operation: Operation,
        loads: bool,
        stores: bool,
        near: Option<Term>,
    ) {
        let whole = || self.whole(&operation);
        let loaded = loads.then(|| self.load_opaquely(whole(), near));
        if stores {
            let extent = Extent::Opaque {
                operation: whole(),
                near,
            };
            self.push_store(extent, loaded.unwrap_or_else(|| self.truth(true)));
        }
        if let Some(loaded) = loaded {
            (operation.inputs, operation.commuting) = (List::from_slice(&[loaded]), 0);
        }
        self.define_rest(&operation);
    }

    /// Makes it an event, whatever its opcode's flags say.
    pub fn perform_in_order(&self, operation: &Operation) {
        self.event(self.whole(operation));
        self.define_each(|part, bits| self.leaf(Op::Outcome(part), bits));
        let control = self.scope.machine.float_control.iter();
        for &reg in control.filter(|_| self.desc().is_call()) {
            self.set_register(reg, self.outcome(self.tables.reg_name(reg)));
        }
    }

    /// For a read of the processor's state. Each has a result of its own, and plain accesses may pass it.
    pub fn observation(&self, operation: &Operation) -> Term {
        let seen = self.load_apart(self.whole(operation));
        self.store_apart(self.whole(operation));
        seen
    }

    /// The same, for an instruction whose results are all made of it.
    pub fn observe(&self, operation: &Operation) {
        self.define_rest(&self.pure("what is observed", &[self.observation(operation)]));
    }

    /// A division may trap as a load may, so the later version must not add one. That holds where LLVM keeps it in its place.
    pub fn trap_on_division(&self, signed: bool, dividend: Term, divisor: Term) {
        let name = match signed {
            true => "signed division",
            false => "division",
        };
        if self.desc().has_side_effects() {
            self.load_apart(self.whole(&self.pure(name, &[dividend, divisor])));
        }
    }

    /// For a call of a routine that only helps to build the frame or take it down, and so is no
    /// event. What it lists as defs and has not written is garbage. It may also return.
    pub fn routine(&self) {
        let machine = self.scope.machine;
        for def in self.undefined_defs() {
            let whole = self.instr.reg(def).map(|reg| machine.lanes.whole(reg));
            match self.desc().is_call() && whole == Some(machine.stack_cell()) {
                true => self.start_def(def),
                false => self.set(def, self.undefined(self.width(def))),
            }
        }
        if self.desc().is_return() {
            self.leave();
        }
    }

    /// Spill slots are followed by their contents, which only a known load or store tells.
    pub(super) fn refuse_spill_slots(&self) {
        let names_slot = self.instr.operands.iter().any(
            |operand| matches!(operand, Operand::Frame(id, _) if self.scope.is_spill_slot(*id)),
        );
        if names_slot {
            self.cannot_follow("uses a spill slot in a way that is not known");
        }
    }

    pub fn leave(&self) {
        self.leave_with(&[]);
    }

    /// A return that a late pass has made need not list the results. `details` are part of what it is.
    pub fn leave_with(&self, details: &[Term]) {
        let (operation, mut reads) = (
            self.apply("return", details, 64),
            self.conventional_reads(true),
        );
        for &reg in self.scope.results().iter().filter(|_| !self.is_earlier()) {
            if !reads.iter().any(|read| read.0 == reg) {
                let lanes = self.physical_view(reg).lanes.into_iter();
                let parts = lanes
                    .map(|(cell, lane)| self.slice(self.pending(cell, lane), lane.low, lane.bits));
                reads.push((
                    reg,
                    self.resize(
                        self.concat(&List::from_iter(parts)),
                        self.scope.machine.lanes.bits(reg),
                    ),
                ));
            }
        }
        self.out.borrow_mut().step.event = Some(Box::new(Event { operation, reads }));
    }

    /// A return to `address` whose opcode is not marked as one.
    pub fn leave_to(&self, address: Term, details: &[Term]) {
        self.note(Note::Leaves);
        self.note(Note::ReturnsTo(address));
        self.pass_over_defs();
        self.leave_with(details);
    }

    /// Adds [`super::Scope::read_at_exits`] to an exit, with where it returns to and what it pops.
    pub(super) fn hand_back_frame(&self) {
        let (machine, desc) = (self.scope.machine, self.desc());
        if self.scope.read_at_exits.is_empty() || !desc.is_return() {
            return;
        }
        let has_link = !machine.roles.call_pushes_return_address && !desc.may_load();
        let value = |reg| {
            let lanes = self.physical_view(reg).lanes.into_iter();
            // What a tail call lists as defs is the callee's doing.
            let held = |cell, lane| {
                if desc.is_call() {
                    self.cell(cell, lane)
                } else {
                    self.pending(cell, lane)
                }
            };
            (
                reg,
                self.concat(&List::from_iter(lanes.map(|(cell, lane)| {
                    self.slice(held(cell, lane), lane.low, lane.bits)
                }))),
            )
        };
        let registers = self
            .scope
            .read_at_exits
            .iter()
            .copied()
            .chain(has_link.then_some(machine.link));
        let reads = Vec::from_iter(
            registers
                .chain(
                    self.scope
                        .results()
                        .iter()
                        .copied()
                        .filter(|_| !desc.is_call()),
                )
                .map(value),
        );
        let step = &mut self.out.borrow_mut().step;
        let Some(event) = &mut step.event else {
            return;
        };
        event
            .reads
            .retain(|old| reads.iter().all(|new| new.0 != old.0));
        event.reads.extend(reads);
        let details = step.notes.iter().filter_map(|note| match *note {
            Note::ReturnsTo(address) => Some(address),
            Note::Releases(bytes) => Some(self.constant(bytes, 64)),
            _ => None,
        });
        event.operation = self.apply(
            "exit",
            &List::from_iter([event.operation].into_iter().chain(details)),
            64,
        );
    }

    /// Has the instruction's event take a value in the register `name`, in place of any operand `from`.
    pub fn hand_over(&self, name: &str, value: Term, from: Option<usize>) {
        let old = from.and_then(|index| self.instr.reg(index));
        if let (Some(event), Some(reg)) =
            (&mut self.out.borrow_mut().step.event, self.tables.reg(name))
        {
            event
                .reads
                .retain(|read| Some(read.0) != old && read.0 != reg);
            event.reads.push((reg, value));
        }
    }

    pub(super) fn event(&self, operation: Term) {
        let reads = self.conventional_reads(self.desc().is_return());
        self.out.borrow_mut().step.event = Some(Box::new(Event { operation, reads }));
    }

    /// The registers that a call or an exit hands over.
    fn conventional_reads(&self, leaves: bool) -> Vec<(PhysReg, Term)> {
        let (desc, machine) = (self.desc(), self.scope.machine);
        if !desc.is_call() && !leaves {
            return Vec::new();
        }
        // The frame's own registers at an exit are the business of `preserved`.
        let is_frames = |reg| {
            let whole = machine.lanes.whole(reg);
            whole == machine.stack_cell() || leaves && whole == machine.link_cell()
        };
        let is_passed = |&index: &usize| {
            let is_listed = self.flags(index).implicit || index >= desc.operands.len();
            is_listed && !self.is_ignored(index) && !(leaves && self.is_declared(index))
        };
        let passed = self.register_operands(false).filter(is_passed);
        let mut reads: Vec<_> = passed
            .filter_map(|index| Some((self.instr.reg(index)?, index)))
            .filter(|&(reg, _)| !is_frames(reg))
            .map(|(reg, index)| (reg, self.value_at_exit(index)))
            .collect();
        if !leaves {
            let pointer = machine.stack_pointer;
            reads.push((pointer, self.register(pointer)));
        }
        let control = machine.float_control.iter();
        reads.extend(control.map(|&reg| (reg, self.register(reg))));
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
