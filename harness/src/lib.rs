//! Checks the machine code that LLVM's `llc` generates: its values, its calling conventions and its
//! unwind tables.
//!
//! Most people want the `regdiff` command. This library lets a project run its own folder of cases
//! under `cargo test`: see [`Trials`], which is the whole of its stable API.

// The command is built on these, in this order: a module imports only from those before it.
#[doc(hidden)]
pub mod process;

#[doc(hidden)]
pub mod llc;

#[doc(hidden)]
pub mod tables;

#[doc(hidden)]
pub mod verdict;

#[doc(hidden)]
pub mod output;

#[doc(hidden)]
pub mod input;

#[doc(hidden)]
pub mod baseline;

#[doc(hidden)]
pub mod compare;

#[doc(hidden)]
pub mod check;

#[doc(hidden)]
pub mod run;

#[doc(hidden)]
pub mod explain;

#[doc(hidden)]
pub mod generate;

#[doc(hidden)]
pub mod reduce;

#[doc(hidden)]
pub mod bug;

#[doc(hidden)]
pub mod sweep;

#[doc(hidden)]
pub mod report;

mod trials;

mod arch;

pub use trials::Trials;
