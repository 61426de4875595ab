//! Drops instructions and parameters. A value that loses its definition becomes a parameter, so that
//! the code which uses it does not fold away.

use std::collections::{HashMap, HashSet};

use super::syntax::{self, parameter_name};
use super::{Function, Module};
use crate::reduce::search::Sites;
use crate::reduce::words::{covering, inside, list, pieces, rewrite, splice, tokens};

/// Edits each definition, then makes up for the values that the edit took away.
pub fn edit_bodies(module: &mut Module, mut edit: impl FnMut(&mut Function)) {
    for index in 0..module.functions.len() {
        let function = &mut module.functions[index];
        if !function.is_definition() {
            continue;
        }
        let before = function.clone();
        edit(function);
        if *function == before {
            continue;
        }
        let added = supply_lost_values(function, &before);
        if !added.is_empty() {
            edit_calls(module, &before.name, |arguments| {
                let zeros = added.iter();
                arguments.extend(zeros.map(|kind| format!("{kind} {}", syntax::zero(kind))));
            });
        }
    }
}

/// Returns the types of the new parameters.
fn supply_lost_values(function: &mut Function, before: &Function) -> Vec<String> {
    let defined = function.locals();
    let used: HashSet<&str> = function.tokens().collect();
    let lost: Vec<(&str, &String)> = before
        .instrs()
        .filter_map(|instr| Some((syntax::result(instr)?, instr)))
        .filter(|(name, _)| used.contains(name) && !defined.contains(name))
        .collect();
    // These markers accept nothing but an `alloca`.
    let marks_lost_value = |instr: &String| {
        instr.contains("@llvm.lifetime.")
            && tokens(instr).any(|token| lost.iter().any(|(name, _)| *name == token))
    };
    for block in &mut function.blocks {
        block.instrs.retain(|instr| !marks_lost_value(instr));
    }
    let mut added = Vec::new();
    for (name, instr) in lost {
        match syntax::result_type(instr).or_else(|| type_in_use(function, name)) {
            Some(kind) if kind != "token" && !is_variadic(function) => {
                function.parameters.push(format!("{kind} {name}"));
                added.push(kind);
            }
            kind => replace_uses(function, name, syntax::zero(&kind.unwrap_or_default())),
        }
    }
    added
}

fn is_variadic(function: &Function) -> bool {
    function.parameters.last().is_some_and(|last| last == "...")
}

/// The type that some instruction writes before the value.
fn type_in_use(function: &Function, name: &str) -> Option<String> {
    let users = function.instrs().filter(|instr| instr.contains(name));
    let mut operands = users.flat_map(|instr| match syntax::callee(instr) {
        Some((_, arguments)) => list(inside(arguments)),
        None => list(syntax::right_side(instr)),
    });
    operands.find_map(|operand| {
        let pieces = pieces(operand);
        let [_, kind, rest] = syntax::around_type(&pieces);
        rest.contains(&name)
            .then(|| covering(operand, kind).to_owned())
    })
}

pub(super) fn replace_uses(function: &mut Function, name: &str, value: &str) {
    for instr in function.instrs_mut().filter(|instr| instr.contains(name)) {
        *instr = rewrite(instr, |token| (token == name).then(|| value.to_owned()));
    }
}

fn edit_calls(module: &mut Module, name: &str, edit: impl Fn(&mut Vec<String>)) {
    let instrs = module.functions.iter_mut().flat_map(Function::instrs_mut);
    for instr in instrs.filter(|instr| instr.contains(name)) {
        if let Some((_, old)) = syntax::callee(instr).filter(|(callee, _)| *callee == name) {
            let mut arguments = list(inside(old)).into_iter().map(str::to_owned).collect();
            edit(&mut arguments);
            *instr = splice(instr, [(old, format!("({})", arguments.join(", ")))]);
        }
    }
}

/// Last first, since an instruction's users go more easily than it does.
pub fn drop_instructions(module: &mut Module, sites: &mut Sites) {
    edit_bodies(module, |function| {
        for block in function.blocks.iter_mut().rev() {
            let is_needed = |instr: &str| syntax::is_terminator(instr) || syntax::is_pad(instr);
            block.instrs.reverse();
            block
                .instrs
                .retain(|instr| is_needed(instr) || !sites.pick());
            block.instrs.reverse();
        }
    });
}

/// Puts an operand of the same type in the place of a result.
pub fn bypass_instructions(module: &mut Module, sites: &mut Sites) {
    for function in module.definitions() {
        let parameters = function.parameters.iter().filter_map(|parameter| {
            let kind = syntax::first_type(parameter).to_owned();
            Some((parameter_name(parameter)?, kind))
        });
        let results = (function.instrs())
            .filter_map(|instr| Some((syntax::result(instr)?, syntax::result_type(instr)?)));
        let types: HashMap<&str, String> = parameters.chain(results).collect();
        let mut stand_ins: HashMap<String, String> = HashMap::new();
        for instr in function.instrs() {
            if let Some((name, kind)) = syntax::result(instr).and_then(|it| types.get_key_value(it))
                && syntax::opcode(instr) != "phi"
                && !syntax::is_terminator(instr)
                && let Some(operand) =
                    tokens(instr).find(|token| token != name && types.get(token) == Some(kind))
                && sites.pick()
            {
                stand_ins.insert((*name).to_owned(), operand.to_owned());
            }
        }
        let is_bypassed = |name: &str| stand_ins.contains_key(name);
        // Unreachable code may define values in a circle.
        let last_stand_in = |token: &str| {
            std::iter::successors(stand_ins.get(token), |name| stand_ins.get(*name))
                .take(stand_ins.len())
                .last()
                .cloned()
        };
        for block in &mut function.blocks {
            let kept = block.instrs.iter();
            block.instrs = kept
                .filter(|instr| !syntax::result(instr).is_some_and(is_bypassed))
                .map(|instr| rewrite(instr, last_stand_in))
                .collect();
        }
    }
}

/// Drops unused parameters, and their arguments in each direct call.
pub fn drop_parameters(module: &mut Module, sites: &mut Sites) {
    // Found before any goes, since an argument that goes may have been a parameter's last use.
    let chosen: Vec<Vec<bool>> = (module.functions.iter())
        .map(|function| {
            let is_fixed = function.name.starts_with("@llvm.") || is_variadic(function);
            let used: HashSet<&str> = function.instrs().flat_map(|it| tokens(it)).collect();
            let is_used = |text| parameter_name(text).is_some_and(|name| used.contains(name));
            let parameters = function.parameters.iter();
            parameters
                .map(|parameter| !is_fixed && !is_used(parameter) && sites.pick())
                .collect()
        })
        .collect();
    for (index, dropped) in chosen.iter().enumerate() {
        let thin = |items: &mut Vec<String>| {
            let mut dropped = dropped.iter();
            items.retain(|_| dropped.next() != Some(&true));
        };
        if dropped.contains(&true) {
            thin(&mut module.functions[index].parameters);
            edit_calls(module, &module.functions[index].name.clone(), thin);
        }
    }
}
