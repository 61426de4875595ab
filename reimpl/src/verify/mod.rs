//! The checker: whether what llc did is correct. It never imports the model.

mod calls;
mod claims;
mod fault;
pub(crate) mod frame;
pub(crate) mod isa;
mod liveness;
pub(crate) mod machine;
pub(crate) mod popping;
mod program;
pub mod renames;
mod rules;
pub mod units;

pub use claims::{Claim, returns_plainly};
pub use fault::{Fault, Judgement, Rule};
pub use program::{Program, Stage};
