//! What each folder tells the checker, held against LLVM's masks and against `tests/fixtures`.

mod abi;
mod masks;
mod steps;
#[path = "../../../tests/fixtures/table.rs"]
mod table;

use crate::mir::Module;
use crate::target::Target;
use crate::text::parse_module;
