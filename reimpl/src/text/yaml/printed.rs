//! A fast parser for the subset of YAML that llc prints, which makes up much of a large MIR file.
//!
//! It gives up on anything else, errors included, and the full parser then reads the document.

use saphyr_parser::ScalarStyle;

use super::{Node, Value};
use crate::mir::Position;
use crate::text::cursor::{Cursor, is_word_byte};

/// llc nests no deeper.
const MAX_DEPTH: u8 = 8;

/// YAML's limit on a key without a `?`.
const MAX_KEY_BYTES: usize = 1024;

pub(super) fn parse(text: &str, line: u32) -> Option<Node<'_>> {
    let mut cursor = Cursor::new(text, Position { line, column: 1 });
    cursor.eat_prefix("---").then_some(())?;
    next_line(&mut cursor)?;
    let root = block(&mut cursor, 0)?;
    cursor.peek().is_none().then_some(root)
}

/// A list or a map with an entry per line. It ends at a line that is indented otherwise.
fn block<'a>(cursor: &mut Cursor<'a>, depth: u8) -> Option<Node<'a>> {
    let position = cursor.position();
    let is_list = cursor.peek() == Some(b'-');
    let depth = deeper(depth)?;
    let mut children = Vec::new();
    while children.is_empty()
        || cursor.peek().is_some() && cursor.position().column == position.column
    {
        let on_one_line = if is_list {
            cursor.eat_prefix("- ").then_some(())?;
            cursor.peek() == Some(b'{')
        } else {
            children.push(key(cursor)?);
            let has_value = !cursor.at_line_end();
            if !has_value {
                next_line(cursor).filter(|()| cursor.position().column > position.column)?;
            }
            has_value
        };
        if on_one_line {
            children.push(flow(cursor, position.column, depth)?);
            next_line(cursor)?;
        } else {
            children.push(block(cursor, depth)?);
        }
    }
    let value = if is_list { Value::List } else { Value::Map }(children);
    Some(Node { position, value })
}

/// A scalar or a pair of brackets, whose further lines are indented beyond `margin`.
fn flow<'a>(cursor: &mut Cursor<'a>, margin: u32, depth: u8) -> Option<Node<'a>> {
    let position = cursor.position();
    let (is_map, closing) = match cursor.peek()? {
        b'{' => (true, b'}'),
        b'[' => (false, b']'),
        _ => return scalar(cursor),
    };
    let depth = deeper(depth)?;
    let mut children = Vec::new();
    cursor.bump();
    skip_spaces(cursor);
    while !cursor.eat(closing) {
        if !children.is_empty() {
            cursor.eat(b',').then_some(())?;
            if next_line(cursor).is_some() && cursor.position().column <= margin {
                return None;
            }
        }
        if is_map {
            children.push(key(cursor)?);
        }
        children.push(flow(cursor, margin, depth)?);
        skip_spaces(cursor);
    }
    let value = if is_map { Value::Map } else { Value::List }(children);
    Some(Node { position, value })
}

fn key<'a>(cursor: &mut Cursor<'a>) -> Option<Node<'a>> {
    let key = scalar(cursor).filter(|key| key.text().len() < MAX_KEY_BYTES - 2)?;
    (cursor.eat(b':') && matches!(cursor.peek(), Some(b' ' | b'\n'))).then_some(())?;
    skip_spaces(cursor);
    Some(key)
}

fn scalar<'a>(cursor: &mut Cursor<'a>) -> Option<Node<'a>> {
    let position = cursor.position();
    let (text, style) = if cursor.eat(b'\'') {
        let text = cursor.take_while(|byte| matches!(byte, b' '..=b'~') && byte != b'\'');
        cursor
            .eat(b'\'')
            .then_some((text, ScalarStyle::SingleQuoted))?
    } else {
        // Dashes and dots alone are YAML's own marks.
        let text = cursor.take_while(is_word_byte);
        let is_plain = text.bytes().any(|byte| !matches!(byte, b'-' | b'.'));
        is_plain.then_some((text, ScalarStyle::Plain))?
    };
    let value = Value::Scalar(text.into(), style);
    Some(Node { position, value })
}

fn deeper(depth: u8) -> Option<u8> {
    (depth < MAX_DEPTH).then_some(depth + 1)
}

/// Unlike MIR, YAML gives tabs a meaning of their own.
fn skip_spaces(cursor: &mut Cursor) {
    cursor.skip_while(|byte| byte == b' ');
}

/// Skips spaces and then, if the line ends there, its end and the next line's indentation.
fn next_line(cursor: &mut Cursor) -> Option<()> {
    skip_spaces(cursor);
    cursor.eat(b'\n').then(|| skip_spaces(cursor))
}

#[cfg(test)]
mod tests {
    use super::*;

    const PRINTED: &str = "\
---
name:            f.1
registers:       []
liveins:
  - { reg: '$rdi', virtual-reg: '' }
frameInfo:
  offset:        -24
stack:
  - { id: 0, name: 'a b', 
      size: 8 }
  - { id: 1 }
info: {}
jumpTable:
  entries:
    - id:              0
      blocks:          [ '%bb.1', 
                         '%bb.2' ]
";

    fn describe(node: &Node) -> String {
        let all = |nodes: &[Node]| nodes.iter().map(describe).collect::<Vec<_>>().join(" ");
        match &node.value {
            Value::Scalar(text, style) => format!("{text:?} {style:?} {:?}", node.position),
            Value::List(items) => format!("[{}]", all(items)),
            Value::Map(entries) => format!("{{{}}}", all(entries)),
        }
    }

    fn takes_like_the_full_parser(text: &str) -> bool {
        let Some(fast) = parse(text, 3) else {
            return false;
        };
        let full = super::super::parse_any(text, 3).ok();
        assert_eq!(Some(describe(&fast)), full.as_ref().map(describe), "{text}");
        true
    }

    #[test]
    fn it_takes_what_llc_prints() {
        assert!(takes_like_the_full_parser(PRINTED));
    }

    #[test]
    fn after_any_slip_it_agrees_with_the_full_parser_or_gives_up() {
        let slips = [
            "", " ", "  ", "\n", "\t", "\r", "-", "- ", ":", ": ", ",", "'", "\"", "#", " #", "[",
            "]", "{", "}", "é", "a", "...", "\n---\n", "&", "*", "|",
        ];
        for start in 0..PRINTED.len() {
            for end in start..(start + 4).min(PRINTED.len() + 1) {
                for slip in slips {
                    takes_like_the_full_parser(
                        &[&PRINTED[..start], slip, &PRINTED[end..]].concat(),
                    );
                }
            }
        }
    }
}
