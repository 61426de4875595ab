//! Reads IR into a [`Module`], so that any line can go without upsetting the numbers of the others.

use std::collections::{HashMap, HashSet};

use super::{Block, Function, Module, syntax};
use crate::reduce::words::{
    covering, inside, is_number, list, open_brackets, pieces, rewrite, tokens, uncommented,
};

/// The words with which a line goes on from the one before.
const CONTINUATIONS: &[&str] = &["to", "unwind", "cleanup", "catch", "filter", ","];

/// What to put before a number to make a name that `text` does not use.
pub fn name_prefix(text: &str) -> String {
    let mut prefix = "v".to_owned();
    let is_taken = |prefix: &str| {
        let mut rests = text.match_indices(prefix);
        rests.any(|(at, _)| {
            text[..at].ends_with(['%', '@'])
                && text[at + prefix.len()..].starts_with(|c: char| c.is_ascii_digit())
        })
    };
    while is_taken(&prefix) {
        prefix.push('v');
    }
    prefix
}

pub fn read(text: &str, prefix: &str) -> Module {
    let (groups, statements): (Vec<String>, _) = statements(text, "\n")
        .into_iter()
        .partition(|statement| statement.starts_with("attributes "));
    let groups: HashMap<&str, String> = groups.iter().filter_map(|line| group(line)).collect();
    let numbered_types: HashSet<&str> = statements
        .iter()
        .filter_map(|statement| syntax::result(statement))
        .filter(|name| name.starts_with('%'))
        .collect();
    let spelled_out = |token: &str| match token.split_at_checked(1)? {
        ("#", number) if is_number(number) => Some(groups.get(token).cloned().unwrap_or_default()),
        (sigil @ ("%" | "@"), number) if is_number(number) && !numbered_types.contains(token) => {
            Some(format!("{sigil}{prefix}{number}"))
        }
        _ => None,
    };
    let mut module = Module::default();
    for statement in statements.iter().filter(|line| !is_bookkeeping(line)) {
        let statement = rewrite(statement, spelled_out);
        match function(&statement, prefix) {
            Some(function) => module.functions.push(function),
            None => module.entities.push(statement.replace('\n', " ")),
        }
    }
    module
}

fn is_bookkeeping(statement: &str) -> bool {
    statement.starts_with("uselistorder") || statement.starts_with('^')
}

/// The lines less their comments, joined where one statement takes several.
fn statements(text: &str, joint: &str) -> Vec<String> {
    let mut statements: Vec<String> = Vec::new();
    let mut depth = 0;
    for line in text.lines() {
        // Before LLVM 9, a comment is all that names a numbered block.
        let old_label = line.trim_start().strip_prefix("; <label>:");
        let old_label = old_label.and_then(|rest| Some(format!("{}:", tokens(rest).next()?)));
        let line = old_label.as_deref().unwrap_or_else(|| uncommented(line));
        let Some(first) = tokens(line).next() else {
            continue;
        };
        let continues = CONTINUATIONS.contains(&first) && !line[first.len()..].starts_with(':');
        match statements.last_mut() {
            Some(open) if depth > 0 || continues || is_unfinished(open) => {
                open.extend([joint, line]);
            }
            _ => statements.push(line.to_owned()),
        }
        depth += open_brackets(line);
    }
    statements
}

fn is_unfinished(statement: &str) -> bool {
    statement.ends_with([',', '=']) || statement.starts_with("define") && !statement.ends_with('}')
}

/// The name of an attribute group, and its attributes as a function would have them.
fn group(statement: &str) -> Option<(&str, String)> {
    let [_, name, "=", attributes] = pieces(statement)[..] else {
        return None;
    };
    let in_place = |word: &str| match word.split_once('=') {
        Some(("alignstack", bytes)) => format!("alignstack({bytes})"),
        Some(("align", bytes)) => format!("align {bytes}"),
        _ => word.to_owned(),
    };
    let words: Vec<_> = inside(attributes).trim().split(' ').map(in_place).collect();
    Some((name, words.join(" ").replace('\n', " ")))
}

fn function(statement: &str, prefix: &str) -> Option<Function> {
    let is_definition = match tokens(statement).next()? {
        "define" => true,
        "declare" => false,
        _ => return None,
    };
    let mut pieces = pieces(statement);
    let body = if is_definition { pieces.pop()? } else { "{}" };
    let name = pieces.iter().position(|piece| piece.starts_with('@'))?;
    let one_line = |text: &str| text.replace('\n', " ");
    let parameters = list(inside(pieces.get(name + 1)?));
    let mut function = Function {
        name: pieces[name].to_owned(),
        before_name: one_line(covering(statement, &pieces[1..name])),
        parameters: parameters.into_iter().map(one_line).collect(),
        after_parameters: one_line(covering(statement, &pieces[name + 2..])),
        blocks: Vec::new(),
    };
    if is_definition {
        read_body(&mut function, inside(body), prefix);
    }
    Some(function)
}

/// The numbers that llc gives to parameters and blocks that have no name.
struct Slots<'a> {
    prefix: &'a str,
    next: u64,
}

impl Slots<'_> {
    fn note(&mut self, name: &str) {
        let number = name[1..].strip_prefix(self.prefix).map(str::parse::<u32>);
        if let Some(Ok(number)) = number {
            self.next = u64::from(number) + 1;
        }
    }

    fn take(&mut self) -> String {
        self.next += 1;
        format!("%{}{}", self.prefix, self.next - 1)
    }
}

fn read_body(function: &mut Function, body: &str, prefix: &str) {
    let mut slots = Slots { prefix, next: 0 };
    for parameter in function.parameters.iter_mut().filter(|text| *text != "...") {
        match syntax::parameter_name(parameter) {
            Some(name) => slots.note(name),
            None => *parameter = format!("{parameter} {}", slots.take()),
        }
    }
    let blocks = &mut function.blocks;
    for statement in statements(body, " ") {
        let mut instr = statement.as_str();
        if let [name, ":"] = tokens(instr).take(2).collect::<Vec<_>>()[..] {
            let label = format!("%{}{name}", if is_number(name) { prefix } else { "" });
            slots.note(&label);
            let instrs = Vec::new();
            blocks.push(Block { label, instrs });
            instr = instr[name.len()..].trim_start()[1..].trim_start();
        }
        if instr.is_empty() || is_bookkeeping(instr) {
            continue;
        }
        let is_closed = |block: &Block| {
            let last = block.instrs.last();
            last.is_some_and(|last| syntax::is_terminator(last))
        };
        match blocks.last_mut() {
            Some(block) if !is_closed(block) => block.instrs.push(instr.to_owned()),
            _ => blocks.push(Block {
                label: slots.take(),
                instrs: vec![instr.to_owned()],
            }),
        }
        if let Some(name) = syntax::result(instr) {
            slots.note(name);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_become_names_and_groups_are_written_out() {
        let text = "define i32 @f(i32) #0\n{\n  %2 = invoke i32 @f(i32 %0)\n    to label %3 unwind label %3\n\
            ; <label>:3: ; preds = %1\n  %4 = phi i32 [ %2, %1 ]\n  ret i32 %4\n}\n\
            attributes #0 = { alignstack=8 \"a\"=\"b c\" }\n";
        let expected = "define i32 @f(i32 %v0) alignstack(8) \"a\"=\"b c\" {\nv1:\n  \
            %v2 = invoke i32 @f(i32 %v0) to label %v3 unwind label %v3\nv3:\n  \
            %v4 = phi i32 [ %v2, %v1 ]\n  ret i32 %v4\n}\n";
        assert_eq!(read(text, "v").functions[0].write(|_| false), expected);
    }
}
