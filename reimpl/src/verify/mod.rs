//! The checker: whether what llc did is correct. It never imports the model.

mod call_mask;
mod calls;
mod claims;
mod fault;
mod isa;
mod liveness;
mod machine;
mod popping;
mod preserved;
mod program;
pub mod renames;
pub mod units;
mod values;
mod waste;

pub use claims::{Claim, returns_plainly};
pub use fault::{Fault, Judgement, Rule};
pub use program::{Program, Stage};
