//! Facts about a function that both the model and the checker need.

pub mod flow;
pub mod frame_registers;
