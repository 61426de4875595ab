//! Drops blocks, instructions and operands of machine code, and keeps it fit for llc's verifier.

use std::collections::HashSet;

use regdiff_reimpl::target::{Tables, Target};

use super::syntax::{self, Parts, blocks_in, has_flag, is_phi, physical};
use super::{Block, Function, liveness, references};
use crate::reduce::search::Sites;
use crate::reduce::words::{between, covering, inside, is_number, list, span, tokens, without};

/// The flags of an operand that are only hints.
const HINTS: &[&str] = &["renamable", "killed", "dead"];

/// Makes an edit, then mends the liveness.
fn edit(function: &mut Function, target: &Target, change: impl FnOnce(&mut Function)) {
    let before = function.clone();
    change(function);
    if *function != before {
        if function.instrs().count() != before.instrs().count() {
            function.blocks.iter_mut().for_each(balance_call_frames);
        }
        liveness::repair(function, &before, target);
    }
}

/// Drops the marks around a call that have lost their partner.
fn balance_call_frames(block: &mut Block) {
    let (mut open, mut unmatched) = (None, HashSet::new());
    for (index, instr) in block.instrs.iter().enumerate() {
        let size = || tokens(instr).find(|word| is_number(word));
        if instr.contains("ADJCALLSTACKDOWN") {
            unmatched.extend(open.replace((index, size())).map(|(start, _)| start));
        } else if instr.contains("ADJCALLSTACKUP") && open.take_if(|it| it.1 == size()).is_none() {
            unmatched.insert(index);
        }
    }
    unmatched.extend(open.map(|(start, _)| start));
    let mut indices = 0..;
    (block.instrs).retain(|_| {
        indices
            .next()
            .is_some_and(|index| !unmatched.contains(&index))
    });
    references::edit_facts(&mut block.label, |_, facts| {
        facts.retain(|fact| !fact.starts_with("call-frame-size"));
    });
}

fn is_terminator(instr: &str, tables: &Tables) -> bool {
    Parts::of(instr, tables).is_some_and(|parts| parts.desc.is_terminator())
}

/// A block that branched to a dropped one falls through instead.
pub fn drop_blocks(function: &mut Function, sites: &mut Sites, target: &Target) {
    edit(function, target, |function| {
        let count = function.blocks.len();
        let kept = std::mem::take(&mut function.blocks).into_iter().rev();
        function.blocks = kept.filter(|_| !sites.pick()).collect();
        function.blocks.reverse();
        if function.blocks.is_empty() && count > 0 {
            function.blocks.push(Block::labelled("bb.0:"));
        }
        if function.blocks.len() != count {
            mend_edges(function, &target.tables);
        }
    });
}

/// Appends a block to the one before it, in place of that one's terminators.
pub fn join_blocks(function: &mut Function, sites: &mut Sites, target: &Target) {
    edit(function, target, |function| {
        let count = function.blocks.len();
        for block in std::mem::take(&mut function.blocks) {
            match function.blocks.last_mut().filter(|_| sites.pick()) {
                Some(last) => {
                    (last.instrs).retain(|instr| !is_terminator(instr, &target.tables));
                    (last.instrs).extend(block.instrs.into_iter().filter(|it| !is_phi(it)));
                }
                None => function.blocks.push(block),
            }
        }
        if function.blocks.len() != count {
            mend_edges(function, &target.tables);
        }
    });
}

pub fn drop_instructions(function: &mut Function, sites: &mut Sites, target: &Target) {
    edit(function, target, |function| {
        let mut lost_edges = false;
        for block in function.blocks.iter_mut().rev() {
            block.instrs.reverse();
            block.instrs.retain(|instr| {
                let is_dropped = sites.pick();
                lost_edges |= is_dropped && is_terminator(instr, &target.tables);
                !is_dropped
            });
            block.instrs.reverse();
        }
        if lost_edges {
            mend_edges(function, &target.tables);
        }
    });
}

/// Leaves it to llc to infer the successors, and drops the branches that lead nowhere.
fn mend_edges(function: &mut Function, tables: &Tables) {
    let names: Vec<String> = function.blocks.iter().map(Block::name).collect();
    let known: HashSet<&String> = names.iter().collect();
    let is_whole = |text: &str| blocks_in(text).all(|name| known.contains(&name));
    function.fields.retain(|field| {
        let is_positional = ["callSites", "calledGlobals"].contains(&field.key());
        let is_table = field.key() == "jumpTable";
        !is_positional && (!is_table || field.children.iter().all(|child| is_whole(child)))
    });
    let has_tables = function.fields.iter().any(|it| it.key() == "jumpTable");
    for field in &mut function.fields {
        field.children.retain(|child| is_whole(child));
    }
    let pads = function
        .blocks
        .iter()
        .filter(|block| block.is_landing_pad());
    let pads: HashSet<String> = pads.map(Block::name).collect();
    let mut unwinds_to = Vec::new();
    for (index, block) in function.blocks.iter_mut().enumerate() {
        let listed = block.successors.take().unwrap_or_default();
        unwinds_to.push(blocks_in(&listed).find(|name| pads.contains(name)));
        (block.instrs).retain(|it| is_whole(it) && (has_tables || !it.contains("%jump-table.")));
        let falls = !(block.instrs.last()).is_some_and(|last| syntax::ends_flow(last, tables));
        // The verifier wants a conditional branch to have two different successors.
        let is_idle = |name: String| names.get(index + 1).is_none_or(|next| *next == name);
        if falls {
            (block.instrs).retain(|instr| is_phi(instr) || !blocks_in(instr).any(is_idle));
        }
    }
    // No branch leads to a landing pad, so llc cannot infer that edge.
    let mut successors = syntax::successors(function, tables);
    for ((block, targets), pad) in (function.blocks.iter_mut().zip(&mut successors)).zip(unwinds_to)
    {
        if let Some(pad) = pad {
            targets.retain(|target| !pads.contains(target));
            targets.push(pad);
            block.successors = Some(format!(" {}", targets.join(", ")));
        }
    }
    for (name, block) in names.iter().zip(&mut function.blocks) {
        let sources = names.iter().zip(&successors);
        let sources = || sources.clone().filter(|edge| edge.1.contains(name));
        block.instrs.retain(|instr| {
            let is_listed = |(source, _): (&String, _)| blocks_in(instr).any(|it| it == *source);
            !is_phi(instr)
                || sources().all(is_listed) && blocks_in(instr).count() == sources().count()
        });
    }
}

/// Drops live-ins and lists of successors. Those that the code needs come back.
pub fn drop_block_facts(function: &mut Function, sites: &mut Sites, target: &Target) {
    edit(function, target, |function| {
        for block in &mut function.blocks {
            block.live_ins.retain(|_| !sites.pick());
            let plain = format!("{}:", &block.name()[1..]);
            if block.label != plain && sites.pick() {
                block.label = plain;
            }
        }
        let is_listed = function.blocks.iter().any(|it| it.successors.is_some());
        if is_listed && sites.pick() {
            mend_edges(function, &target.tables);
        }
    });
}

/// Drops memory operands, the implicit operands that the opcode does not declare, and flags.
pub fn drop_operands(function: &mut Function, sites: &mut Sites, target: &Target) {
    edit(function, target, |function| {
        let hints: Vec<&str> = HINTS.iter().copied().filter(|_| sites.pick()).collect();
        for instr in function.instrs_mut().filter(|instr| !instr.contains('\n')) {
            if let Some(parts) = Parts::of(instr, &target.tables) {
                let optional = optional_parts(instr, &parts, &target.tables);
                let thinned = without(instr, optional.into_iter().filter(|_| sites.pick()));
                let flags = tokens(&thinned).filter(|word| hints.contains(word));
                *instr = without_first_comma(&without(&thinned, flags), &target.tables);
            }
        }
    });
}

/// An operand comes with the comma before it.
fn optional_parts<'a>(instr: &'a str, parts: &Parts<'a>, tables: &Tables) -> Vec<&'a str> {
    let desc = parts.desc;
    let is_optional = |operand: &str| {
        let declared = match has_flag(operand, "implicit-def") {
            true => &desc.implicit_defs,
            false => &desc.implicit_uses,
        };
        let is_declared = physical(operand, tables).is_some_and(|it| declared.contains(&it));
        operand.starts_with("implicit") && (desc.is_call() || !is_declared)
    };
    let mut optional = parts.flags.clone();
    let mut previous = parts.opcode;
    for operand in &parts.operands {
        if is_optional(operand) {
            optional.push(between(
                instr,
                &instr[span(instr, previous).end..][..0],
                operand,
            ));
        }
        previous = operand;
    }
    if let Some(memory) = parts.memory {
        optional.push(memory);
        let items = list(&memory[2..])
            .into_iter()
            .flat_map(|it| list(inside(it)));
        let metadata = items.filter(|item| item.starts_with('!'));
        optional.extend(metadata.filter_map(|item| {
            let comma = instr[..span(instr, item).start].rfind(',')?;
            Some(between(instr, &instr[comma..], item))
        }));
    }
    optional
}

/// Where the first operand went, the comma of the second is left after the opcode.
fn without_first_comma(instr: &str, tables: &Tables) -> String {
    let words: Vec<&str> = tokens(instr).collect();
    let opcode = words.iter().position(|word| tables.opcode(word).is_some());
    match opcode.and_then(|at| words.get(at + 1..at + 2)) {
        Some(comma @ [","]) => without(instr, [covering(instr, comma)]),
        _ => instr.to_owned(),
    }
}
