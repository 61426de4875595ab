//! Splits IR and MIR into tokens. The reader uses their kinds, and the reducer their places in the
//! text.

use super::cursor::{Cursor, is_word_byte};
use super::error::Result;
use crate::mir::Position;

/// Names and strings are as written, without sigil or quotes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Token<'a> {
    /// A keyword, a type or a number.
    Word(&'a str),
    /// Only in an entity of IR, where a word or a string has a colon after it.
    Label(&'a str),
    Local(&'a str),
    Global(&'a str),
    /// MIR's `&name`.
    External(&'a str),
    Text(&'a str),
    Group(&'a str),
    Metadata(&'a str),
    Open(u8),
    Close,
    Mark(u8),
    /// Only between the instructions of a body.
    LineEnd,
}

/// The token at the cursor, which must not be on a blank. The only error is a quote left open.
#[inline]
pub(super) fn next_token<'a>(cursor: &mut Cursor<'a>) -> Result<Option<Token<'a>>> {
    let first = match cursor.peek() {
        None => return Ok(None),
        Some(b'"' | b'\'' | b'`') => return Ok(Some(Token::Text(cursor.delimited()?))),
        Some(byte) if is_word_byte(byte) => return Ok(Some(Token::Word(cursor.word()))),
        Some(byte) => byte,
    };
    cursor.bump();
    let mut name = || match cursor.peek() {
        Some(b'"') => cursor.delimited(),
        _ => Ok(cursor.word()),
    };
    Ok(Some(match first {
        b'%' => Token::Local(name()?),
        b'@' => Token::Global(name()?),
        b'&' => Token::External(name()?),
        b'#' => Token::Group(cursor.word()),
        b'!' => Token::Metadata(cursor.word()),
        b'(' | b'[' | b'{' | b'<' => Token::Open(first),
        b')' | b']' | b'}' | b'>' => Token::Close,
        _ => Token::Mark(first),
    }))
}

/// The tokens as slices of `text`, with their sigils and quotes, and each `/* */` comment.
///
/// A name takes in a string that touches it, as in `%ir."a b"`. A quote left open runs to the end.
pub fn spans(text: &str) -> impl Iterator<Item = &str> {
    let mut cursor = Cursor::new(text, Position { line: 1, column: 1 });
    std::iter::from_fn(move || {
        while cursor.peek()?.is_ascii_whitespace() {
            cursor.bump();
        }
        let start = cursor;
        if let Some(comment) = cursor.block_comment() {
            return Some(comment);
        }
        let is_name = match next_token(&mut cursor) {
            Ok(Some(Token::Mark(byte))) => !byte.is_ascii(),
            Ok(Some(Token::Text(_) | Token::Open(_) | Token::Close)) => false,
            _ => !cursor.since(&start).ends_with('"'),
        };
        if is_name {
            cursor.skip_while(|byte| is_word_byte(byte) || !byte.is_ascii());
            if cursor.peek() == Some(b'"') {
                _ = cursor.delimited();
            }
        }
        Some(cursor.since(&start))
    })
}

#[cfg(test)]
mod tests {
    use super::spans;

    #[test]
    fn spans_keep_sigils_quotes_and_comments() {
        let text = r#"$al = F &g, %ir."a b", c"x;" /* y */ 'z' é1: !"open"#;
        let expected = r#"$al|=|F|&g|,|%ir."a b"|,|c"x;"|/* y */|'z'|é1|:|!"open"#;
        assert_eq!(spans(text).collect::<Vec<_>>().join("|"), expected);
    }
}
