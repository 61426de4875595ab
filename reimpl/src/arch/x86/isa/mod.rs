//! What x86's instructions do. `facts` has the trait, and each other file a family of instructions.

mod bitwise;
mod control;
mod encoding;
mod facts;
mod flags;
mod folding;
mod frame;
mod integer;
mod memory;
mod shuffles;
mod spellings;
mod vector;
mod widths;
mod x87;

use super::X86;

/// Base, scale, index, displacement and segment.
const ADDRESS_OPERANDS: usize = 5;
