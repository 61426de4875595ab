//! Frees machine code from the parts of the embedded IR that are gone.

use std::collections::HashSet;

use super::syntax::number_after;
use super::{Block, Function};
use crate::reduce::words::{
    self, bare, between, inside, is_number, list, pieces, rewrite, splice, tokens, without,
};

const IR_NAMES: &[&str] = &["%ir.", "%ir-block."];

/// What the IR still has.
pub struct Known<'a> {
    /// Those of this function, without sigils or quotes.
    pub locals: HashSet<&'a str>,
    /// Globals and metadata, with their sigils.
    pub globals: &'a HashSet<String>,
    /// What starts the name of an external symbol.
    pub symbol_sigil: char,
}

/// The name in the IR that a token refers to.
pub fn local_name(token: &str) -> Option<&str> {
    let name = IR_NAMES.iter().find_map(|kind| token.strip_prefix(kind));
    let block = || token.strip_prefix("bb.")?.split_once('.').map(|it| it.1);
    name.or_else(block).map(bare)
}

/// Gives numbered values and blocks the names that reading the IR gave them.
pub fn name_numbers(function: &mut Function, prefix: &str) {
    let named = |token: &str| {
        let kind = (IR_NAMES.iter().chain(&["@"])).find(|kind| token.starts_with(**kind))?;
        let number = &token[kind.len()..];
        is_number(number).then(|| format!("{kind}{prefix}{number}"))
    };
    for Block { label, instrs, .. } in &mut function.blocks {
        // A label has the number of its IR block among its facts, but a name after its own number.
        edit_facts(label, |name, facts| {
            let number = |fact: &str| Some(fact.strip_prefix("%ir-block.")?.to_owned());
            let numbers = facts.iter().filter_map(|fact| number(fact));
            name.extend(numbers.map(|number| format!(".{prefix}{number}")));
            facts.retain(|fact| number(fact).is_none());
        });
        for line in instrs.iter_mut().chain([label]) {
            *line = rewrite(line, named);
        }
    }
}

/// Edits a label of the form `NAME (FACT, FACT):`.
pub(super) fn edit_facts(label: &mut String, edit: impl FnOnce(&mut String, &mut Vec<&str>)) {
    if let [name, facts, ":"] = pieces(label)[..] {
        let (mut name, mut facts) = (name.to_owned(), list(inside(facts)));
        edit(&mut name, &mut facts);
        *label = format!("{name} ({}):", facts.join(", ")).replace(" ()", "");
    }
}

impl Known<'_> {
    fn lacks(&self, token: &str) -> bool {
        match token.split_at_checked(1) {
            Some(("@", _)) => !self.globals.contains(token),
            Some(("!", number)) => is_number(number) && !self.globals.contains(token),
            Some(("`" | "'", _)) => self.lacks_any(inside(token)),
            _ => local_name(token).is_some_and(|name| !self.locals.contains(name)),
        }
    }

    fn lacks_any(&self, text: &str) -> bool {
        tokens(text).any(|token| self.lacks(token))
    }

    /// A block or a stack object less the name of its counterpart, or a global as a symbol.
    fn detached(&self, token: &str) -> Option<String> {
        if token.starts_with('@') && self.lacks(token) {
            return Some(format!("{}{}", self.symbol_sigil, &token[1..]));
        }
        ["bb.", "%bb.", "%stack."].iter().find_map(|kind| {
            let stem = format!("{kind}{}", number_after(kind, token)?);
            let name = token[stem.len()..].strip_prefix('.')?;
            (*kind != "bb." || !self.locals.contains(bare(name))).then_some(stem)
        })
    }

    /// One memory operand, less the address and the metadata that are gone.
    fn memory_operand(&self, operand: &str) -> String {
        let mut items = list(inside(operand)).into_iter();
        let access = items.next().unwrap_or_default();
        let words = pieces(access);
        let mut address = words
            .iter()
            .skip_while(|it| !["from", "into", "on"].contains(it));
        let address = address.next().zip(words.last());
        let address = address.map(|(first, last)| between(access, first, last));
        let access = without(access, address.filter(|address| self.lacks_any(address)));
        let rest = items.filter(|item| !self.lacks_any(item));
        format!(
            "({access}{})",
            rest.flat_map(|it| [", ", it]).collect::<String>()
        )
    }

    fn line(&self, line: &str) -> String {
        let (code, memory) = line.split_once(" :: ").unwrap_or((line, ""));
        let code = without_operands(code, |it| it.contains('!') && self.lacks_any(it));
        let operands: Vec<_> = list(memory)
            .iter()
            .map(|it| self.memory_operand(it))
            .collect();
        match operands.is_empty() {
            true => code,
            false => format!("{code} :: {}", operands.join(", ")),
        }
    }
}

/// The code less the trailing operands, such as `debug-location !1`, for which `is_dropped` holds.
fn without_operands(code: &str, is_dropped: impl Fn(&str) -> bool) -> String {
    let pieces = pieces(code);
    let mut dropped = Vec::new();
    for (index, piece) in pieces.iter().enumerate().skip(1) {
        let is_labelled = piece.starts_with("debug-") || ["pcsections", "mmra"].contains(piece);
        if is_labelled && *piece != "debug-use" || piece.starts_with('!') {
            let start = index - usize::from(pieces[index - 1] == ",");
            let length = pieces[index..]
                .iter()
                .take_while(|it| ![",", ":", "{"].contains(it));
            let operand = words::covering(code, &pieces[start..index + length.count()]);
            dropped.extend(is_dropped(operand).then_some(operand));
        }
    }
    without(code, dropped)
}

fn edit_lines(instr: &mut String, edit: impl Fn(&str) -> String) {
    let lines = instr.lines().map(str::trim);
    *instr = splice(instr, lines.map(|line| (line, edit(line))));
}

/// Far quicker than splitting the instruction, and most name only registers.
fn may_name_ir(instr: &str) -> bool {
    (["@", "!", "%ir", "%stack.", "bb."].iter()).any(|mark| instr.contains(mark))
}

pub fn mend(function: &mut Function, known: &Known) {
    function.retain_pairs(|pair| match pair.strip_prefix("name:") {
        Some(name) => known.locals.contains(bare(name.trim())),
        None => !known.lacks_any(pair),
    });
    function.retain_fields(|key, line| key == "constants" || !known.lacks_any(line));
    for block in &mut function.blocks {
        for line in [&mut block.label].into_iter().chain(&mut block.successors) {
            *line = rewrite(line, |token| known.detached(token));
        }
        edit_facts(&mut block.label, |_, facts| {
            facts.retain(|fact| !known.lacks_any(fact))
        });
        let is_orphan = |instr: &str| instr.starts_with("DBG_") && known.lacks_any(instr);
        block.instrs.retain(|instr| !is_orphan(instr));
        for instr in block.instrs.iter_mut().filter(|it| may_name_ir(it)) {
            if known.lacks_any(instr) {
                edit_lines(instr, |line| known.line(line));
            }
            *instr = rewrite(instr, |token| known.detached(token));
        }
    }
}

pub fn drop_debug_info(function: &mut Function) {
    function.retain_pairs(|pair| !pair.starts_with("debug-info-"));
    function.retain_fields(|key, _| !["debugValueSubstitutions", "entry_values"].contains(&key));
    for block in &mut function.blocks {
        block.instrs.retain(|instr| !instr.starts_with("DBG_"));
        for instr in block.instrs.iter_mut().filter(|it| it.contains("debug-")) {
            edit_lines(instr, |line| {
                without_operands(line, |it| it.contains("debug-"))
            });
        }
    }
}
