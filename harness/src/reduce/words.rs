//! Helpers that edit a line of IR or MIR by its tokens, whichever version of LLVM wrote it.

use std::ops::Range;

pub use regdiff_reimpl::text::spans as tokens;

fn nesting(token: &str) -> isize {
    match token {
        "(" | "[" | "{" | "<" => 1,
        ")" | "]" | "}" | ">" => -1,
        _ => 0,
    }
}

/// How many more brackets the text opens than it closes.
pub fn open_brackets(text: &str) -> isize {
    tokens(text).map(nesting).sum()
}

/// Tokens, but a pair of brackets and all between them is one piece.
pub fn pieces(text: &str) -> Vec<&str> {
    let mut pieces: Vec<&str> = Vec::new();
    let mut depth = 0;
    for token in tokens(text) {
        match pieces.last_mut() {
            Some(group) if depth > 0 => *group = between(text, group, token),
            _ => pieces.push(token),
        }
        depth = (depth + nesting(token)).max(0);
    }
    pieces
}

/// Where `part`, which is a slice of `text`, lies in it.
pub fn span(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}

/// From the start of one slice of `text` to the end of another.
pub fn between<'a>(text: &'a str, first: &str, last: &str) -> &'a str {
    &text[span(text, first).start..span(text, last).end]
}

/// The slice of `text` that consecutive pieces of it cover.
pub fn covering<'a>(text: &'a str, pieces: &[&str]) -> &'a str {
    match pieces.first().zip(pieces.last()) {
        Some((first, last)) => between(text, first, last),
        None => &text[text.len()..],
    }
}

/// A piece less its brackets.
pub fn inside(group: &str) -> &str {
    let inner = group.get(1..group.len().saturating_sub(1));
    inner.unwrap_or(&group[..0])
}

/// The items between the commas that are in no bracket.
pub fn list(text: &str) -> Vec<&str> {
    let pieces = pieces(text);
    let items = pieces.split(|piece| *piece == ",");
    items
        .filter(|item| !item.is_empty())
        .map(|item| covering(text, item))
        .collect()
}

/// The text with some of its tokens replaced.
pub fn rewrite(text: &str, mut replace: impl FnMut(&str) -> Option<String>) -> String {
    let edits = tokens(text).filter_map(|token| Some((token, replace(token)?)));
    splice(text, edits)
}

/// The text with some slices of it, given in order, replaced.
pub fn splice<'a>(text: &'a str, edits: impl IntoIterator<Item = (&'a str, String)>) -> String {
    let (mut edited, mut copied) = (String::with_capacity(text.len()), 0);
    for (old, new) in edits {
        let old = span(text, old);
        let gap = &text[copied.min(old.start)..old.start];
        edited.push_str(if new.is_empty() { gap.trim_end() } else { gap });
        edited.push_str(&new);
        copied = copied.max(old.end);
    }
    edited + &text[copied..]
}

/// The text less some slices of it, given in order.
pub fn without<'a>(text: &'a str, parts: impl IntoIterator<Item = &'a str>) -> String {
    let edits = parts.into_iter().map(|part| (part, String::new()));
    splice(text, edits).trim().to_owned()
}

/// The line up to its `;` comment.
pub fn uncommented(line: &str) -> &str {
    let comment = line
        .contains(';')
        .then(|| tokens(line).find(|token| *token == ";"));
    let end = comment.flatten().map(|mark| span(line, mark).start);
    line[..end.unwrap_or(line.len())].trim()
}

/// A name less its sigil and quotes.
pub fn bare(name: &str) -> &str {
    name.trim_start_matches(['@', '%'])
        .trim_matches(['"', '\''])
}

/// The name with `suffix` added, inside any quotes.
pub fn suffixed(name: &str, suffix: &str) -> String {
    let stem = name.trim_end_matches(['"', '\'']);
    format!("{stem}{suffix}{}", &name[stem.len()..])
}

pub fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn brackets_and_quotes_hide_their_commas_and_semicolons() {
        let line = r#"call void @"é;(" (i8 1, <2 x i8> <i8 1, i8 2>), !a !0 ; note"#;
        let items = list(uncommented(line));
        assert_eq!(items[1], "!a !0");
        let arguments = *pieces(items[0]).last().unwrap();
        assert_eq!(list(inside(arguments)), ["i8 1", "<2 x i8> <i8 1, i8 2>"]);
    }

    #[test]
    fn only_whole_names_are_rewritten() {
        let renamed = rewrite(r#"%a = add %a.b, "%a""#, |token| {
            (token == "%a").then(|| suffixed("%\"x y\"", ".1"))
        });
        assert_eq!(renamed, r#"%"x y.1" = add %a.b, "%a""#);
    }
}
