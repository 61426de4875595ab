//! Drops the YAML fields of a machine function.

use std::collections::HashSet;

use super::syntax::number_after;
use super::{Field, Function};
use crate::reduce::search::Sites;
use crate::reduce::words::{inside, list, tokens};

/// The lists whose entries the code refers to by number, and what it puts before the number.
const NUMBERED: &[(&str, &str)] = &[
    ("registers", "%"),
    ("stack", "%stack."),
    ("fixedStack", "%fixed-stack."),
    ("constants", "%const."),
];
/// Without it llc checks no liveness, and a reproducer would prove less.
const ALWAYS_KEPT: &str = "tracksRegLiveness: true";
const DEFAULTS: &[&str] = &["false", "0", "''", "[]", "[  ]", "{}", "default"];
/// Keys that are needed, or whose absence means something else than a value of [`DEFAULTS`].
const MEANINGFUL: &[&str] = &[
    "id",
    "size",
    "reg",
    "calleeSavedRegisters",
    "callee-saved-restored",
    "maxCallFrameSize",
    "isSSA",
    "noPhis",
    "noVRegs",
    "hasRedZone",
];

fn is_default(pair: &str) -> bool {
    pair == "callee-saved-restored: true"
        || pair.split_once(':').is_some_and(|(key, value)| {
            !MEANINGFUL.contains(&key.trim_start_matches([' ', '-']))
                && DEFAULTS.contains(&value.trim())
        })
}

/// The pairs of an entry that reads `- { a: 1, b: 2 }`.
fn pairs(entry: &str) -> Option<(&str, Vec<&str>)> {
    let (dash, map) = entry.split_at(entry.find("- {")? + 2);
    (dash.trim() == "-").then(|| (dash, list(inside(map))))
}

impl Function {
    /// A field that this leaves with no value goes too.
    pub(super) fn retain_fields(&mut self, mut keep: impl FnMut(&str, &str) -> bool) {
        self.fields.retain_mut(|field| {
            let key = field.key().to_owned();
            match field.children.is_empty() {
                true => keep(&key, &field.line),
                false => {
                    field.children.retain(|child| keep(&key, child));
                    !field.children.is_empty()
                }
            }
        });
    }

    /// Keeps these pairs of each entry of a list.
    pub(super) fn retain_pairs(&mut self, keep: impl Fn(&str) -> bool) {
        for entry in self.fields.iter_mut().flat_map(|field| &mut field.children) {
            if let Some((dash, mut pairs)) = pairs(entry) {
                pairs.retain(|pair| keep(pair));
                *entry = format!("{dash}{{ {} }}", pairs.join(", "));
            }
        }
    }
}

pub fn drop_defaults(function: &mut Function) {
    function.retain_fields(|_, line| !is_default(line));
    function.retain_pairs(|pair| !is_default(pair));
}

/// Drops keys, and the entries that nothing refers to.
pub fn drop_fields(function: &mut Function, sites: &mut Sites) {
    let mut used = HashSet::new();
    for token in function.tokens() {
        let numbers = NUMBERED.iter();
        used.extend(numbers.filter_map(|(key, kind)| Some((*key, number_after(kind, token)?))));
    }
    let mut used: HashSet<(&str, String)> = used.iter().map(|it| (it.0, it.1.to_owned())).collect();
    // A virtual register needs no entry if its definition states its class.
    let words = || function.instrs().flat_map(|instr| tokens(instr));
    for (name, _) in words().zip(words().skip(1)).filter(|pair| pair.1 == ":") {
        used.remove(&("registers", name.trim_start_matches('%').to_owned()));
    }
    let has_jumps = function.instrs().any(|it| it.contains("%jump-table."));
    let is_table = |field: &Field| field.key() == "jumpTable";
    (function.fields).retain(|field| !is_table(field) || has_jumps || !sites.pick());
    function.retain_fields(|key, line| {
        let id = tokens(line).skip_while(|&word| word != "id").nth(2);
        let is_used = id.is_some_and(|id| used.contains(&(key, id.to_owned())));
        is_used || key == "jumpTable" || line == ALWAYS_KEPT || !sites.pick()
    });
}
