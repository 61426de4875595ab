//! The checker: whether what llc did is correct. It never imports the model.

mod activity;
pub(crate) mod budget;
pub(crate) mod calls;
mod claims;
pub(crate) mod emitted;
mod encoding;
mod equivalence;
mod fault;
pub(crate) mod frame;
mod layout;
mod liveness;
mod lower;
pub mod meanings;
mod program;
pub mod renames;
mod rules;
pub(crate) mod semantics;
pub(crate) mod unwind;

pub use activity::Activity;
pub use calls::split_calls;
pub use claims::{Claim, returns_plainly};
pub use emitted::{Decoder, Disassembler, Whereabouts};
pub use equivalence::{Answered, Preset, Spot, Witness};
pub use fault::{Fault, Judgement, Rule};

pub use program::{Program, Stage};
pub use rules::Unwinding;
pub use rules::{Comparison, Emitted, Kept, LostValue, emitted, unread_objects};
pub use semantics::{Reading, units};
pub use unwind::{Index, Order, RegisterRule, Row, Table};
