//! One row of the unwind table: how to find the CFA, and each register's value in the caller.

use std::rc::Rc;

use super::directive::Change;
use crate::reg::PhysReg;
use crate::verify::semantics::Machine;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    /// The canonical frame address is this register plus this offset, unless there is an expression.
    pub cfa: (PhysReg, i64),
    /// The offset from which LLVM's assembler counts an adjustment. `restore_state` does not bring it back.
    pub(super) stated_offset: i64,
    pub cfa_expression: Option<Rc<[u8]>>,
    /// A register without one still holds the caller's value.
    pub rules: Vec<(PhysReg, RegisterRule)>,
    /// Whether the return address carries a signature.
    pub is_signed: bool,
    /// The signature covers the directive's own address, so the directive comes before the instruction.
    pub signs_with_pc: bool,
    /// A directive before it recalls a state that was never remembered, at which an unwinder gives up.
    pub is_broken: bool,
}

/// DWARF 5, section 6.4.1. Offsets count from the CFA, and an expression starts with the CFA on its stack.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RegisterRule {
    Undefined,
    Offset(i64),
    ValueOffset(i64),
    Register(PhysReg),
    /// In memory, at an offset from a register that is not the CFA's.
    Beside(PhysReg, i64),
    Expression(Rc<[u8]>),
    ValueExpression(Rc<[u8]>),
}

impl Row {
    pub(crate) fn initial(machine: &Machine) -> Self {
        let pushed = (machine.link, RegisterRule::Offset(-machine.word));
        Self {
            cfa: (machine.stack_pointer, machine.roles.cfa_offset),
            stated_offset: machine.roles.cfa_offset,
            cfa_expression: None,
            rules: Vec::from_iter(machine.roles.call_pushes_return_address.then_some(pushed)),
            is_signed: false,
            signs_with_pc: false,
            is_broken: false,
        }
    }

    /// LLVM names a column by any of the registers that share its number, such as w30 for x30.
    pub(crate) fn rule(&self, reg: PhysReg, machine: &Machine) -> Option<&RegisterRule> {
        let mut rules = self.rules.iter();
        rules
            .find(|(column, _)| machine.tables.overlaps(*column, reg))
            .map(|(_, rule)| rule)
    }

    pub(super) fn apply(&mut self, change: Change, initial: &Self, machine: &Machine) {
        match change {
            Change::Cfa(reg, offset) => {
                self.cfa = (reg, offset.unwrap_or(self.cfa.1));
                self.stated_offset = offset.unwrap_or(self.stated_offset);
                self.cfa_expression = None;
            }
            // In libgcc and libunwind alike, a new offset leaves an expression in force.
            Change::CfaOffset(offset) => (self.cfa.1, self.stated_offset) = (offset, offset),
            Change::AdjustCfa(amount) => {
                let offset = self.stated_offset.wrapping_add(amount);
                self.apply(Change::CfaOffset(offset), initial, machine)
            }
            Change::CfaExpression(bytes) => self.cfa_expression = Some(bytes),
            Change::Rule(reg, rule) => self.set(reg, rule, machine),
            Change::RelativeOffset(reg, offset) => {
                let rule = RegisterRule::Offset(offset.wrapping_sub(self.stated_offset));
                self.set(reg, Some(rule), machine)
            }
            Change::Restore(reg) => self.set(reg, initial.rule(reg, machine).cloned(), machine),
            Change::NegateSigning { with_pc } => {
                (self.is_signed, self.signs_with_pc) = (!self.is_signed, with_pc)
            }
        }
    }

    pub(super) fn set(&mut self, reg: PhysReg, rule: Option<RegisterRule>, machine: &Machine) {
        self.rules
            .retain(|(column, _)| !machine.tables.overlaps(*column, reg));
        self.rules.extend(rule.map(|rule| (reg, rule)));
    }
}
