//! Groups the tokens of IR into top-level entities.

use crate::text::MAX_NESTING;
use crate::text::cursor::Cursor;
use crate::text::error::{Cause, ParseError, Result};
use crate::text::lexer::{Token, next_token};

pub(super) struct Entities<'a>(pub Cursor<'a>);

impl<'a> Entities<'a> {
    /// Replaces `tokens` with those of the next entity, whose brackets are balanced.
    pub fn entity(&mut self, tokens: &mut Vec<Token<'a>>) -> Result<bool> {
        tokens.clear();
        let mut open = Vec::new();
        loop {
            let line = self.0.position().line;
            self.0.skip_blank_lines();
            let new_line = self.0.position().line != line;
            if open.is_empty() && self.skip_debug_info() {
                continue;
            }
            let start = self.0;
            let Some(token) = self.token()? else {
                return match open.first() {
                    Some(&(_, position)) => {
                        Err(ParseError::syntax(position, "this bracket is never closed"))
                    }
                    None => Ok(!tokens.is_empty()),
                };
            };
            if open.is_empty() && !tokens.is_empty() && self.starts_entity(token) {
                self.0 = start;
                return Ok(true);
            }
            if new_line && matches!(open[..], [(b'{', _)]) {
                tokens.push(Token::LineEnd);
            }
            match token {
                Token::Open(_) if open.len() == MAX_NESTING => {
                    return Err(ParseError::new(start.position(), Cause::TooDeep));
                }
                Token::Open(bracket) => open.push((bracket, start.position())),
                Token::Close if open.pop().is_none() => {
                    return Err(start.error("this bracket closes nothing"));
                }
                _ => {}
            }
            tokens.push(token);
        }
    }

    /// Debug information can be most of a file, and only its compile units matter.
    fn skip_debug_info(&mut self) -> bool {
        let mut line = self.0;
        if !line.eat(b'!') || line.word().is_empty() || !line.eat_token(b'=') {
            return false;
        }
        line.eat_word("distinct");
        let is_debug_info = line.eat_prefix("!DI") && !line.eat_prefix("CompileUnit");
        line.skip_to_line_end();
        let is_whole = is_debug_info && line.since(&self.0).trim_ascii_end().ends_with(')');
        if is_whole {
            self.0 = line;
        }
        is_whole
    }

    fn starts_entity(&self, token: Token) -> bool {
        let mut next = self.0;
        match token {
            Token::Word("define" | "declare" | "attributes" | "source_filename" | "module") => true,
            Token::Word("target") => !next.eat_token(b'('),
            Token::Word(word) if word.starts_with("uselistorder") => true,
            Token::Word(word) if word.starts_with('$') => {
                next.eat_token(b'=') || next.peek() == Some(b'"')
            }
            Token::Global(_) | Token::Local(_) | Token::Metadata(_) | Token::Mark(b'^') => {
                next.word();
                next.eat_token(b'=')
            }
            _ => false,
        }
    }

    fn token(&mut self) -> Result<Option<Token<'a>>> {
        Ok(match next_token(&mut self.0)? {
            Some(Token::Word(text) | Token::Text(text)) if self.0.eat(b':') => {
                Some(Token::Label(text))
            }
            token => token,
        })
    }
}
