//! The values of a step's terms in one state.

use smallvec::SmallVec;

use super::lifted::{Lifted, lane_read_by, place_of, unextended, unreversed};
use super::state::FrameState;
use super::value::{Base, Value};
use crate::reg::PhysReg;
use crate::verify::calls::Caller;
use crate::verify::semantics::{Lane, Number, Op, Term, Terms, apply, sign_extended};

pub struct Evaluator<'e, 'a> {
    pub caller: &'e Caller<'e, 'a>,
    pub terms: &'e Terms,
    pub lifted: &'e Lifted<'a>,
    pub state: &'e FrameState,
}

impl Evaluator<'_, '_> {
    /// Where exceptions use `longjmp`, a call that may throw lists every saved register as a def.
    /// The jump brings the frame's registers back.
    pub fn only_seems_lost(&self, reg: PhysReg) -> bool {
        let (machine, instr) = (self.caller.machine(), self.lifted.instr);
        self.caller.ir.personality.is_some()
            && machine.frame_pointers.contains(&reg)
            && machine.is_call(instr)
            && instr.defs().any(|def| def.reg == reg && def.flags.dead)
            && self.state.read(reg, machine).is_followed(machine)
    }

    /// The value that a whole register gets. Only a plain load can bring back one that was lost from sight.
    pub fn assigned(&self, term: Term) -> Value {
        let (instr, caller) = (self.lifted.instr, self.caller);
        if let Some((vector, size)) = unreversed(self.terms, term) {
            return self.assigned(vector).reversed(size);
        }
        let Some((address, size)) = self.loaded_from(term) else {
            return self.value(term);
        };
        // Only an epilogue's loads have no memory operand. A landing pad may have rebuilt their base.
        let is_restore = || {
            caller.accesses_save_slot(instr)
                || instr.frame_destroy && self.indexes_stack()
                || instr.mem_operands.is_empty() && caller.ir.personality.is_some()
        };
        match address {
            Value::Other if is_restore() => Value::Untracked,
            _ => self.state.fetch(address, size),
        }
    }

    /// Whether an address of the instruction is made from one on the stack.
    fn indexes_stack(&self) -> bool {
        let (lifted, machine) = (self.lifted, self.caller.machine());
        let mut bases = lifted
            .accesses()
            .flat_map(|it| lifted.registers_in(it.0, self.terms, machine));
        bases.any(|reg| self.register(reg).is_followed(machine))
    }

    /// The address and the size of the load that `term` is.
    pub fn loaded_from(&self, term: Term) -> Option<(Value, i64)> {
        let Op::Loaded(index) = self.terms.op(term) else {
            return None;
        };
        let (address, size) = place_of(&self.lifted.step.loads[usize::from(index)])?;
        Some((self.value(address), size?))
    }

    /// A constant has its sign extended from the width of the term.
    pub fn value(&self, term: Term) -> Value {
        let (terms, machine) = (self.terms, self.caller.machine());
        if let Some(lane) = lane_read_by(terms, term) {
            return self.lane(lane, term);
        }
        match terms.op(term) {
            Op::Constant(value) => Value::Const(value),
            Op::Loaded(_) => match self.loaded_from(term) {
                Some((address, size)) => match self.state.fetch(address, size) {
                    Value::Untracked if !self.may_be_packed(term) => Value::Other,
                    value => value,
                },
                None => Value::Other,
            },
            _ if terms.bits(term) > 64 => match unreversed(terms, term) {
                Some((vector, size)) => self.value(vector).reversed(size),
                None => Value::Other,
            },
            Op::Sum(_) | Op::Scale(_) => self.sum(term),
            Op::Slice(low) => self.slice(self.value(terms.argument(term)), low, term),
            Op::Concat => self.concat(term),
            Op::Either => self.value(terms.argument(term)),
            Op::And => match self.arguments(term)[..] {
                [value, Value::Const(-1)] | [Value::Const(-1), value] => value,
                ref both if both.iter().any(|it| it.varies_if_masked(machine)) => Value::Varying,
                ref both => self.folded(term, both.iter().copied()),
            },
            Op::Opaque { .. } => Value::Other,
            _ => self.folded(term, terms.arguments(term).iter().map(|&it| self.value(it))),
        }
    }

    fn arguments(&self, term: Term) -> SmallVec<[Value; 4]> {
        let arguments = self.terms.arguments(term).into_iter();
        arguments.map(|argument| self.value(argument)).collect()
    }

    /// The value of `term` if those of all its arguments are constants.
    fn folded(&self, term: Term, values: impl Iterator<Item = Value>) -> Value {
        let terms = self.terms;
        let number = |(value, argument)| match value {
            Value::Const(value) => Some(Number::new(value.into(), terms.bits(argument))),
            _ => None,
        };
        let numbers: Option<SmallVec<[Number; 3]>> =
            values.zip(terms.arguments(term)).map(number).collect();
        let result = numbers.and_then(|numbers| apply(terms.op(term), &numbers, terms.bits(term)));
        result.map_or(Value::Other, |number| Value::Const(number.signed() as i64))
    }

    pub fn register(&self, reg: PhysReg) -> Value {
        let (caller, machine) = (self.caller, self.caller.machine());
        // LLVM 16 and 17 have RISC-V's `vlenb` in an allocatable class.
        if (machine.lanes.fixed.contains(reg) || !machine.tables.in_allocatable_class(reg))
            && let Some(measure) =
                (machine.abi).vector_measure(machine.tables.reg_name(reg), &caller.signature())
        {
            return Value::Const(measure);
        }
        self.state.read(reg, machine)
    }

    /// What is known of a register of just these bits, or else of the one around them.
    fn lane(&self, lane: Lane, term: Term) -> Value {
        let (machine, instr) = (self.caller.machine(), self.lifted.instr);
        let exact = machine.lanes.register(lane, instr);
        let known = exact.map_or(Value::Other, |reg| self.register(reg));
        let around = machine.scalar_register(lane.whole, instr);
        let holds_it = |&reg: &PhysReg| lane.low + lane.bits <= machine.lanes.bits(reg);
        let Some(around) = around
            .filter(|&reg| known == Value::Other && Some(reg) != exact)
            .filter(holds_it)
        else {
            return known;
        };
        // However ill-aligned the stack is, it is made of words.
        if around == machine.stack_pointer && lane.low + lane.bits <= 2 {
            return Value::Const(0);
        }
        match self.slice(self.register(around), lane.low, term) {
            Value::Varying if exact.is_some() && !machine.roles.narrow_pointers => Value::Other,
            value => value,
        }
    }

    /// `term` is the bits of `value` from `low` up.
    fn slice(&self, value: Value, low: u32, term: Term) -> Value {
        let (machine, bits) = (self.caller.machine(), self.terms.bits(term));
        match value {
            Value::Const(value) => Value::Const(sign_extended(value >> low.min(63), bits)),
            Value::Fields(word) => word.slice(low, bits, machine),
            Value::Untracked if machine.fields().next().is_some() => value,
            _ if self.is_narrow_pointer(value, term) && low == 0 => value,
            _ if value.varies_if_masked(machine) => Value::Varying,
            _ => Value::Other,
        }
    }

    fn is_narrow_pointer(&self, value: Value, term: Term) -> bool {
        let machine = self.caller.machine();
        machine.roles.narrow_pointers && self.terms.bits(term) == 32 && value.is_followed(machine)
    }

    fn concat(&self, term: Term) -> Value {
        let (values, low) = (self.arguments(term), unextended(self.terms, term));
        let is_masked = |it: &Value| matches!(it, Value::Const(0) | Value::Varying);
        match self.packed(term, &values) {
            Some(word) => word,
            None if low != term && self.is_narrow_pointer(values[0], low) => values[0],
            None if values.contains(&Value::Varying) && values.iter().all(is_masked) => {
                Value::Varying
            }
            None => self.folded(term, values.into_iter()),
        }
    }

    fn sum(&self, term: Term) -> Value {
        let (machine, linear) = (self.caller.machine(), self.terms.linear(term));
        let (mut offset, mut bases) = (linear.constant, Bases::default());
        let (mut varies, mut is_known) = (false, true);
        for (part, factor) in linear.parts {
            let amount = match self.value(part) {
                Value::Untracked => return Value::Untracked,
                Value::Const(value) => value,
                Value::At(base, amount) => {
                    is_known &= bases.add(base, factor);
                    amount
                }
                Value::Lowering(site, from) => {
                    is_known &= bases.add(Base::Moved(site), factor)
                        && bases.add(Base::Entry(machine.stack_pointer), factor.wrapping_neg());
                    from.wrapping_neg()
                }
                value => {
                    varies |= value == Value::Varying;
                    is_known = false;
                    0
                }
            };
            offset = offset.wrapping_add(amount.wrapping_mul(factor));
        }
        let offset = sign_extended(offset, self.terms.bits(term));
        let mut left = bases.0.into_iter().flatten().filter(|term| term.1 != 0);
        match (left.next(), left.next()) {
            _ if varies => Value::Varying,
            (None, _) if is_known => Value::Const(offset),
            (Some((base, 1)), None) if is_known => Value::At(base, offset),
            _ => Value::Other,
        }
    }
}

/// The symbolic part of a sum: each base with its factor.
#[derive(Default)]
struct Bases([Option<(Base, i64)>; 2]);

impl Bases {
    /// Returns false if there is no room for another base.
    fn add(&mut self, base: Base, factor: i64) -> bool {
        let mut terms = self.0.iter_mut();
        let place = terms.find(|term| term.is_none_or(|term| term.0 == base));
        let total = place.map(|term| &mut term.get_or_insert((base, 0)).1);
        total
            .map(|total| *total = total.wrapping_add(factor))
            .is_some()
    }
}
