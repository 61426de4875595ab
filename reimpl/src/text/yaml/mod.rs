//! A YAML tree whose nodes know where they were written.

mod printed;

use std::borrow::Cow;

use saphyr_parser::{Event, Marker, Parser, ScalarStyle};

use super::MAX_NESTING;
use super::cursor::Cursor;
use super::error::{Cause, ParseError, Result};
use crate::mir::{Position, Properties};

pub(super) struct Node<'a> {
    pub position: Position,
    pub value: Value<'a>,
}

pub(super) enum Value<'a> {
    Scalar(Cow<'a, str>, ScalarStyle),
    List(Vec<Node<'a>>),
    /// Keys and values in turn.
    Map(Vec<Node<'a>>),
}

/// Parses the one document in `text`, whose first line is line `first_line` of the file.
pub(super) fn parse(text: &str, first_line: u32) -> Result<Node<'_>> {
    printed::parse(text, first_line).map_or_else(|| parse_any(text, first_line), Ok)
}

fn parse_any(text: &str, first_line: u32) -> Result<Node<'_>> {
    let locate = |marker: &Marker| Position {
        line: first_line + marker.line().saturating_sub(1) as u32,
        column: marker.col() as u32 + 1,
    };
    let mut open: Vec<Node> = Vec::new();
    for event in Parser::new_from_str(text) {
        let (event, span) = event.map_err(|error| {
            ParseError::syntax(
                locate(error.marker()),
                format!("invalid YAML: {}", error.info()),
            )
        })?;
        let position = locate(&span.start);
        let finished = match event {
            Event::Scalar(text, style, ..) => Some(Node {
                position,
                value: Value::Scalar(text, style),
            }),
            Event::SequenceStart(..) | Event::MappingStart(..) if open.len() == MAX_NESTING => {
                return Err(ParseError::new(position, Cause::TooDeep));
            }
            Event::SequenceStart(..) => {
                open.push(Node {
                    position,
                    value: Value::List(Vec::new()),
                });
                None
            }
            Event::MappingStart(..) => {
                open.push(Node {
                    position,
                    value: Value::Map(Vec::new()),
                });
                None
            }
            Event::SequenceEnd | Event::MappingEnd => open.pop(),
            Event::Alias(_) => return Err(ParseError::syntax(position, "MIR has no YAML aliases")),
            _ => None,
        };
        match (finished, open.last_mut().map(|parent| &mut parent.value)) {
            (Some(node), Some(Value::List(children) | Value::Map(children))) => children.push(node),
            (Some(root), _) => return Ok(root),
            (None, _) => {}
        }
    }
    Err(ParseError::syntax(
        Position {
            line: first_line,
            column: 1,
        },
        "the document is empty",
    ))
}

impl Node<'_> {
    /// Empty unless this is a scalar.
    pub fn text(&self) -> &str {
        match &self.value {
            Value::Scalar(text, _) => text,
            _ => "",
        }
    }

    pub fn entries(&self) -> impl Iterator<Item = (&Self, &Self)> {
        let children = match &self.value {
            Value::Map(children) => children.as_slice(),
            _ => &[],
        };
        children.chunks_exact(2).map(|pair| (&pair[0], &pair[1]))
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        self.entries()
            .find(|(name, _)| name.text() == key)
            .map(|(_, value)| value)
    }

    /// Whether the key has no value, which llc takes for an empty list.
    fn is_null(&self) -> bool {
        matches!(&self.value, Value::Scalar(text, _) if matches!(&**text, "" | "~" | "null" | "Null" | "NULL"))
    }

    pub fn items(&self) -> Result<&[Self]> {
        match &self.value {
            Value::List(items) => Ok(items),
            _ if self.is_null() => Ok(&[]),
            _ => Err(ParseError::syntax(self.position, "expected a list")),
        }
    }

    /// The items of the list under `key`, if there is one.
    pub fn list(&self, key: &str) -> Result<&[Self]> {
        self.get(key).map_or(Ok(&[]), Self::items)
    }

    pub fn flag(&self, key: &str) -> Option<bool> {
        Some(Properties::is_true(self.get(key)?.text()))
    }

    /// Sizes and offsets are printed signed or unsigned, so both ranges are read, and wrap.
    pub fn number(&self, key: &str) -> Result<Option<i64>> {
        let Some(node) = self.get(key) else {
            return Ok(None);
        };
        let value = match node.text().strip_prefix("0x") {
            Some(hex) => i128::from_str_radix(hex, 16),
            None => node.text().parse(),
        };
        match value {
            Ok(value) => Ok(Some(value as i64)),
            Err(_) => Err(ParseError::syntax(
                node.position,
                format!("`{key}` must be a number"),
            )),
        }
    }

    /// A cursor over a scalar that holds MIR. Like llc, it allows for a single quote only.
    pub fn cursor(&self) -> Cursor<'_> {
        let quoted = matches!(self.value, Value::Scalar(_, ScalarStyle::SingleQuoted));
        let column = self.position.column + u32::from(quoted);
        Cursor::new(
            self.text(),
            Position {
                column,
                ..self.position
            },
        )
    }
}
