//! Reading and printing MIR, and reading the facts in IR.

mod assembly;
mod body;
mod cursor;
mod decoded;
mod documents;
mod error;
mod header;
mod instr;
mod ir;
mod lexer;
mod memory;
mod module;
mod operand;
mod print;
mod registers;
mod yaml;

pub use cursor::unescape;
pub use decoded::parse_decoded;
pub use error::{Cause, ParseError};
pub use ir::{find_triple, parse_constant};
pub use lexer::spans;
pub use module::{Series, parse_module, parse_printed};
pub use print::{print_function, print_instr, print_module, print_operand, print_reg};

/// Brackets in IR, YAML and operands may nest this deep.
pub const MAX_NESTING: usize = 256;
