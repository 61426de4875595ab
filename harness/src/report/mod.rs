//! Reports. They only read records.

mod junit;
mod terminal;

use std::io::{self, Write};

use serde::Serialize;

pub use junit::JUnit;
pub use terminal::Terminal;

/// Writes one line of JSON Lines.
pub fn json_line(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(value)?;
    line.push(b'\n');
    out.write_all(&line)
}
