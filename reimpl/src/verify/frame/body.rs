//! A function's instructions, lifted once, and what the walk needs to know of its blocks.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::funclets::Routes;
use super::lifted::Lifted;
use super::loops::{Branch, Limit, StackTest};
use super::low_bits::computes_stack;
use super::value::Site;
use crate::mir::flow::post_order;
use crate::mir::{Block, Instr};

use crate::verify::calls::Caller;
use crate::verify::semantics::{Kind, Machine, Scope, Terms};
use crate::verify::unwind;

pub struct Body<'a> {
    pub terms: Terms,
    /// By site.
    pub code: Vec<Lifted<'a>>,
    /// The outlined bodies that it may run, by the address of their first instruction.
    pub outlined: FxHashMap<*const Instr, Vec<Lifted<'a>>>,
    pub blocks: Vec<BlockFacts>,
    /// The unwinder takes a call's pushed arguments off the stack before it enters a landing pad.
    pub drops_arguments: bool,
    /// The stack pointer is computed, so the bits of every register may matter.
    pub follows_bits: bool,
    pub routes: Option<Routes>,
}

pub struct BlockFacts {
    /// Those that the walk runs.
    pub sites: Range<usize>,
    /// Whether its input comes from one block alone.
    pub has_one_source: bool,
    /// Whether the unwinder enters it, by the DWARF table.
    pub is_unwound_to: bool,
    /// The call that may throw to a successor.
    pub invoke: Option<Site>,
    /// Whether it is a loop of its own without a call, as one that probes or tags the stack is.
    pub is_tight_loop: bool,
    pub limit: Option<Limit>,
    pub stack_test: Option<StackTest>,
}

impl<'a> Body<'a> {
    pub fn new(caller: &Caller<'_, 'a>) -> Self {
        let (machine, function) = (caller.machine(), caller.function);
        let (blocks, terms) = (&function.blocks, Terms::of(function));
        let version = (caller.callees.module, function);
        let mut scope = Scope::new(machine, &terms, version, caller.signature());
        let mut code = Vec::with_capacity(function.instr_count());
        code.extend(function.instrs().map(|instr| Lifted::new(instr, &scope)));
        let outlined = outlined_bodies(caller, &scope);
        let follows_bits = code.iter().any(|it| computes_stack(it, &terms, machine));
        let mut sources = vec![0; blocks.len()];
        for successor in blocks.iter().flat_map(|block| &block.successors) {
            sources[successor.index] += 1;
        }
        let routes = (scope.funclets.take()).map(|it| Routes::new(it, blocks, machine));
        for target in routes.iter().flat_map(Routes::targets) {
            sources[target] = usize::MAX;
        }
        let in_funclet = match routes {
            Some(_) => vec![false; blocks.len()],
            None => funclet_blocks(blocks, machine),
        };
        let has_pads = blocks.iter().any(Block::is_landing_pad);
        let (mut facts, mut end) = (Vec::new(), 0);
        for (index, block) in blocks.iter().enumerate() {
            let start = end;
            end += block.instrs.len();
            let invoked = has_pads
                .then(|| invoking_call(block, blocks, caller, routes.is_some()))
                .flatten();
            let rebuilds = block.is_landing_pad() && machine.abi.pads_rebuild_frame(machine.target);
            let skipped = match in_funclet[index] {
                true => block.instrs.len(),
                false => block
                    .instrs
                    .iter()
                    .take_while(|instr| rebuilds && instr.frame_setup)
                    .count(),
            };
            let calls = |instr: &Instr| match caller.outlined_body(instr) {
                Some(body) => body.iter().any(|instr| machine.is_call(instr)),
                None => machine.is_call(instr),
            };
            let is_tight_loop = block.successors.iter().any(|next| next.index == index)
                && !block.instrs.iter().any(calls);
            let has_limit = is_tight_loop && sources[index] == 2;
            let branch =
                (has_limit || follows_bits).then(|| Branch::of(&code[start..end], &terms, machine));
            let branch = branch.flatten();
            facts.push(BlockFacts {
                sites: start + skipped..end,
                has_one_source: index > 0 && sources[index] == 1,
                is_unwound_to: is_unwound_to(block, machine),
                invoke: invoked.map(|place| (start + place) as Site),
                is_tight_loop,
                limit: branch
                    .as_ref()
                    .filter(|_| has_limit)
                    .and_then(|it| it.limit(block.number)),
                stack_test: branch.and_then(|branch| branch.stack_test()),
            });
        }
        let drops_arguments = has_pads
            && machine.roles.call_pushes_return_address
            && function
                .instrs()
                .any(|instr| unwind::is_unprinted(instr, machine));
        Self {
            terms,
            code,
            outlined,
            blocks: facts,
            drops_arguments,
            follows_bits,
            routes,
        }
    }
}

fn outlined_bodies<'a>(
    caller: &Caller<'_, 'a>,
    scope: &Scope,
) -> FxHashMap<*const Instr, Vec<Lifted<'a>>> {
    let called = |instr: &Instr| caller.outlined_body(instr);
    let mut pending = Vec::from_iter(caller.function.instrs().filter_map(called));
    let mut bodies = FxHashMap::default();
    while let Some(body) = pending.pop() {
        bodies.entry(body.as_ptr()).or_insert_with(|| {
            pending.extend(body.iter().filter_map(called));
            body.iter().map(|instr| Lifted::new(instr, scope)).collect()
        });
    }
    bodies
}

/// The pads of `setjmp` and of Windows have no label, and get the frame back in ways of their own.
fn is_unwound_to(block: &Block, machine: &Machine) -> bool {
    let is_label = |instr: &Instr| machine.kind(instr) == Kind::UnwindLabel;
    let first = || {
        block
            .instrs
            .iter()
            .find(|instr| !machine.is_annotation(instr))
    };
    block.is_landing_pad() && first().is_some_and(is_label)
}

/// The last call before the label that ends the range of a landing pad.
fn invoking_call(
    block: &Block,
    blocks: &[Block],
    caller: &Caller,
    has_routes: bool,
) -> Option<usize> {
    let machine = caller.machine();
    let mut successors = block.successors.iter();
    let is_pad = |it: &Block| has_routes && it.is_landing_pad() || is_unwound_to(it, machine);
    successors.find(|next| is_pad(&blocks[next.index]))?;
    let is_label = |instr: &Instr| machine.kind(instr) == Kind::UnwindLabel;
    let end = block.instrs.iter().rposition(is_label)?;
    let call = block.instrs[..end]
        .iter()
        .rposition(|instr| machine.is_call(instr))?;
    caller
        .outlined_body(&block.instrs[call])
        .is_none()
        .then_some(call)
}

/// Where funclets are not followed, their blocks pass their input on: the unwinder runs each on a
/// frame of its own, and then resumes with the parent's registers.
fn funclet_blocks(blocks: &[Block], machine: &Machine) -> Vec<bool> {
    let entries = (0..blocks.len()).filter(|&block| blocks[block].is_funclet());
    let onward = |block: usize| {
        let mut kinds = blocks[block].instrs.iter().map(|instr| machine.kind(instr));
        let leaves = kinds.any(|kind| kind == Kind::FuncletReturn);
        let successors = blocks[block].successors.iter();
        successors
            .filter(move |_| !leaves)
            .map(|successor| successor.index)
    };
    let mut inside = vec![false; blocks.len()];
    for block in post_order(blocks.len(), entries, onward) {
        inside[block] = true;
    }
    inside
}
