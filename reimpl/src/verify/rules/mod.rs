//! The rules. Each visits the result of an analysis and reports what is wrong.

mod call_mask;
mod emitted;
mod losses;
mod operands;
mod preserved;
mod unwind;
mod values;
mod waste;

pub use emitted::{Emitted, emitted, unread_objects};
pub use unwind::Unwinding;
pub use values::{Comparison, Kept, LostValue};
