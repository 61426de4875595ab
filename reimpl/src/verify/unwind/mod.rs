//! Reads unwind tables, and says what an unwinder would do at each instruction.
//!
//! Every format comes down to a [`Row`] for each address. `table` makes the rows of a function's
//! directives, and a [`TableFormat`] those of an entry in the object: `dwarf` and `compact` here, and the
//! others in their targets' folders. `index` finds the entries by address. `call_sites` and `funclets`
//! read what a personality routine reads, to learn where an exception lands.

mod call_sites;
pub(crate) mod compact;
mod directive;
mod dwarf;
pub(crate) mod format;
mod funclets;
mod index;
mod row;
mod table;
pub(crate) mod undo;

pub(crate) use call_sites::{Action, CallSites};
pub(crate) use dwarf::Dwarf;
pub(crate) use format::{Entry, Handler, Refusal, TableFormat, Unwinder};
pub(crate) use funclets::{Destination, Scopes, States};
pub use index::Index;
pub(crate) use index::{Listed, Listing};
pub use row::{RegisterRule, Row};
pub(crate) use table::is_unprinted;
pub use table::{Order, Table};
