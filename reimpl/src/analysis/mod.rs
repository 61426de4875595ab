//! Facts about a function that both the model and the checker need.

pub mod callee_saved;
pub mod flow;
pub mod frame_registers;
