//! Hashes a compilation's code and flags, so that a baseline can tell a fixed llc from an edited case.

use crate::input::case::Case;
use crate::llc::{Flags, Input, Language};
use crate::verdict::Fingerprint;

/// Comments are left out, since a case's expectations change when its fault is fixed.
pub(super) fn fingerprint(case: &Case, flags: &Flags) -> Option<String> {
    let mut words: Vec<_> = flags.words().collect();
    words.sort_unstable();
    let start = Fingerprint::default().and(words.join(" "));
    let lines = case.text.lines().map(str::trim);
    let code = lines.filter(|line| !line.is_empty() && !line.starts_with([';', '#']));
    let whole = match (case.language, case.input()) {
        (Language::Bitcode, Input::File(path)) => start.and_file(path).ok()?,
        _ => code.fold(start, Fingerprint::and),
    };
    Some(whole.to_string())
}
