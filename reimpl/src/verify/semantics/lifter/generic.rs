//! The opcodes that every target has.

use super::Lifter;
use super::registers::View;
use crate::mir::Operand;
use crate::verify::semantics::Kind;
use crate::verify::semantics::isa::{Pseudo, Rest};
use crate::verify::semantics::scope::Framing;
use crate::verify::semantics::step::Writes;
use crate::verify::semantics::term::{Area, List, Op, Term};

/// The bits of inline assembly's second operand.
const SIDE_EFFECT: i64 = 1;
const MAY_LOAD: i64 = 8;
const MAY_STORE: i64 = 16;

impl Lifter<'_> {
    pub(super) fn generic(&self) -> Option<()> {
        let machine = self.scope.machine;
        let each_def = |describe: &dyn Fn(usize)| self.register_operands(true).for_each(describe);
        match (
            self.scope.machine.pseudo(self.instr),
            machine.kind(self.instr),
        ) {
            (_, Kind::Copy) => {
                (machine.isa.converting_copy(self)).unwrap_or_else(|| self.copy(0, 1))
            }
            (Some(Pseudo::ExtractPart), _) => self.set(
                0,
                self.read(&self.view_of_part(1, Some(self.part_name(2)?))),
            ),
            (Some(Pseudo::Widen), _) => {
                let last = self.explicit_count().checked_sub(2)?;
                self.forget(0);
                self.copy_into(0, Some(self.part_name(last + 1)?), last);
            }
            (Some(Pseudo::InsertPart), _) => {
                self.copy(0, 1);
                self.write_lanes(&self.view_of_part(0, Some(self.part_name(3)?)), self.get(2));
            }
            (Some(Pseudo::JoinParts), _) => {
                self.forget(0);
                for source in (1..self.explicit_count()).step_by(2) {
                    let part = self.view_of_part(0, Some(self.part_name(source + 1)?));
                    self.write_lanes(&part, self.get(source));
                }
            }
            (Some(Pseudo::Undefined), _) | (_, Kind::Undefined) => {
                each_def(&|def| self.forget(def))
            }
            (Some(Pseudo::Resize), _) => each_def(&|def| self.resize_in_place(def)),
            (Some(Pseudo::Canary { is_generic: true }), _) => self.canary(),
            (Some(Pseudo::Fence), _) => self.perform_in_order(&self.pure(self.name, &[])),
            (Some(Pseudo::StackMap), _) => self.stack_map(2)?,
            (Some(Pseudo::StatePoint), _) => self.state_point()?,
            (Some(Pseudo::Sled { opcode_at }), _) if self.imm(opcode_at.into()).is_none() => {
                self.pass_over_defs()
            }
            (Some(Pseudo::TypeCheck), _) => self.check_type(),
            (None, Kind::PatchPoint) => self.patch_point()?,
            (_, Kind::InlineAsm) => self.inline_assembly()?,
            (_, Kind::CallFrame) => self.call_frame(),
            (_, Kind::FuncletReturn) => self.cannot_follow("leaves a Windows funclet"),
            (_, Kind::UnwindLabel | Kind::Lifetime) => {}
            _ if machine.is_annotation(self.instr) => self.pass_over_defs(),
            _ => return None,
        }
        Some(())
    }

    /// A call that names a type stands for a check of that, and then the call.
    pub(super) fn check_callee(&self) {
        let number = self
            .instr
            .annotation("cfi-type")
            .and_then(|it| it.parse::<i64>().ok());
        let operation = self.out.borrow().step.event.as_ref().map(|it| it.operation);
        let callee = operation.and_then(|it| self.arguments(it).first().copied());
        if let Some((number, callee)) = number.zip(callee) {
            // x86's thunks take the callee in r11.
            self.demand_type(
                if self.traits(callee).is_open {
                    callee
                } else {
                    self.named("r11")
                },
                number,
            );
        }
    }

    fn demand_type(&self, callee: Term, number: i64) {
        let inputs = [self.resize(callee, self.word()), self.constant(number, 32)];
        self.store_apart(self.apply("a check of the callee's type", &inputs, 64));
    }

    /// A program that calls a function by another type is undefined, so the check is taken to pass.
    fn check_type(&self) {
        self.demand_type(self.get(0), self.imm(1).unwrap_or(0));
        let (scratch, count) = self.scope.machine.isa.type_check_scratch();
        let used = scratch.iter().filter(|&&it| it != self.bank(0)).take(count);
        used.for_each(|name| self.set_named(name, self.undefined(self.word())));
        for def in self.undefined_defs() {
            let is_data = self
                .instr
                .reg(def)
                .is_some_and(|it| self.tables.in_allocatable_class(it));
            match is_data {
                true => self.start_def(def),
                false => self.set(def, self.undefined(self.width(def))),
            }
        }
    }

    /// It is as wide as a pointer.
    fn canary(&self) {
        let bits = match self.target.triple.has_wide_pointers() {
            true => self.width(0),
            false => 32,
        };
        self.set(
            0,
            self.zero_extend(self.leaf(Op::Canary, bits), self.width(0)),
        );
    }

    fn part_name(&self, index: usize) -> Option<&str> {
        match self.instr.operands.get(index)? {
            Operand::Other(text) => text.strip_prefix("%subreg."),
            Operand::Imm(number) => self
                .tables
                .sub_reg_index_name(number.value.try_into().ok()?),
            _ => None,
        }
    }

    /// Leaves the registers that the instruction lists as defs, and has not written, as they are.
    pub fn pass_over_defs(&self) {
        let defs: Vec<usize> = self.undefined_defs().collect();
        self.out.borrow_mut().defined.extend(defs);
    }

    /// A move that may be left out, or made wider, when the registers allow.
    pub fn copy(&self, to: usize, from: usize) {
        self.copy_into(to, None, from);
    }

    fn copy_into(&self, to: usize, part: Option<&str>, from: usize) {
        let source = self.view(from);
        let view = match part {
            Some(_) => self.view_of_part(to, part),
            None => self.view(to),
        };
        self.start_def(to);
        // Only `SUBREG_TO_REG` promises the zeros above a part of a virtual register.
        let is_part = matches!(self.instr.operands.get(to), Some(Operand::Virtual(reg)) if reg.sub_register().is_some());
        let nothing = Default::default();
        let origin = if is_part && self.is_earlier() && part.is_none() {
            &nothing
        } else {
            &source
        };
        match self.is_flagged_undefined(from, &source) {
            true => self.write(&view, self.undefined(view.bits), Some(&nothing)),
            // A copy of a condition bit into a general register gives 0 or 1.
            false if source.bits == 1 => self.write(
                &view,
                self.zero_extend(self.read(&source), view.bits),
                Some(origin),
            ),
            false if self.swaps_halves(&view, &source) => self.write(
                &view,
                self.reverse(self.read(&source), view.bits / 2),
                Some(&nothing),
            ),
            false => self.write(
                &view,
                self.resize(self.read(&source), view.bits),
                Some(origin),
            ),
        }
    }

    fn swaps_halves(&self, to: &View, from: &View) -> bool {
        self.scope.machine.isa.pairs_start_high()
            && to.bits == from.bits
            && to.lanes.len() + from.lanes.len() == 3
    }

    /// No code is emitted for this, so only the flags' reading loses the old value.
    fn forget(&self, def: usize) {
        self.start_def(def);
        if self.trusts_flags_of(def) {
            let view = self.view(def);
            self.write_lanes(&view, self.undefined(view.bits));
        }
    }

    /// `KILL` keeps what its uses name, and the zeros above that.
    fn resize_in_place(&self, def: usize) {
        if self.is_virtual(def) {
            return match self.register_operands(false).next() {
                Some(source) if !self.flags(def).implicit => self.copy(def, source),
                _ => self.start_def(def),
            };
        }
        let view = self.view(def);
        if self.is_written_at_once(&view) {
            self.forget(def);
        }
        self.start_def(def);
        let uses = self
            .register_operands(false)
            .filter(|&index| !self.flags(index).undef);
        for (cell, lane) in uses.flat_map(|index| self.view(index).lanes) {
            let (old, end) = (self.cell(cell, lane), lane.low + lane.bits);
            let mut value = self.pending(cell, lane);
            if value == old {
                continue;
            }
            if self.rest(lane) == Rest::Zeroed
                && self.op(self.slice(value, end, 1)) == Op::Undefined
            {
                let above = self.slice(old, end, self.bits(old) - end);
                value = self.insert(value, end, self.residue(above));
            }
            let kept = self.slice(old, lane.low, lane.bits);
            self.put(cell, lane, self.insert(value, lane.low, kept));
        }
    }

    /// Until there is a frame, the stack pointer of a call sequence is an unknown of its own.
    /// With a dynamic `alloca` it is no constant, and moves by just the size of the arguments.
    /// A funclet has a stack of its own.
    fn call_frame(&self) {
        self.pass_over_defs();
        let scope = self.scope;
        if scope.framing != Framing::Ahead {
            return;
        }
        let (stack_pointer, starts) = (
            scope.machine.stack_pointer,
            scope.machine.pseudo(self.instr) == Some(Pseudo::CallStart),
        );
        let value = if scope.has_dynamic_stack() && !scope.is_in_funclet(self.instr) {
            let amount = scope.machine.isa.call_frame(self, starts);
            let moved = if starts {
                amount.wrapping_neg()
            } else {
                amount
            };
            self.offset(self.register(stack_pointer), moved)
        } else if starts {
            scope.address(Area::Outgoing(self.instr.line), 0)
        } else {
            scope.address(Area::Body(scope.machine.stack_cell()), 0)
        };
        self.set_register(stack_pointer, value);
    }

    /// The aligned size of a call sequence, less the operand that says how much other instructions move.
    pub fn call_frame_less(&self, by_others: Option<usize>) -> i64 {
        let spare = self.scope.call_alignment() - 1;
        match self.imm(0).unwrap_or(0).wrapping_add(spare) & !spare {
            0 => 0,
            size => size.wrapping_sub(
                by_others
                    .and_then(|index| self.imm(index))
                    .unwrap_or(0)
                    .max(0),
            ),
        }
    }

    pub(super) fn is_assembly(&self) -> bool {
        self.scope.machine.kind(self.instr) == Kind::InlineAsm
    }

    fn inline_assembly(&self) -> Option<()> {
        let properties = self.imm(1)?;
        let mut inputs: List = [self.get(0), self.input(1)].into_iter().collect();
        let mut index = 2;
        let facts = self.scope.machine.isa;
        for group in self.instr.asm_groups() {
            let operands = group.operands.clone();
            index = operands.end;
            if group.is_memory() {
                inputs.push(facts.address(self, operands.start, operands.len()));
            } else if group.is_clobber() {
                // What it overwrites, and when, is part of what it is.
                let registers = operands.clone().filter_map(|def| self.instr.reg(def));
                inputs.extend(registers.map(|reg| self.immediate(reg.0.into())));
                operands.for_each(|def| self.clobber(def));
            } else {
                let is_early = self.flags(operands.start).early_clobber;
                inputs.extend(is_early.then(|| self.immediate(-1)));
                // A virtual register that is tied to a fixed one fills only a part of that.
                let fixed = self
                    .tied_def(operands.start)
                    .filter(|&def| !self.is_virtual(def));
                let given = self.inputs(operands).into_iter();
                inputs.extend(
                    given.map(|it| fixed.map_or(it, |def| self.resize(it, self.width(def)))),
                );
            }
        }
        let lanes = (0..index).flat_map(|operand| self.view(operand).lanes);
        if !lanes
            .into_iter()
            .all(|(_, lane)| facts.is_plain_operand(self.tables.reg_name(lane.whole)))
        {
            self.cannot_follow("may move the registers around its operands");
        }
        // What follows the groups only tells liveness.
        let notes = self.register_operands(true).filter(|&def| def >= index);
        self.out
            .borrow_mut()
            .defined
            .extend(notes.collect::<Vec<_>>());
        self.refuse_spill_slots();
        // These are values of their own, and not fields that share an offset with the address before them.
        for input in &mut inputs {
            if let Op::Immediate(value) = self.op(*input) {
                *input = self.constant(value, 64);
            }
        }
        let operation = self.pure("inline assembly", &inputs);
        match properties & SIDE_EFFECT != 0
            || self.scope.machine.pseudo(self.instr) == Some(Pseudo::AsmGoto)
        {
            true => self.perform_in_order(&operation),
            false => self.perform_on_memory(
                operation,
                properties & MAY_LOAD != 0,
                properties & MAY_STORE != 0,
                None,
            ),
        }
        // Two outputs, or an output and a clobber, cannot share a register.
        let is_output = |def: &usize| {
            *def < index
                && self
                    .instr
                    .reg(*def)
                    .is_some_and(|reg| self.tables.in_allocatable_class(reg))
        };
        let defs: Vec<usize> = self.register_operands(true).filter(is_output).collect();
        for &def in &defs {
            let view = self.view(def);
            if defs
                .iter()
                .any(|&other| other != def && self.view(other).overlaps(&view))
            {
                self.write_lanes(&view, self.undefined(view.bits));
            }
        }
        for name in facts.unlisted_assembly_clobbers(self) {
            self.set_named(name, self.undefined(self.bits(self.named(name))));
        }
        let lanes = &self.scope.machine.lanes;
        for &reg in self.scope.dropped_clobbers.of(self.instr) {
            if !lanes.fixed.contains(lanes.whole(reg)) {
                let view = self.physical_view(reg);
                self.write_lanes(&view, self.undefined(view.bits));
            }
        }
        Some(())
    }

    /// The stack pointer and the fixed registers come back from assembly that says it clobbers them.
    fn clobber(&self, def: usize) {
        let machine = self.scope.machine;
        let whole = self.instr.reg(def).map(|reg| machine.lanes.whole(reg));
        match whole.is_some_and(|whole| {
            whole == machine.stack_cell() || machine.lanes.fixed.contains(whole)
        }) {
            true => self.start_def(def),
            false => self.set(def, self.undefined(self.width(def))),
        }
    }

    /// The value that a `PHI` takes from a block, as a write.
    pub fn phi(self, from: u32) -> Writes {
        let mut operands = self.instr.operands.iter();
        match operands.position(|operand| *operand == Operand::Block(from)) {
            Some(label @ 2..) => self.copy(0, label - 1),
            _ => self.forget(0),
        }
        self.out.take().step.writes
    }
}
