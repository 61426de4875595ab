//! The paths under which cases and their sources were first published.

pub use crate::input::case::*;
pub use crate::input::{Configuration, Source, collect, read_text};
