//! The error of the reader: why a text was refused, and where.

use crate::mir::Position;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}:{}: {cause}", position.line, position.column)]
pub struct ParseError {
    pub position: Position,
    pub cause: Cause,
    /// Inside a mask, a live-out set or a callee-saved list, where llc must refuse at the same place.
    pub in_register_list: bool,
}

impl ParseError {
    pub(super) fn new(position: Position, cause: Cause) -> Self {
        Self {
            position,
            cause,
            in_register_list: false,
        }
    }

    pub(super) fn syntax(position: Position, message: impl Into<String>) -> Self {
        Self::new(position, Cause::Syntax(message.into()))
    }

    pub(super) fn in_register_list(self) -> Self {
        Self {
            in_register_list: true,
            ..self
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Cause {
    #[error("the target has no register `{0}`")]
    UnknownRegister(String),
    #[error("the target has no opcode `{0}`")]
    UnknownOpcode(String),
    #[error("the target has no register mask `{0}`")]
    UnknownMask(String),
    #[error("brackets nest deeper than the limit of {}", super::MAX_NESTING)]
    TooDeep,
    #[error("{0}")]
    Syntax(String),
}

pub(super) type Result<T> = std::result::Result<T, ParseError>;
