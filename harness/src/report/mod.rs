//! The reports of a run, in each format. They read records, and judge nothing.

mod changes;
mod digest;
mod evidence;
mod github;
mod html;
mod junit;
mod markdown;
mod overview;
mod sentences;
mod terminal;

use std::io::{self, Write};

use serde::Serialize;

pub use crate::verdict::{printable, printable_lines};
pub use digest::{Digest, Finding, Standing};
pub use github::{annotations, github_summary};
pub use html::html;
pub use junit::JUnit;
pub use markdown::markdown;
pub use overview::JsonSummary;
#[doc(hidden)]
pub use sentences::counted;
pub use terminal::Terminal;

/// Writes one line of JSON Lines.
pub fn json_line(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(value)?;
    line.push(b'\n');
    out.write_all(&line)
}
