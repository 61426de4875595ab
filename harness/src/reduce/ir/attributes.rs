//! Drops what IR can do without: attributes, linkage, flags, alignment, metadata and clobbers.

use std::collections::HashMap;

use super::syntax::{self, TAIL_MARKS, around_type};
use super::{Function, Module};
use crate::reduce::search::Sites;
use crate::reduce::words::{between, covering, inside, list, pieces, tokens, without};

const FLAGS: &[&str] = &[
    "nsw", "nuw", "nusw", "exact", "inbounds", "nneg", "disjoint", "samesign", "volatile", "fast",
    "nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc",
];
/// Words at which the attributes of an argument end and its value starts.
const VALUES: &[&str] = &[
    "null",
    "true",
    "false",
    "undef",
    "poison",
    "none",
    "zeroinitializer",
    "splat",
    "getelementptr",
    "bitcast",
    "inttoptr",
    "ptrtoint",
    "addrspacecast",
    "blockaddress",
    "trunc",
    "add",
    "sub",
];
/// Clauses of a function that hold a typed constant.
const CLAUSES: &[&str] = &["personality", "prefix", "prologue"];
/// Attributes whose value is the string after them.
const NAMING: &[&str] = &["section", "partition", "gc"];

/// Splits a run of attributes, each of which may have arguments or a value.
fn attributes<'a>(text: &'a str, run: &[&'a str]) -> Vec<&'a str> {
    let mut found: Vec<&str> = Vec::new();
    for (index, piece) in run.iter().enumerate() {
        match found.last_mut() {
            Some(open) if continues(open, run[index - 1], piece) => {
                *open = between(text, open, piece);
            }
            _ => found.push(piece),
        }
    }
    found
}

fn continues(attribute: &str, previous: &str, piece: &str) -> bool {
    let is_attachment = |piece: &str| {
        let name = piece.strip_prefix('!');
        name.is_some_and(|name| name.starts_with(char::is_alphabetic))
    };
    match tokens(attribute).next() {
        _ if is_attachment(piece) => false,
        Some(clause) if CLAUSES.contains(&clause) => true,
        _ if piece.starts_with('"') => previous == "=" || NAMING.contains(&previous),
        _ => !piece.starts_with(char::is_alphabetic),
    }
}

pub(super) fn before_type(text: &str) -> Vec<&str> {
    attributes(text, around_type(&pieces(text))[0])
}

/// Whether the function cannot do without the attribute.
fn is_needed(attribute: &str, function: &Function) -> bool {
    attribute.starts_with("personality") && function.instrs().any(|it| syntax::is_pad(it))
}

pub(super) fn after_parameters(text: &str) -> Vec<&str> {
    attributes(text, &pieces(text))
}

fn of_parameter(text: &str) -> Vec<&str> {
    let pieces = pieces(text);
    let [_, kind, rest] = around_type(&pieces);
    let mut length = 0;
    while let Some(piece) = rest.get(length).filter(|_| kind != ["metadata"]) {
        let is_word = piece.starts_with(char::is_alphabetic) && !VALUES.contains(piece);
        let is_argument = length > 0 && (piece.starts_with('(') || rest[length - 1] == "align");
        if !is_word && !is_argument {
            break;
        }
        length += 1;
    }
    let mut found = attributes(text, &rest[..length]);
    found.retain(|attribute| !attribute.starts_with("elementtype"));
    found
}

fn of_instr(instr: &str) -> Vec<&str> {
    let pieces = pieces(syntax::right_side(instr));
    let [before, _, after] = around_type(&pieces);
    let mut found = Vec::new();
    if let Some((callee, arguments)) = syntax::callee(instr) {
        let is_opcode = |word: &&str| ["call", "invoke", "callbr"].contains(word);
        found.extend(
            attributes(instr, before)
                .into_iter()
                .filter(|it| !is_opcode(it)),
        );
        found.extend(clobbers(callee));
        found.extend(list(inside(arguments)).into_iter().flat_map(of_parameter));
        let rest = after.rsplit(|piece| std::ptr::eq(*piece, arguments)).next();
        let is_end = |piece: &&str| [",", "to"].contains(piece) || piece.starts_with('[');
        let run = rest.and_then(|rest| rest.split(is_end).next());
        found.extend(attributes(instr, run.unwrap_or_default()));
    } else {
        let is_flag = |word: &&&str| FLAGS.contains(word) || TAIL_MARKS.contains(word);
        found.extend(before.iter().filter(is_flag));
    }
    let needs_alignment = before.contains(&"atomic");
    for (index, trailer) in after.windows(3).enumerate() {
        let is_optional = trailer[1].starts_with('!') || trailer[1] == "align" && !needs_alignment;
        if trailer[0] == "," && is_optional {
            let length = after[index + 1..]
                .iter()
                .take_while(|&&it| it != ",")
                .count();
            found.push(covering(instr, &after[index..=index + length]));
        }
    }
    found
}

/// The clobbers among the constraints of inline assembly, each with the comma before it.
fn clobbers(constraints: &str) -> impl Iterator<Item = &str> {
    constraints.match_indices(",~{").filter_map(|(start, _)| {
        let rest = &constraints[start..];
        Some(&rest[..=rest.find('}')?])
    })
}

fn thin_after_parameters(function: &mut Function, mut is_dropped: impl FnMut(&str) -> bool) {
    let text = &function.after_parameters;
    let found = after_parameters(text).into_iter();
    let dropped = found.filter(|it| !is_needed(it, function) && is_dropped(it));
    function.after_parameters = without(text, dropped);
}

fn strip(function: &mut Function, mut is_dropped: impl FnMut(&str) -> bool) {
    thin_after_parameters(function, &mut is_dropped);
    let mut thin = |text: &mut String, find: fn(&str) -> Vec<&str>| {
        *text = without(text, find(text).into_iter().filter(|it| is_dropped(it)));
    };
    thin(&mut function.before_name, before_type);
    for parameter in &mut function.parameters {
        thin(parameter, of_parameter);
    }
    for instr in function.instrs_mut() {
        thin(instr, of_instr);
    }
}

/// A word goes everywhere at once, so that calls go on agreeing with their callees.
pub fn drop_everywhere(module: &mut Module, sites: &mut Sites) {
    let mut chosen: HashMap<String, bool> = HashMap::new();
    for function in &mut module.functions {
        strip(function, |attribute| {
            let word = tokens(attribute).find(|&word| word != ",");
            let word = word.filter(|&word| word != "~").unwrap_or(attribute);
            *(chosen.entry(word.to_owned())).or_insert_with(|| sites.pick())
        });
    }
}

/// Drops from single functions what their callers need not agree with.
pub fn drop_from_functions(module: &mut Module, sites: &mut Sites) {
    for function in &mut module.functions {
        thin_after_parameters(function, |_| sites.pick());
    }
}

pub fn drop_debug_info(module: &mut Module) {
    (module.entities).retain(|entity| !entity.starts_with("!llvm.dbg."));
    for global in module.entities.iter_mut().filter(|it| it.starts_with('@')) {
        let items = list(global).into_iter();
        let kept: Vec<_> = items.filter(|item| !item.starts_with("!dbg")).collect();
        *global = kept.join(", ");
    }
    for function in &mut module.functions {
        for block in &mut function.blocks {
            let is_record =
                |instr: &str| instr.starts_with("#dbg_") || instr.contains("@llvm.dbg.");
            block.instrs.retain(|instr| !is_record(instr));
        }
        strip(function, |attribute| {
            let mut words = tokens(attribute);
            words.any(|word| ["!dbg", "!llvm.loop", "!DIAssignID"].contains(&word))
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_keeps_its_types_and_values() {
        let call = r#"%a = tail call cc 10 zeroext i8 @f(ptr align 4 byval(i8) null, i8 signext 1) "k"="v" cold [ "deopt"() ], !x !1"#;
        let plain = r#"%a = call i8 @f(ptr null, i8 1) [ "deopt"() ]"#;
        assert_eq!(without(call, of_instr(call)), plain);
        assert_eq!(of_instr(call).len(), 9);
    }
}
