//! Splits a RUN line into commands, as lit's shell does.

use std::iter::Peekable;
use std::mem::take;
use std::str::Chars;

#[derive(Debug, Default)]
pub(super) struct Command {
    pub words: Vec<String>,
    /// The command before it writes its standard input.
    pub is_piped: bool,
    /// It follows `||`, and so runs only after a failure.
    pub is_fallback: bool,
    pub stdin: Option<String>,
    pub stdout: Option<String>,
    /// Files that it appends to, or to which it sends its messages.
    pub other_outputs: Vec<String>,
}

/// `None` if a quote is not closed.
pub(super) fn commands(line: &str) -> Option<Vec<Command>> {
    let (mut commands, mut command) = (Vec::new(), Command::default());
    let mut chars = line.chars().peekable();
    while let Some(&next) = chars.peek() {
        match next {
            '|' | '&' | ';' => {
                chars.next();
                if next == '&' && chars.next_if_eq(&'>').is_some() {
                    command.other_outputs.push(word(&mut chars)?);
                    continue;
                }
                let is_doubled = chars.next_if_eq(&next).is_some();
                commands.push(take(&mut command));
                command.is_piped = next == '|' && !is_doubled;
                command.is_fallback = next == '|' && is_doubled;
            }
            '<' | '>' => redirect(&mut chars, &mut command, None)?,
            _ if next.is_whitespace() => _ = chars.next(),
            '(' if command.words.is_empty() => _ = chars.next(),
            _ => {
                let word = word(&mut chars)?;
                match word.parse() {
                    Ok(descriptor) if matches!(chars.peek(), Some('<' | '>')) => {
                        redirect(&mut chars, &mut command, Some(descriptor))?;
                    }
                    _ if word == ")" => {}
                    _ => command.words.push(word),
                }
            }
        }
    }
    commands.push(command);
    Some(commands)
}

fn redirect(
    chars: &mut Peekable<Chars>,
    command: &mut Command,
    descriptor: Option<u8>,
) -> Option<()> {
    let direction = chars.next()?;
    let is_doubled = chars.next_if_eq(&direction).is_some();
    let is_copy = chars.next_if_eq(&'&').is_some();
    let target = word(chars)?;
    match (direction, descriptor) {
        _ if is_copy && target.parse::<u8>().is_ok() => {}
        ('<', _) => command.stdin = Some(target),
        (_, None | Some(1)) if !is_doubled && !is_copy => command.stdout = Some(target),
        _ => command.other_outputs.push(target),
    }
    Some(())
}

fn word(chars: &mut Peekable<Chars>) -> Option<String> {
    while chars.next_if(|c| c.is_whitespace()).is_some() {}
    let mut word = String::new();
    while let Some(c) = chars.next_if(|&c| !c.is_whitespace() && !"|&;<>".contains(c)) {
        match c {
            '\\' => word.extend(chars.next()),
            '\'' | '"' => loop {
                match chars.next()? {
                    inner if inner == c => break,
                    '\\' if c == '"' => {
                        word.push(chars.next_if(|&next| "\"\\".contains(next)).unwrap_or('\\'));
                    }
                    inner => word.push(inner),
                }
            },
            _ => word.push(c),
        }
    }
    Some(word)
}
