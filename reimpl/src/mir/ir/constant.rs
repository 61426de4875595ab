//! The values of constants, as far as their text gives their bytes.

use super::Type;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Constant {
    /// An integer, or the bits of a floating-point number.
    Number {
        bits: u32,
        value: u128,
    },
    Text(Box<[u8]>),
    /// The address of the global with this name, plus so many bytes.
    Address(Box<str>, i64),
    /// A vector, an array or a structure. A packed one has no room between its members.
    Members {
        members: Box<[Constant]>,
        is_packed: bool,
    },
    Zero(Type),
    Undefined(Type),
    /// An expression, or a number of a kind that is not read.
    Unread(Type),
}
