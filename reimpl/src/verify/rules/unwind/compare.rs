//! Holds one row of the table against one state, and puts a difference into words.

use super::expression::evaluate;
use crate::reg::PhysReg;
use crate::verify::calls::Caller;
use crate::verify::fault::Rule;
use crate::verify::frame::{Base, Fate, FrameState, Summary, Value};
use crate::verify::semantics::{Machine, Mark};
use crate::verify::unwind::{RegisterRule, Row};

pub struct WrongRule {
    pub rule: Rule,
    pub reg: PhysReg,
    /// Otherwise the analysis lost track of the truth.
    pub is_proved: bool,
}

pub struct RowCheck<'c, 'a> {
    caller: &'c Caller<'c, 'a>,
    machine: &'c Machine<'a>,
    summary: Option<&'c Summary<'a>>,
    /// Those that an unwinder has to recover.
    registers: Vec<PhysReg>,
    true_cfa: Value,
}

impl<'c, 'a> RowCheck<'c, 'a> {
    pub fn new(
        caller: &'c Caller<'c, 'a>,
        summary: Option<&'c Summary<'a>>,
        registers: Vec<PhysReg>,
    ) -> Self {
        let machine = caller.machine();
        Self {
            caller,
            machine,
            summary,
            registers,
            true_cfa: Value::entry(machine.stack_pointer).plus(machine.roles.cfa_offset),
        }
    }

    /// `in_call` says that the instruction is a call, and that its callee is running.
    pub fn first_mismatch(
        &self,
        row: &Row,
        state: &FrameState,
        in_call: bool,
    ) -> Option<WrongRule> {
        let machine = self.machine;
        let mismatch = |rule, reg, value: Value| WrongRule {
            rule,
            reg,
            is_proved: self.is_known(value),
        };
        if row.is_broken {
            return Some(mismatch(
                Rule::FrameAddress,
                machine.stack_pointer,
                Value::Other,
            ));
        }
        let cfa = self.cfa(row, state);
        if cfa != self.true_cfa {
            let reg = if row.cfa_expression.is_some() {
                machine.stack_pointer
            } else {
                machine.general(row.cfa.0)
            };
            return Some(mismatch(Rule::FrameAddress, reg, cfa));
        }
        // Without a rule, the stack pointer comes back as the CFA. That is right if a call's push is all that lies between.
        let is_cfa = machine.roles.cfa_offset == 0 || machine.roles.call_pushes_return_address;
        let has_moved = state.stack != Value::entry(machine.stack_pointer);
        let needs_rule =
            in_call && !is_cfa && has_moved || row.rule(machine.stack_pointer, machine).is_some();
        let stack = needs_rule.then_some(&machine.stack_pointer);
        for &reg in self.registers.iter().chain(stack) {
            let reg = self.changed_column(reg, state);
            let value = self.recovered(reg, row, state, in_call);
            if !self.is_entry_value(value, reg) {
                let rule = if reg == machine.link {
                    Rule::ReturnAddressRule
                } else {
                    Rule::RegisterRule
                };
                return Some(mismatch(rule, reg, value));
            }
        }
        let signature = state.marks.iter().find_map(|made| match made.mark {
            Mark::Signature(key) => Some(key),
            Mark::Tag | Mark::Shadow => None,
        });
        // A pseudo-instruction that names no key still has its directive to come.
        (row.is_signed != signature.is_some() && signature != Some('?'))
            .then(|| mismatch(Rule::SigningState, machine.link, Value::Other))
    }

    /// The lower half of `reg` if the upper one is a column of its own and intact, else `reg`.
    fn changed_column(&self, reg: PhysReg, state: &FrameState) -> PhysReg {
        let (machine, units) = (self.machine, &self.machine.units);
        let is_all = |&lower: &PhysReg| {
            let mut upper = units
                .of(reg)
                .iter()
                .filter(|unit| !units.of(lower).contains(unit));
            upper.all(|unit| state.fates[unit.index()] == Fate::Kept)
        };
        machine
            .abi
            .lower_column(reg, machine.target)
            .filter(is_all)
            .unwrap_or(reg)
    }

    pub fn is_untouched(&self, reg: PhysReg, state: &FrameState) -> bool {
        self.is_entry_value(self.in_register(reg, state, false), reg)
    }

    fn is_known(&self, value: Value) -> bool {
        match value {
            Value::Untracked => false,
            Value::At(Base::Moved(_) | Base::Joined(_), _) => self
                .summary
                .is_some_and(|summary| summary.drift(value).is_some()),
            _ => true,
        }
    }

    fn cfa(&self, row: &Row, state: &FrameState) -> Value {
        match &row.cfa_expression {
            Some(bytes) => evaluate(bytes, None, state, self.caller),
            None => state
                .read(self.machine.general(row.cfa.0), self.machine)
                .plus(row.cfa.1),
        }
    }

    fn rule<'r>(&self, reg: PhysReg, row: &'r Row) -> Option<&'r RegisterRule> {
        let machine = self.machine;
        let shared = || row.rule(machine.abi.shares_rule_with(reg, machine.target)?, machine);
        row.rule(reg, machine).or_else(shared)
    }

    /// What an unwinder that follows the row takes for the caller's value of `reg`.
    fn recovered(&self, reg: PhysReg, row: &Row, state: &FrameState, in_call: bool) -> Value {
        let stored = |address| {
            state
                .slot_at(address)
                .map_or_else(|| state.fetch(address, 0), |slot| slot.value)
        };
        let evaluate = |bytes| evaluate(bytes, Some(self.true_cfa), state, self.caller);
        match self.rule(reg, row) {
            None => self.in_register(reg, state, in_call),
            Some(RegisterRule::Undefined) => Value::Other,
            Some(&RegisterRule::Offset(offset)) => stored(self.true_cfa.plus(offset)),
            Some(&RegisterRule::ValueOffset(offset)) => self.true_cfa.plus(offset),
            Some(&RegisterRule::Register(other)) => {
                let mut held = state.held.iter();
                let holder = held.find(|(holder, _)| self.machine.tables.overlaps(*holder, other));
                self.in_register(
                    holder.map_or(self.machine.general(other), |holder| holder.0),
                    state,
                    in_call,
                )
            }
            Some(&RegisterRule::Beside(base, offset)) => {
                stored(state.read(base, self.machine).plus(offset))
            }
            Some(RegisterRule::Expression(bytes)) => stored(evaluate(bytes)),
            Some(RegisterRule::ValueExpression(bytes)) => evaluate(bytes),
        }
    }

    fn in_register(&self, reg: PhysReg, state: &FrameState, in_call: bool) -> Value {
        let machine = self.machine;
        // What a linker may do to a register is for `preserved` to say.
        let mut fates = machine
            .units
            .of(reg)
            .iter()
            .map(|unit| state.fates[unit.index()]);
        match reg == machine.link && (in_call || machine.roles.call_pushes_return_address) {
            true => Value::Other,
            false if fates.all(|fate| fate < Fate::Untracked(0)) => Value::entry(reg),
            false => state.read(reg, machine),
        }
    }

    fn is_entry_value(&self, value: Value, reg: PhysReg) -> bool {
        match value {
            Value::At(Base::Entry(source), 0) => {
                source == reg || self.machine.tables.super_regs(reg).contains(&source)
            }
            // An unwinder would restore it wrongly, which matters only if an exception can pass.
            Value::Reversed(source, _) => {
                source == reg && self.caller.ir.attributes.has("nounwind")
            }
            Value::Fields(word) => word.has_in_place(reg, self.machine),
            _ => false,
        }
    }

    /// What the table says, and where the value really is, as the end of a sentence about the table.
    pub fn describe(
        &self,
        mismatch: &WrongRule,
        row: &Row,
        state: &FrameState,
        in_call: bool,
    ) -> String {
        let (machine, reg) = (self.machine, mismatch.reg);
        let (claim, truth) = match mismatch.rule {
            _ if row.is_broken => (
                "to restore a remembered state".to_owned(),
                "this section has remembered none".to_owned(),
            ),
            Rule::FrameAddress => {
                let claim = match (&row.cfa_expression, self.cfa(row, state).height(machine)) {
                    (None, _) => format!("that the CFA is {}{:+}", machine.name(reg), row.cfa.1),
                    (_, Some(height)) => format!(
                        "by an expression that the CFA is {:+} bytes from its true place",
                        height.wrapping_sub(machine.roles.cfa_offset)
                    ),
                    (_, None) => "that an expression gives the CFA".to_owned(),
                };
                (claim, self.place_of_cfa(reg, state))
            }
            Rule::SigningState => {
                let [claim, truth] = if row.is_signed {
                    ["", "not "]
                } else {
                    ["not ", ""]
                };
                (
                    format!("that the return address is {claim}signed"),
                    format!("it is {truth}signed"),
                )
            }
            _ => {
                let what = match reg == machine.link {
                    true => "the return address".to_owned(),
                    false => format!("the caller's {}", machine.name(reg)),
                };
                let place = match self.rule(reg, row) {
                    None => format!("still in {}", machine.name(reg)),
                    Some(RegisterRule::Undefined) => "lost".to_owned(),
                    Some(RegisterRule::Offset(offset)) => format!("at CFA{offset:+}"),
                    Some(RegisterRule::ValueOffset(offset)) => format!("equal to CFA{offset:+}"),
                    Some(&RegisterRule::Register(other)) => {
                        format!("in {}", machine.name(machine.general(other)))
                    }
                    Some(&RegisterRule::Beside(base, offset)) => {
                        format!("at {}{offset:+}", machine.name(base))
                    }
                    Some(_) => "where an expression puts it".to_owned(),
                };
                (
                    format!("that {what} is {place}"),
                    self.place_of(reg, state, in_call),
                )
            }
        };
        match mismatch.is_proved {
            true if !self.caller.has_plain_layout() => {
                let bytes = machine.abi.vector_bytes(&self.caller.signature());
                format!("says {claim}, but with vectors of {bytes} bytes {truth}")
            }
            true => format!("says {claim}, but {truth}"),
            false => format!("says {claim}, which cannot be followed"),
        }
    }

    fn place_of_cfa(&self, claimed: PhysReg, state: &FrameState) -> String {
        let machine = self.machine;
        let candidates = [claimed, machine.stack_pointer]
            .into_iter()
            .chain(state.held.iter().map(|held| held.0));
        let mut places =
            candidates.filter_map(|reg| Some((reg, state.read(reg, machine).height(machine)?)));
        let Some((reg, height)) = places.next() else {
            return "no register is at a fixed distance from it".to_owned();
        };
        let place = format!(
            "it is {}{:+}",
            machine.name(reg),
            machine.roles.cfa_offset.wrapping_sub(height)
        );
        match reg == claimed {
            true => place,
            false => format!(
                "{} is not at a fixed distance from it, and {place}",
                machine.name(claimed)
            ),
        }
    }

    fn place_of(&self, reg: PhysReg, state: &FrameState, in_call: bool) -> String {
        let machine = self.machine;
        let slot = state
            .slots
            .iter()
            .find(|slot| self.is_entry_value(slot.value, reg));
        let holder = state
            .held
            .iter()
            .find(|held| self.is_entry_value(held.1, reg));
        match (
            slot.map(|slot| Value::At(slot.base, slot.offset).height(machine)),
            holder,
        ) {
            _ if self.is_entry_value(self.in_register(reg, state, in_call), reg) => {
                format!("it is still in {}", machine.name(reg))
            }
            (Some(Some(height)), _) => format!(
                "it is at CFA{:+}",
                height.wrapping_sub(machine.roles.cfa_offset)
            ),
            (_, Some(&(holder, _))) => format!("it is in {}", machine.name(holder)),
            (Some(None), _) => "it is on the stack, at no fixed distance from the CFA".to_owned(),
            (None, None) => "it has been overwritten and is saved nowhere".to_owned(),
        }
    }
}
