//! Facts about a function that both the model and the checker need.

pub mod callee_saved;
mod context;
pub mod convention;
pub use crate::mir::flow;
pub mod frame_registers;

pub use context::{Context, Origin};
