//! Variant scheduling classes, as decision trees over an instruction's operands.
//!
//! A tree is `is TIMING`, `unknown`, or `TEST OPERAND VALUE` followed by the trees for yes and no.

use super::{Fields, ScheduleError};
use crate::reg::PhysReg;

/// As much of an operand as scheduling predicates look at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OperandShape {
    Reg(PhysReg),
    Imm(i64),
    Global,
    Other,
}

#[derive(Debug)]
pub(super) enum Variant {
    Timing(usize),
    Unknown,
    Branch {
        operand: usize,
        test: Test,
        yes: Box<Variant>,
        no: Box<Variant>,
    },
}

#[derive(Debug)]
pub(super) enum Test {
    Is(OperandShape),
    SameRegAs(usize),
    AnyReg,
    AnyImm,
}

impl Variant {
    pub(super) fn parse(fields: &mut Fields) -> Result<Self, ScheduleError> {
        let test = match fields.word()? {
            "is" => return Ok(Self::Timing(fields.number()?)),
            "unknown" => return Ok(Self::Unknown),
            test => test,
        };
        let operand = fields.number()?;
        let value: u16 = fields.number()?;
        let test = match test {
            "same" => Test::SameRegAs(value.into()),
            "reg" => Test::Is(OperandShape::Reg(PhysReg(value))),
            "imm" => Test::Is(OperandShape::Imm(value.into())),
            "global" => Test::Is(OperandShape::Global),
            "any-reg" => Test::AnyReg,
            "any-imm" => Test::AnyImm,
            _ => return Err(ScheduleError::Damaged),
        };
        Ok(Self::Branch {
            operand,
            test,
            yes: Box::new(Self::parse(fields)?),
            no: Box::new(Self::parse(fields)?),
        })
    }

    pub(super) fn resolve(&self, shape_of: &impl Fn(usize) -> OperandShape) -> Option<usize> {
        match self {
            Self::Timing(index) => Some(*index),
            Self::Unknown => None,
            Self::Branch {
                operand,
                test,
                yes,
                no,
            } => {
                let shape = shape_of(*operand);
                let is_reg = matches!(shape, OperandShape::Reg(_));
                let holds = match test {
                    Test::Is(wanted) => shape == *wanted,
                    Test::SameRegAs(other) => is_reg && shape == shape_of(*other),
                    Test::AnyReg => is_reg,
                    Test::AnyImm => matches!(shape, OperandShape::Imm(_)),
                };
                if holds { yes } else { no }.resolve(shape_of)
            }
        }
    }
}
