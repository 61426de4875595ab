//! A scanner over MIR or IR text that knows its line and column.

use std::borrow::Cow;

use super::error::{ParseError, Result};
use crate::mir::Position;

#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    text: &'a str,
    offset: usize,
    line: u32,
    /// Where column 1 of this line would be; negative for a text that starts within a line.
    line_start: isize,
}

pub(super) fn is_word_byte(byte: u8) -> bool {
    static TABLE: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], 0u8);
        while byte.is_ascii() {
            table[byte as usize] =
                byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.' | b'$');
            byte += 1;
        }
        table
    };
    TABLE[usize::from(byte)]
}

/// Each line with its line feed, like `split_inclusive`, which is several times slower.
pub(super) fn lines(text: &str) -> impl Iterator<Item = &str> {
    let ends = memchr::memchr_iter(b'\n', text.as_bytes()).map(|offset| offset + 1);
    let lines = ends.chain([text.len()]).scan(0, |start, end| {
        Some(&text[std::mem::replace(start, end)..end])
    });
    lines.filter(|line| !line.is_empty())
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str, start: Position) -> Self {
        Self {
            text,
            offset: 0,
            line: start.line,
            line_start: 1 - start.column as isize,
        }
    }

    pub fn position(&self) -> Position {
        Position {
            line: self.line,
            column: (self.offset as isize - self.line_start + 1) as u32,
        }
    }

    pub fn error(&self, message: impl Into<String>) -> ParseError {
        ParseError::syntax(self.position(), message)
    }

    pub fn rest(&self) -> &'a str {
        &self.text[self.offset..]
    }

    /// The same, without the cost of finding a character boundary.
    fn bytes(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.offset..]
    }

    /// The text between an earlier copy of this cursor and here.
    pub fn since(&self, start: &Self) -> &'a str {
        &self.text[start.offset..self.offset]
    }

    pub fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.offset).copied()
    }

    /// Steps over one character.
    #[inline]
    pub fn bump(&mut self) {
        match self.peek() {
            Some(byte) if byte.is_ascii() => _ = self.eat(byte),
            _ => self.offset += self.rest().chars().next().map_or(0, char::len_utf8),
        }
    }

    /// `byte` must be ASCII.
    #[inline]
    pub fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.offset += usize::from(found);
        if found && byte == b'\n' {
            self.line += 1;
            self.line_start = self.offset as isize;
        }
        found
    }

    #[inline]
    pub fn eat_prefix(&mut self, prefix: &str) -> bool {
        let found = self.bytes().starts_with(prefix.as_bytes());
        if found {
            self.offset += prefix.len();
        }
        found
    }

    /// Consumes `byte` and the blanks around it.
    pub fn expect(&mut self, byte: u8) -> Result<()> {
        if !self.eat_token(byte) {
            return Err(self.error(format!("expected `{}`", byte as char)));
        }
        Ok(())
    }

    /// Skips blanks, then consumes `byte` and the blanks after it if it is there.
    #[inline]
    pub fn eat_token(&mut self, byte: u8) -> bool {
        self.skip_blanks();
        let found = self.eat(byte);
        self.skip_blanks();
        found
    }

    /// `keep` must refuse newlines, and treat all bytes outside ASCII alike.
    #[inline]
    pub fn take_while(&mut self, keep: impl Fn(u8) -> bool) -> &'a str {
        let start = *self;
        self.skip_while(keep);
        self.since(&start)
    }

    #[inline]
    pub fn skip_while(&mut self, keep: impl Fn(u8) -> bool) {
        while self.peek().is_some_and(&keep) {
            self.offset += 1;
        }
    }

    pub fn word(&mut self) -> &'a str {
        self.take_while(is_word_byte)
    }

    pub fn peek_word(&self) -> &'a str {
        self.clone().word()
    }

    /// Consumes `word` and the blanks after it if it is the whole next word.
    #[inline]
    pub fn eat_word(&mut self, word: &str) -> bool {
        let found =
            self.bytes().starts_with(word.as_bytes()) && self.peek_word().len() == word.len();
        if found {
            self.offset += word.len();
            self.skip_blanks();
        }
        found
    }

    pub fn number(&mut self) -> Result<u32> {
        let start = *self;
        let digits = self.take_while(|byte| byte.is_ascii_digit());
        digits
            .parse()
            .map_err(|_| start.error("expected a number below 2^32"))
    }

    #[inline]
    pub fn skip_spaces(&mut self) {
        self.skip_while(|byte| matches!(byte, b' ' | b'\t' | b'\r'));
    }

    pub fn skip_to_line_end(&mut self) {
        self.offset += memchr::memchr(b'\n', self.bytes()).unwrap_or(self.bytes().len());
    }

    /// Skips spaces and comments, but not the end of the line.
    #[inline(always)]
    pub fn skip_blanks(&mut self) {
        self.skip_spaces();
        if matches!(self.peek(), Some(b';' | b'/')) {
            self.skip_comments();
        }
    }

    #[cold]
    fn skip_comments(&mut self) {
        loop {
            self.skip_spaces();
            match self.peek() {
                Some(b';') => return self.skip_to_line_end(),
                Some(b'/') if self.block_comment().is_some() => {}
                _ => return,
            }
        }
    }

    /// Consumes `/* ... */` and returns it.
    pub fn block_comment(&mut self) -> Option<&'a str> {
        let start = *self;
        if !self.eat_prefix("/*") {
            return None;
        }
        while self.peek().is_some() && !self.eat_prefix("*/") {
            self.bump();
        }
        Some(self.since(&start))
    }

    pub fn skip_blank_lines(&mut self) {
        self.skip_blanks();
        while self.eat(b'\n') {
            self.skip_blanks();
        }
    }

    pub fn at_line_end(&self) -> bool {
        matches!(self.peek(), None | Some(b'\n'))
    }

    /// What stands between the delimiter at the cursor and the next one.
    pub fn delimited(&mut self) -> Result<&'a str> {
        let opening = *self;
        let delimiter = self.peek();
        self.bump();
        let start = *self;
        loop {
            self.take_while(|byte| Some(byte) != delimiter && byte != b'\n');
            if !self.eat(b'\n') {
                break;
            }
        }
        let content = self.since(&start);
        if self.peek().is_none() {
            return Err(opening.error("this quote is never closed"));
        }
        self.bump();
        Ok(content)
    }

    /// A bare or quoted name, with its `\XX` escapes decoded.
    pub fn name(&mut self) -> Result<Cow<'a, str>> {
        match self.peek() {
            Some(b'"') => self.delimited().map(unescape),
            _ => Ok(Cow::Borrowed(self.word())),
        }
    }
}

pub fn unescape(text: &str) -> Cow<'_, str> {
    if !text.contains('\\') {
        return Cow::Borrowed(text);
    }
    Cow::Owned(String::from_utf8_lossy(&unescape_bytes(text)).into_owned())
}

pub fn unescape_bytes(text: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(text.len());
    let mut index = 0;
    while let Some(&byte) = text.as_bytes().get(index) {
        let code = text
            .get(index + 1..index + 3)
            .and_then(|hex| u8::from_str_radix(hex, 16).ok());
        let (decoded, length) = match (byte, code) {
            (b'\\', Some(code)) => (code, 3),
            (b'\\', None) if text[index + 1..].starts_with('\\') => (byte, 2),
            _ => (byte, 1),
        };
        bytes.push(decoded);
        index += length;
    }
    bytes
}
