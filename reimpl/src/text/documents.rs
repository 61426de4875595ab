//! Cuts a file into YAML documents, and a function's document into its fields and its body.
//!
//! Bodies and IR are read in place rather than through the YAML parser, which would copy them and
//! lose their byte positions.

use std::ops::Range;

use super::cursor::lines;

/// Whole lines of the file.
#[derive(Clone, Copy)]
pub(super) struct Lines<'a> {
    pub text: &'a str,
    pub first: u32,
}

impl<'a> Lines<'a> {
    /// Each line with its offset in `text` and its number in the file.
    fn iter(self) -> impl Iterator<Item = (usize, u32, &'a str)> {
        let numbered = lines(self.text).zip(self.first..);
        numbered.scan(0, |next, (line, number)| {
            let offset = std::mem::replace(next, *next + line.len());
            Some((offset, number, line))
        })
    }

    fn after_first_line(self) -> Self {
        let (_, text) = self.text.split_once('\n').unwrap_or_default();
        Self {
            text,
            first: self.first + 1,
        }
    }

    /// The leading lines that belong to a block scalar whose parent is indented by `parent`.
    fn block_scalar(self, parent: Option<usize>) -> Self {
        let mut content = self
            .iter()
            .filter(|(.., line)| !line.trim_ascii().is_empty())
            .peekable();
        let first = content.peek().map_or(0, |(.., line)| indentation(line));
        let least = parent.map_or(first.min(1), |parent| parent + 1);
        let end = content.find(|(.., line)| {
            let is_comment = line.trim_ascii_start().starts_with('#');
            indentation(line) < if is_comment { first.max(least) } else { least }
        });
        let length = end.map_or(self.text.len(), |(offset, ..)| offset);
        Self {
            text: &self.text[..length],
            ..self
        }
    }
}

fn indentation(line: &str) -> usize {
    line.bytes().take_while(|&byte| byte == b' ').count()
}

fn is_content(line: &str) -> bool {
    !matches!(
        line.trim_ascii_start().as_bytes().first(),
        None | Some(b'#' | b'%')
    )
}

fn is_marker(line: &str, marker: &str) -> bool {
    let rest = line.strip_prefix(marker);
    rest.is_some_and(|rest| {
        rest.bytes()
            .next()
            .is_none_or(|byte| byte.is_ascii_whitespace())
    })
}

pub(super) struct Document<'a> {
    /// From its `---`, if it has one, up to its `...` or the next document.
    pub content: Lines<'a>,
    pub lines: Range<u32>,
}

/// The documents that hold more than comments.
pub(super) fn split(source: &str) -> Vec<Document<'_>> {
    let mut documents = Vec::new();
    let (mut start, mut first, mut last, mut has_content) = (0, 1, 0, false);
    let mut close = |bytes: Range<usize>, lines: Range<u32>| {
        let content = Lines {
            text: &source[bytes],
            first: lines.start,
        };
        documents.push(Document { content, lines });
    };
    for (offset, number, line) in (Lines {
        text: source,
        first: 1,
    })
    .iter()
    {
        last = number;
        if is_marker(line, "---") {
            if has_content {
                close(start..offset, first..number);
            }
            (start, first, has_content) = (offset, number, is_content(&line[3..]));
        } else if is_marker(line, "...") {
            if has_content {
                close(start..offset, first..number + 1);
            }
            (start, first, has_content) = (offset + line.len(), number + 1, false);
        } else {
            has_content = has_content || is_content(line);
        }
    }
    if has_content {
        close(start..source.len(), first..last + 1);
    }
    documents
}

impl<'a> Document<'a> {
    /// The IR, if this document is one block scalar.
    pub fn embedded_ir(&self) -> Option<Lines<'a>> {
        let mut lines = self.content.iter().map(|(offset, number, line)| {
            (offset, number, line.strip_prefix("---").unwrap_or(line))
        });
        let (offset, first, line) = lines.find(|(.., line)| is_content(line))?;
        let header = Lines {
            text: &self.content.text[offset..],
            first,
        };
        let is_scalar = line.trim_ascii_start().starts_with('|');
        is_scalar.then(|| header.after_first_line().block_scalar(None))
    }

    /// The YAML with the `body` field's lines blanked, so that lines keep their numbers, and the body.
    pub fn fields_and_body(&self) -> (String, Option<Lines<'a>>) {
        let text = self.content.text;
        let field = self.content.iter().find(|(.., line)| {
            let value = line.trim_ascii_start().strip_prefix("body");
            let value = value.and_then(|rest| rest.trim_ascii_start().strip_prefix(':'));
            value.is_some_and(|value| value.trim_ascii_start().starts_with('|'))
        });
        let Some((offset, first, line)) = field else {
            return (text.to_owned(), None);
        };
        let after = Lines {
            text: &text[offset..],
            first,
        }
        .after_first_line();
        let body = after.block_scalar(Some(indentation(line)));
        let mut fields = text[..offset].to_owned();
        let later_fields = &after.text[body.text.len()..];
        if later_fields.lines().any(is_content) {
            fields.extend(std::iter::repeat_n('\n', body.text.lines().count() + 1));
            fields.push_str(later_fields);
        }
        (fields, Some(body))
    }
}
