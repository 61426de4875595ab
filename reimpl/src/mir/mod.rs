//! Machine IR as data. What no check interprets is kept as text, so that it can be printed back.

mod assembly;
pub mod flow;
mod frame;
mod function;
mod instr;
pub mod ir;
mod memory;
mod operand;

use std::sync::Arc;

pub use frame::{Frame, FrameObject, FrameRef, ObjectKind};
pub use function::{Block, Function, LiveIn, Properties, Successor};
pub use instr::Instr;
pub use ir::{Ir, IrFunction};
pub use memory::{Atomicity, MemBase, MemOperand};
pub use operand::{Immediate, MaskOperand, Operand, RegFlags, RegOperand, Symbol, VirtualOperand};

/// One `.mir` file.
#[derive(Clone, Debug, Default)]
pub struct Module {
    /// The embedded IR as written, indentation included.
    pub ir_text: Option<Arc<str>>,
    /// Without embedded IR, this holds the `void ()` function that llc makes up for each name.
    pub ir: Arc<Ir>,
    pub functions: Vec<Function>,
    pub warnings: Vec<Warning>,
}

impl Module {
    pub fn function(&self, name: &str) -> Option<&Function> {
        self.functions.iter().find(|function| function.name == name)
    }

    /// The IR function behind a machine function of this module.
    pub fn ir_function(&self, function: &Function) -> &IrFunction {
        &self.ir.functions[function.ir_index]
    }
}

/// A place in a file. Both count from 1, and columns count bytes, as llc's do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

/// Something that llc accepts silently although the author hardly meant it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning {
    pub position: Position,
    pub message: String,
}
