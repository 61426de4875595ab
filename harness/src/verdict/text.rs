//! Escapes control characters in names and messages, so that they cannot forge a line of a report or
//! break its format.

use std::fmt::Write;

/// One line that steers no terminal and is legal in XML. Any other character is spelt as IR spells
/// it in a name, such as `\0A`.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if is_plain(c) {
            shown.push(c);
            continue;
        }
        for byte in c.encode_utf8(&mut [0; 4]).bytes() {
            // Writing to a string cannot fail.
            let _ = write!(shown, "\\{byte:02X}");
        }
    }
    shown
}

/// The same for a text that is meant to have lines.
pub fn printable_lines(text: &str) -> String {
    text.split('\n')
        .map(printable)
        .collect::<Vec<_>>()
        .join("\n")
}

fn is_plain(c: char) -> bool {
    let breaks_or_turns_line = matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let is_noncharacter = matches!(c, '\u{fdd0}'..='\u{fdef}') || u32::from(c) & 0xfffe == 0xfffe;
    c == '\t' || !(c.is_control() || breaks_or_turns_line || is_noncharacter)
}
