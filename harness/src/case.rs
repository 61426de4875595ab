//! Re-exports parts of `input` under the paths that they had in version 0.1.0.

pub use crate::input::case::*;
pub use crate::input::{Configuration, Source, collect, read_text};
