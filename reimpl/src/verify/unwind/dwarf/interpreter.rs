//! Runs the instructions of a CIE or an FDE.

use std::rc::Rc;

use gimli::{CallFrameInstruction as Op, FrameDescriptionEntry, UnwindExpression};

use super::Bytes;
use crate::verify::unwind::directive::Change;
use crate::verify::unwind::{Refusal, RegisterRule, Row, Unwinder};

pub struct Interpreter<'p> {
    pub unwinder: &'p Unwinder<'p>,
    pub fde: &'p FrameDescriptionEntry<Bytes<'p>>,
    pub section: &'p [u8],
    pub with_pc: bool,
}

impl Interpreter<'_> {
    /// The rows, each with the offset from which it holds.
    pub fn run(&self, ops: &[Op<usize>], initial: &Row) -> Result<Vec<(u64, Rc<Row>)>, Refusal> {
        let (mut rows, mut remembered) = (Vec::new(), Vec::new());
        let (mut offset, mut row) = (0_u64, initial.clone());
        for op in ops {
            let next = match *op {
                Op::AdvanceLoc { delta } => {
                    let unit = self.fde.cie().code_alignment_factor();
                    offset.saturating_add(unit.saturating_mul(delta.into()))
                }
                Op::SetLoc { address } => address.saturating_sub(self.fde.initial_address()),
                Op::RememberState => {
                    remembered.push(row.clone());
                    continue;
                }
                Op::RestoreState => {
                    row.is_broken = true;
                    row = remembered.pop().unwrap_or(row);
                    continue;
                }
                _ => {
                    if let Some(change) = self.change(op)? {
                        row.apply(change, initial, self.unwinder.machine);
                    }
                    continue;
                }
            };
            rows.push((offset, Rc::new(row.clone())));
            offset = next.max(offset);
        }
        rows.push((offset, Rc::new(row)));
        Ok(rows)
    }

    fn change(&self, op: &Op<usize>) -> Result<Option<Change>, Refusal> {
        let scaled = |offset: i64| offset.wrapping_mul(self.fde.cie().data_alignment_factor());
        let reg = |register: gimli::Register| self.unwinder.register(register.0);
        let bytes = |it: UnwindExpression<usize>| {
            let bytes = self.section.get(it.offset..it.offset + it.length);
            Rc::from(bytes.unwrap_or_default())
        };
        let (column, rule) = match *op {
            Op::DefCfa { register, offset } => {
                return Ok(Some(Change::Cfa(reg(register)?, Some(offset as i64))));
            }
            Op::DefCfaSf {
                register,
                factored_offset,
            } => {
                let offset = scaled(factored_offset);
                return Ok(Some(Change::Cfa(reg(register)?, Some(offset))));
            }
            Op::DefCfaRegister { register } => return Ok(Some(Change::Cfa(reg(register)?, None))),
            Op::DefCfaOffset { offset } => return Ok(Some(Change::CfaOffset(offset as i64))),
            Op::DefCfaOffsetSf { factored_offset } => {
                return Ok(Some(Change::CfaOffset(scaled(factored_offset))));
            }
            Op::DefCfaExpression { expression } => {
                return Ok(Some(Change::CfaExpression(bytes(expression))));
            }
            Op::Restore { register } => return Ok(reg(register).ok().map(Change::Restore)),
            Op::NegateRaState => {
                let with_pc = self.with_pc;
                return Ok(Some(Change::NegateSigning { with_pc }));
            }
            Op::Undefined { register } => (register, Some(RegisterRule::Undefined)),
            Op::SameValue { register } => (register, None),
            Op::Offset {
                register,
                factored_offset: offset,
            } => (register, Some(RegisterRule::Offset(scaled(offset as i64)))),
            Op::OffsetExtendedSf {
                register,
                factored_offset: offset,
            } => (register, Some(RegisterRule::Offset(scaled(offset)))),
            Op::ValOffset {
                register,
                factored_offset: offset,
            } => (
                register,
                Some(RegisterRule::ValueOffset(scaled(offset as i64))),
            ),
            Op::ValOffsetSf {
                register,
                factored_offset: offset,
            } => (register, Some(RegisterRule::ValueOffset(scaled(offset)))),
            Op::Register {
                dest_register,
                src_register,
            } => {
                let holder =
                    reg(src_register).map_or(RegisterRule::Undefined, RegisterRule::Register);
                (dest_register, Some(holder))
            }
            Op::Expression {
                register,
                expression,
            } => (register, Some(RegisterRule::Expression(bytes(expression)))),
            Op::ValExpression {
                register,
                expression,
            } => (
                register,
                Some(RegisterRule::ValueExpression(bytes(expression))),
            ),
            _ => return Ok(None),
        };
        // No convention of C preserves a register without a name here, so its rule decides nothing.
        Ok(reg(column).ok().map(|column| Change::Rule(column, rule)))
    }
}
