//! What a block's branch says about the stack pointer: where a probing loop ends, or what it equals.

use super::lifted::Lifted;
use crate::mir::Operand;
use crate::reg::PhysReg;
use crate::verify::semantics::{Cell, Machine, Op, Term, Terms};

/// What ends a loop of one block.
#[derive(Clone, Copy)]
pub enum Limit {
    /// The stack pointer reaches what this register holds.
    Address(PhysReg),
    /// It has gone round as often as this register said.
    Count(PhysReg),
    /// Each round takes `step` from what is `left`, until less than a step remains.
    Remainder { left: PhysReg, step: PhysReg },
}

/// The block goes to the one of number `to` if the stack pointer equals `reg`, or if it does not.
#[derive(Clone, Copy)]
pub struct StackTest {
    pub reg: PhysReg,
    pub to: u32,
    pub if_equal: bool,
}

/// A block's last conditional branch. It goes to the block of number `to` if `test` has this truth.
pub struct Branch<'b> {
    terms: &'b Terms,
    machine: &'b Machine<'b>,
    /// The block, up to and with the branch.
    code: &'b [Lifted<'b>],
    test: Term,
    truth: bool,
    to: u32,
}

impl<'b> Branch<'b> {
    pub fn of(block: &'b [Lifted<'b>], terms: &'b Terms, machine: &'b Machine) -> Option<Self> {
        let last = block.iter().rposition(|it| it.step.condition.is_some())?;
        let to = block[last].instr.operands.iter().find_map(|it| match it {
            Operand::Block(number) => Some(*number),
            _ => None,
        })?;
        let (test, truth) = terms.positive(block[last].step.condition?);
        let mut branch = Self {
            terms,
            machine,
            code: &block[..=last],
            test,
            truth,
            to,
        };
        if let Some(test) = branch.through_flags() {
            let (test, same) = terms.positive(test);
            (branch.test, branch.truth) = (test, truth == same);
        }
        Some(branch)
    }

    /// The test in terms of what the instruction before the branch compares, if that sets only flags.
    fn through_flags(&self) -> Option<Term> {
        let (_, earlier) = self.code.split_last()?;
        let writer = earlier.iter().rfind(|it| !it.writes.is_empty())?;
        let [(flags, value)] = writer.step.writes[..] else {
            return None;
        };
        let is_flags = |term| self.terms.op(term) == Op::Entry(flags);
        let (reg, machine) = (writer.writes[0].reg, self.machine);
        let holds_data = machine.is_stack(reg) || machine.tables.in_allocatable_class(reg);
        let replace = |term, _: &[Term]| is_flags(term).then_some(value);
        let mut rewriter = self.terms.rewriter(|_, traits| traits.is_open, replace);
        (!holds_data && writer.step.guard.is_none()).then(|| rewriter.rewrite(self.test))
    }

    /// The two registers that the test compares.
    fn compared(&self) -> Option<[PhysReg; 2]> {
        let &[one, other] = &self.terms.arguments(self.test)[..] else {
            return None;
        };
        let register = |term| self.code.last()?.register(term, self.terms, self.machine);
        Some([register(one)?, register(other)?])
    }

    /// A probing realignment skips its loop if the stack is aligned already.
    pub fn stack_test(&self) -> Option<StackTest> {
        let pair = self
            .compared()
            .filter(|_| self.terms.op(self.test) == Op::Equal)?;
        let stack = pair.iter().position(|&reg| self.machine.is_stack(reg))?;
        Some(StackTest {
            reg: pair[1 - stack],
            to: self.to,
            if_equal: self.truth,
        })
    }

    /// For the branch of a loop whose only block has this number.
    pub fn limit(&self, block: u32) -> Option<Limit> {
        let repeats_if_true = (self.to == block) == self.truth;
        match (self.terms.op(self.test), repeats_if_true) {
            (Op::Equal, false) => match self.stack_test() {
                Some(test) => Some(Limit::Address(test.reg)),
                None => self.count(),
            },
            (Op::Less { signed: false }, true) => {
                let [limit, stack] = self.compared()?;
                self.machine
                    .is_stack(stack)
                    .then_some(Limit::Address(limit))
            }
            (Op::Less { signed: true }, false) => self.remainder(),
            _ => None,
        }
    }

    /// The branch itself takes one from a register, and goes round again unless that leaves zero.
    fn count(&self) -> Option<Limit> {
        let (terms, branch) = (self.terms, self.code.last()?);
        let &(counter, left) = branch.writes.first()?.values.last()?;
        let (old, change) = terms.unoffset(left);
        let is_counter = branch.register(old, terms, self.machine) == Some(counter);
        (is_counter && change == -1 && terms.is_zero(left) == self.test)
            .then_some(Limit::Count(counter))
    }

    fn remainder(&self) -> Option<Limit> {
        let (terms, [left, step]) = (self.terms, self.compared()?);
        let values = terms.arguments(self.test);
        let cell = |reg| Cell::Register(self.machine.lanes.whole(reg));
        let writes = self.code.iter().flat_map(|it| &it.step.writes);
        let writes = writes.filter(|write| write.0 == cell(left) || write.0 == cell(step));
        let expected = (cell(left), terms.subtract(values[0], values[1]));
        writes
            .eq([&expected])
            .then_some(Limit::Remainder { left, step })
    }
}
