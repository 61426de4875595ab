//! Turns definitions into declarations, and drops what nothing refers to.

use std::collections::{HashMap, HashSet};

use super::attributes::{after_parameters, before_type};
use super::{Function, Module, syntax};
use crate::reduce::search::Sites;
use crate::reduce::words::{covering, is_number, pieces, tokens, without};

const LINKAGES: &[&str] = &[
    "private",
    "internal",
    "available_externally",
    "linkonce",
    "linkonce_odr",
    "weak",
    "weak_odr",
    "dllexport",
];
const ONLY_ON_DEFINITIONS: &[&str] = &["comdat", "personality", "prefix", "prologue", "!"];

/// Leaves only declarations of the chosen functions, and of their aliases.
pub fn declare(module: &mut Module, mut is_chosen: impl FnMut(&Function) -> bool) {
    let was_used = used_globals(module);
    let mut declared = HashSet::new();
    for function in module.definitions().filter(|it| is_chosen(it)) {
        function.blocks.clear();
        make_external(function);
        let text = &mut function.after_parameters;
        let is_barred = |it: &&str| ONLY_ON_DEFINITIONS.iter().any(|word| it.starts_with(word));
        *text = without(text, after_parameters(text).into_iter().filter(is_barred));
        for parameter in &mut function.parameters {
            *parameter = without(parameter, syntax::parameter_name(parameter));
        }
        declared.insert(function.name.clone());
    }
    for entity in &mut module.entities {
        let is_alias = tokens(entity).any(|word| ["alias", "ifunc"].contains(&word));
        if is_alias && tokens(entity).any(|token| declared.contains(token)) {
            *entity = declaration(entity).unwrap_or_default();
        }
    }
    // Under IPRA, llc compiles no local function that nothing leads to.
    let orphans = &was_used - &used_globals(module);
    for function in module.definitions().filter(|it| orphans.contains(&it.name)) {
        make_external(function);
    }
}

/// The globals that some function other than themselves names.
fn used_globals(module: &Module) -> HashSet<String> {
    let functions = module.functions.iter();
    let used: HashSet<&str> = functions
        .flat_map(|it| {
            it.tokens()
                .filter(|token| token.starts_with('@') && *token != it.name)
        })
        .collect();
    used.into_iter().map(str::to_owned).collect()
}

fn make_external(function: &mut Function) {
    let text = &mut function.before_name;
    let linkage = before_type(text).into_iter();
    *text = without(text, linkage.filter(|word| LINKAGES.contains(word)));
}

/// The declaration of a global or an alias, if the entity defines one.
pub fn declaration(entity: &str) -> Option<String> {
    let name = syntax::result(entity).filter(|name| name.starts_with('@'))?;
    let pieces = pieces(syntax::right_side(entity));
    let [words, kind, _] = syntax::around_type(&pieces);
    if words.contains(&"external") || words.contains(&"extern_weak") {
        return None;
    }
    let local = words.iter().find(|&&word| word == "thread_local");
    let local = local.map_or("", |_| "thread_local ");
    Some(match kind.last().is_some_and(|it| it.starts_with('(')) {
        true => format!("{name} = external {local}global i8"),
        false => format!("{name} = external {local}global {}", covering(entity, kind)),
    })
}

/// The name by which an entity is kept, if it does nothing unless something refers to it.
fn passive_name(entity: &str) -> Option<&str> {
    let name = syntax::result(entity)?;
    let is_passive = match name.split_at_checked(1)? {
        ("@", _) => declaration(entity).is_none(),
        ("!", number) => is_number(number),
        _ => true,
    };
    is_passive.then_some(name)
}

/// Drops initializers, and lines about the module as a whole.
pub fn drop_entities(module: &mut Module, sites: &mut Sites) {
    for entity in &mut module.entities {
        if passive_name(entity).is_none() && sites.pick() {
            *entity = declaration(entity).unwrap_or_default();
        }
    }
}

/// Drops the declarations, types, comdats and metadata that neither the module nor `roots` refer to.
pub fn collect_garbage<'a>(module: &mut Module, roots: impl Iterator<Item = &'a str>) {
    let mut passive: HashMap<&str, Vec<&str>> = HashMap::new();
    let mut waiting: Vec<&str> = roots.collect();
    for entity in &module.entities {
        match passive_name(entity) {
            Some(name) => _ = passive.insert(name, tokens(entity).collect()),
            None => waiting.extend(tokens(entity)),
        }
    }
    for function in &module.functions {
        match function.is_definition() {
            true => waiting.extend(function.tokens().chain([function.name.as_str()])),
            false => _ = passive.insert(&function.name, function.tokens().collect()),
        }
    }
    while let Some(token) = waiting.pop() {
        waiting.extend(passive.remove(token).into_iter().flatten());
        // A bare `comdat` refers to the one that is named as its global is.
        if let Some(name) = token.strip_prefix('@') {
            passive.remove(format!("${name}").as_str());
        }
    }
    let unused: HashSet<String> = passive.into_keys().map(str::to_owned).collect();
    let is_unused = |entity: &str| syntax::result(entity).is_some_and(|it| unused.contains(it));
    (module.entities).retain(|entity| !entity.is_empty() && !is_unused(entity));
    (module.functions).retain(|function| !unused.contains(&function.name));
}

/// The name that an entity defines.
pub fn name_of(entity: &str) -> Option<&str> {
    syntax::result(entity)
}
