//! Describes briefly how two results differ: llc's and the model's, or those of two versions of llc.

pub mod operands;
mod registers;
mod versions;

use similar::TextDiff;

pub use registers::{abbreviate_masks, describe_mask, diverging_sets, names, shortened};
pub use versions::{Grouping, could_have_shown};

const MAX_DIFF_LINES: usize = 40;

/// A short unified diff, in which `-` is llc and `+` is the model.
pub fn diff(llc: &str, model: &str) -> String {
    let whole = TextDiff::from_lines(llc, model)
        .unified_diff()
        .context_radius(2)
        .missing_newline_hint(false)
        .header("llc", "model")
        .to_string();
    let mut lines = whole.split_inclusive('\n');
    let mut shown: String = lines.by_ref().take(MAX_DIFF_LINES).collect();
    if let left_out @ 1.. = lines.count() {
        shown.push_str(&format!("... and {left_out} more lines\n"));
    }
    shown
}
