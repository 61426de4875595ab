//! The reducer's passes, each of which is one kind of edit. Those that drop the most come first.

use std::collections::HashSet;

use regdiff_reimpl::target::Target;

use super::draft::Draft;
use super::ir::{self, attributes, flow, globals, values};
use super::mir::{self, code, fields, references};
use super::search::Sites;

pub struct Context<'a> {
    pub target: &'a Target,
    /// The function that the finding named in the input.
    pub culprit: Option<&'a str>,
}

#[derive(Clone, Copy)]
pub enum Edit {
    /// Changes what all functions share, so that each candidate needs an llc run of its own.
    Module(fn(&mut Draft, &mut Sites, &Context)),
    Functions(fn(&mut Draft, &mut Sites)),
    Ir(fn(&mut ir::Module, &mut Sites)),
    Machine(fn(&mut mir::Function, &mut Sites, &Target)),
}

pub struct Pass {
    /// What it drops.
    pub name: &'static str,
    pub edit: Edit,
}

const fn pass(name: &'static str, edit: Edit) -> Pass {
    Pass { name, edit }
}

/// Guesses at the functions that matter, each of which saves a search through all of them.
pub const OPENING: &[Pass] = &[
    pass("all but one body", Edit::Module(keep_machine_code)),
    pass("other functions", Edit::Module(keep_near::<0, 0>)),
    pass("all but the callees", Edit::Module(keep_near::<1, 0>)),
    pass("all but the callers", Edit::Module(keep_near::<0, 1>)),
    pass("distant functions", Edit::Module(keep_near::<1, 1>)),
    pass("unrelated functions", Edit::Module(keep_near::<64, 1>)),
    pass("debug information", Edit::Module(drop_debug_info)),
];

/// Repeated until none of them drops anything.
pub const CYCLE: &[Pass] = &[
    pass("embedded IR", Edit::Module(drop_ir)),
    pass("functions", Edit::Functions(drop_functions)),
    pass("globals", Edit::Module(drop_entities)),
    pass("bodies", Edit::Ir(flow::empty_bodies)),
    pass("default fields", Edit::Machine(drop_defaults)),
    pass("machine blocks", Edit::Machine(code::drop_blocks)),
    pass("machine code", Edit::Machine(code::drop_instructions)),
    pass("machine labels", Edit::Machine(code::join_blocks)),
    pass("blocks", Edit::Ir(flow::drop_blocks)),
    pass("instructions", Edit::Ir(values::drop_instructions)),
    pass("edges", Edit::Ir(flow::drop_edges)),
    pass("labels", Edit::Ir(flow::merge_blocks)),
    pass("steps", Edit::Ir(values::bypass_instructions)),
    pass("parameters", Edit::Ir(values::drop_parameters)),
    pass("attributes", Edit::Ir(attributes::drop_everywhere)),
    pass("attributes", Edit::Ir(attributes::drop_from_functions)),
    pass("fields", Edit::Machine(drop_fields)),
    pass("operands", Edit::Machine(code::drop_operands)),
    pass("live-ins", Edit::Machine(code::drop_block_facts)),
];

impl Edit {
    pub fn apply(self, draft: &mut Draft, sites: &mut Sites, context: &Context) {
        match self {
            Self::Module(edit) => edit(draft, sites, context),
            Self::Functions(edit) => edit(draft, sites),
            Self::Ir(edit) => edit(&mut draft.ir, sites),
            Self::Machine(edit) => {
                (draft.machine.iter_mut()).for_each(|it| edit(it, sites, context.target));
            }
        }
    }
}

/// Most faults in MIR need only the culprit's own code, and then this saves a run for each part.
fn keep_machine_code(draft: &mut Draft, sites: &mut Sites, context: &Context) {
    if let Some(culprit) = context.culprit.filter(|_| draft.is_mir && sites.pick()) {
        draft.drop_functions(|name| name != culprit);
        draft.ir = ir::Module::default();
        for function in &mut draft.machine {
            references::drop_debug_info(function);
            fields::drop_defaults(function);
        }
    }
}

/// Keeps the culprit, and the functions up to so many calls below and above it.
fn keep_near<const DOWN: usize, const UP: usize>(
    draft: &mut Draft,
    sites: &mut Sites,
    context: &Context,
) {
    let Some(culprit) = context.culprit.filter(|_| sites.pick()) else {
        return;
    };
    let references = draft.references();
    let (mut callees, mut callers) = (HashSet::from([culprit]), HashSet::from([culprit]));
    for _ in 0..DOWN {
        let reached = references.iter().filter(|it| callees.contains(it.0));
        let next: Vec<&str> = reached.flat_map(|it| it.1.iter().copied()).collect();
        callees.extend(next);
    }
    for _ in 0..UP {
        let reaching = references.iter().filter(|it| !it.1.is_disjoint(&callers));
        callers.extend(reaching.map(|it| it.0).collect::<Vec<_>>());
    }
    let kept: HashSet<String> = callees.union(&callers).map(|&it| it.to_owned()).collect();
    draft.drop_functions(|name| !kept.contains(name));
}

fn drop_functions(draft: &mut Draft, sites: &mut Sites) {
    let mut seen = HashSet::new();
    let chosen: HashSet<String> = (draft.references().into_iter())
        .filter(|(name, _)| seen.insert(*name) && sites.pick())
        .map(|(name, _)| name.to_owned())
        .collect();
    draft.drop_functions(|name| chosen.contains(name));
}

fn drop_debug_info(draft: &mut Draft, sites: &mut Sites, _: &Context) {
    if sites.pick() {
        attributes::drop_debug_info(&mut draft.ir);
        (draft.machine.iter_mut()).for_each(references::drop_debug_info);
    }
}

fn drop_ir(draft: &mut Draft, sites: &mut Sites, _: &Context) {
    if draft.is_mir && sites.pick() {
        draft.ir = ir::Module::default();
    }
}

fn drop_entities(draft: &mut Draft, sites: &mut Sites, _: &Context) {
    globals::drop_entities(&mut draft.ir, sites);
}

fn drop_defaults(function: &mut mir::Function, sites: &mut Sites, _: &Target) {
    if sites.pick() {
        fields::drop_defaults(function);
    }
}

fn drop_fields(function: &mut mir::Function, sites: &mut Sites, _: &Target) {
    fields::drop_fields(function, sites);
}
