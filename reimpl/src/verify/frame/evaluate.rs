//! The values of an instruction's expressions in one state.

use super::state::State;
use super::value::{Base, Value};
use crate::mir::{Instr, Operand, RegOperand};
use crate::reg::PhysReg;
use crate::verify::calls::Caller;
use crate::verify::effect::{Expr, Location, Operator, Sum};

pub struct Evaluator<'e, 'a> {
    pub caller: &'e Caller<'e, 'a>,
    pub instr: &'e Instr,
    pub state: &'e State,
}

impl Evaluator<'_, '_> {
    pub fn read(&self, location: Location) -> Value {
        match location {
            Location::Reg(reg) => self.read_register(reg),
            Location::Operand(index) => match self.instr.operands.get(usize::from(index)) {
                Some(Operand::Reg(operand)) => self.read_register(operand.reg),
                Some(Operand::Imm(immediate)) => Value::Const(immediate.value),
                _ => Value::Other,
            },
        }
    }

    fn read_register(&self, reg: PhysReg) -> Value {
        let machine = self.caller.machine();
        if machine.is_zero(reg) {
            return Value::Const(0);
        }
        let whole = machine.isa.zero_extends_into(reg, machine.target);
        match whole.map(|whole| self.state.read(whole, machine)) {
            Some(Value::Const(value)) => Value::Const((value as i32).into()),
            Some(value) if machine.roles.narrow_pointers && value.is_followed(machine) => value,
            _ => self.state.read(reg, machine),
        }
    }

    /// Where exceptions use `longjmp`, a call that may throw lists every saved register as a def.
    /// The jump brings the frame's registers back.
    pub fn only_seems_lost(&self, def: &RegOperand) -> bool {
        let machine = self.caller.machine();
        def.flags.dead
            && machine.frame_pointers.contains(&def.reg)
            && machine.is_call(self.instr)
            && self.caller.ir.personality.is_some()
            && self.state.read(def.reg, machine).is_followed(machine)
    }

    pub fn sum(&self, sum: &Sum) -> Value {
        if let Some(location) = sum.as_location() {
            return self.read(location);
        }
        let machine = self.caller.machine();
        let (mut offset, mut bases) = (sum.offset, Bases::default());
        let (mut varies, mut is_known) = (false, true);
        for (location, factor) in sum.terms() {
            let amount = match self.read(location) {
                Value::Untracked => return Value::Untracked,
                Value::Const(value) => value,
                Value::At(base, amount) => {
                    is_known &= bases.add(base, factor);
                    amount
                }
                Value::Lowering(site, from) => {
                    is_known &= bases.add(Base::Moved(site), factor)
                        && bases.add(Base::Entry(machine.stack_pointer), -factor);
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
        if machine.word == 4 {
            offset = (offset as i32).into();
        }
        let mut left = bases.0.into_iter().flatten().filter(|term| term.1 != 0);
        match (left.next(), left.next()) {
            _ if varies => Value::Varying,
            (None, _) if is_known => Value::Const(offset),
            (Some((base, 1)), None) if is_known => Value::At(base, offset),
            _ => Value::Other,
        }
    }

    pub fn expr(&self, expr: &Expr) -> Value {
        let machine = self.caller.machine();
        let masked = |value: Value| match value {
            Value::Varying => value,
            _ if value.is_followed(machine) => Value::Varying,
            _ => Value::Other,
        };
        match *expr {
            Expr::Sum(ref sum) => self.sum(sum),
            Expr::Binary(operator, one, other) => {
                match (operator, self.read(one), self.read(other)) {
                    (Operator::And, value, Value::Const(-1)) => value,
                    (Operator::And, Value::Const(one), Value::Const(other)) => {
                        Value::Const(one & other)
                    }
                    (Operator::Multiply, value, Value::Const(factor)) => {
                        value.map(|value| value.wrapping_mul(factor))
                    }
                    (Operator::ShiftLeft, Value::Const(value), Value::Const(count)) => {
                        Value::Const(value << (count & 63))
                    }
                    (_, value, _) => masked(value),
                }
            }
            Expr::Insert { of, keep, set } => self.read(of).map(|old| old & keep | set),
            Expr::SignedWord(ref sum) => self.sum(sum).map(|value| (value as i32).into()),
            Expr::BitsOf(location) => masked(self.read(location)),
            Expr::RotatedWord(location, by) => match self.read(location) {
                Value::Fields(intact, so_far) => {
                    Value::Fields(intact, so_far.wrapping_add(by) % 32)
                }
                _ => Value::Other,
            },
            Expr::Packed(chosen) => {
                let is_intact = |&(bit, field): &(u8, PhysReg)| {
                    chosen & bit != 0 && self.read(field.into()) == Value::entry(field)
                };
                Value::Fields(
                    machine.fields().filter(is_intact).map(|(bit, _)| bit).sum(),
                    0,
                )
            }
            Expr::Field(location, bit) => match self.read(location) {
                Value::Fields(intact, 0) if intact & bit != 0 => {
                    let field = machine.fields().find(|field| field.0 == bit);
                    field.map_or(Value::Other, |(_, field)| Value::entry(field))
                }
                Value::Untracked => Value::Untracked,
                _ => Value::Other,
            },
            Expr::Opaque => Value::Other,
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
        place
            .map(|term| term.get_or_insert((base, 0)).1 += factor)
            .is_some()
    }
}
