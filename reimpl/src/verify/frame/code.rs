//! A function's instructions, decoded once, and what the walk needs to know of its blocks.

use std::ops::Range;

use super::bits::computes_stack;
use super::value::Site;
use crate::mir::flow::post_order;
use crate::mir::{Block, Instr};
use crate::reg::PhysReg;
use crate::verify::calls::Caller;
use crate::verify::cfi;
use crate::verify::effect::{Effect, Expr, Kind, Location, Sum};
use crate::verify::machine::Machine;

/// Instructions with their effects.
pub struct Decoded<'a> {
    pub instrs: Vec<&'a Instr>,
    effects: Vec<Effect>,
    /// Where the effects of each instruction start, and then where the last one's end.
    starts: Vec<usize>,
}

impl<'a> Decoded<'a> {
    pub fn new(instrs: impl Iterator<Item = &'a Instr>, caller: &Caller) -> Self {
        let (instrs, signature): (Vec<_>, _) = (instrs.collect(), caller.signature());
        let (machine, mut effects, mut starts) = (caller.machine(), Vec::new(), vec![0]);
        for instr in &instrs {
            machine.decode(instr, &signature, &mut effects);
            if let Some(constant) =
                machine
                    .isa
                    .pooled_constant(instr, caller.function, machine.tables)
            {
                effects.push(Effect::Set(0.into(), Sum::constant(constant).into()));
            }
            starts.push(effects.len());
        }
        Self {
            instrs,
            effects,
            starts,
        }
    }

    pub fn effects(&self, index: usize) -> &[Effect] {
        &self.effects[self.starts[index]..self.starts[index + 1]]
    }
}

pub struct Code<'a> {
    pub decoded: Decoded<'a>,
    pub blocks: Vec<BlockFacts>,
    /// The unwinder takes a call's pushed arguments off the stack before it enters a landing pad.
    pub drops_arguments: bool,
    /// The stack pointer is computed, so the bits of every register may matter.
    pub follows_bits: bool,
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

/// The block goes to the one of number `to` if the stack pointer equals `reg`, or if it does not.
#[derive(Clone, Copy)]
pub struct StackTest {
    pub reg: PhysReg,
    pub to: u32,
    pub if_equal: bool,
}

/// What ends such a loop.
#[derive(Clone, Copy)]
pub enum Limit {
    /// The stack pointer reaches what this instruction has at this location.
    Address(usize, Location),
    /// It has gone round as often as this register said.
    Count(PhysReg),
    /// Each round takes `step` from what is `left`, until less than a step remains.
    Remainder { left: PhysReg, step: PhysReg },
}

impl<'a> Code<'a> {
    pub fn new(caller: &Caller<'_, 'a>) -> Self {
        let (machine, blocks) = (caller.machine(), &caller.function.blocks);
        let decoded = Decoded::new(caller.function.instrs(), caller);
        let mut sources = vec![0; blocks.len()];
        for successor in blocks.iter().flat_map(|block| &block.successors) {
            sources[successor.index] += 1;
        }
        let in_funclet = funclet_blocks(blocks, machine);
        let has_pads = blocks.iter().any(Block::is_landing_pad);
        let (mut facts, mut end) = (Vec::new(), 0);
        for (index, block) in blocks.iter().enumerate() {
            let start = end;
            end += block.instrs.len();
            let invoked = has_pads
                .then(|| invoking_call(block, blocks, caller))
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
            let limit = (is_tight_loop && sources[index] == 2)
                .then(|| limit(block.number, start..end, &decoded, machine));
            facts.push(BlockFacts {
                sites: start + skipped..end,
                has_one_source: index > 0 && sources[index] == 1,
                is_unwound_to: is_unwound_to(block, machine),
                invoke: invoked.map(|place| (start + place) as Site),
                is_tight_loop,
                limit: limit.flatten(),
                stack_test: stack_test(start..end, &decoded, machine),
            });
        }
        let drops_arguments = has_pads
            && machine.roles.call_pushes_return_address
            && decoded
                .instrs
                .iter()
                .any(|instr| cfi::is_unprinted(instr, machine));
        let mut instrs = decoded.instrs.iter().enumerate();
        let follows_bits =
            instrs.any(|(site, instr)| computes_stack(instr, decoded.effects(site), machine));
        Self {
            follows_bits,
            decoded,
            drops_arguments,
            blocks: facts,
        }
    }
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
fn invoking_call(block: &Block, blocks: &[Block], caller: &Caller) -> Option<usize> {
    let machine = caller.machine();
    let mut successors = block.successors.iter();
    successors.find(|next| is_unwound_to(&blocks[next.index], machine))?;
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

fn limit(block: u32, sites: Range<usize>, decoded: &Decoded, machine: &Machine) -> Option<Limit> {
    let mut repeats = false;
    for site in sites.clone().rev() {
        let instr = decoded.instrs[site];
        for effect in decoded.effects(site).iter().rev() {
            match *effect {
                Effect::Branches { to, if_equal } => repeats = (to == block) != if_equal,
                Effect::BranchesIfHigher(to) => repeats = to == block,
                Effect::BranchesIfAtLeast(to) if to == block => {
                    return remainder(sites.start..site + 1, decoded);
                }
                Effect::CountsDown(counter) => return Some(Limit::Count(counter)),
                Effect::Compares(Location::Operand(first), other) => {
                    let is_stack = |reg| machine.tables.overlaps(reg, machine.stack_pointer);
                    let tests_stack = instr.reg(first.into()).is_some_and(is_stack);
                    return (repeats && tests_stack).then_some(Limit::Address(site, other));
                }
                _ => {}
            }
        }
        if instr.defs().any(|def| !machine.is_zero(def.reg)) {
            break;
        }
    }
    None
}

/// A probing realignment skips its loop if the stack is aligned already.
fn stack_test(sites: Range<usize>, decoded: &Decoded, machine: &Machine) -> Option<StackTest> {
    let last = sites.rev().take_while(|&site| {
        let desc = machine.tables.desc(decoded.instrs[site].opcode);
        desc.is_branch() || matches!(decoded.effects(site), [Effect::Compares(..)])
    });
    let mut branch = None;
    for site in last {
        match *decoded.effects(site) {
            [Effect::Branches { to, if_equal }] => branch = Some((to, if_equal)),
            [Effect::Compares(one, other)] => {
                let [one, other] = [one, other].map(|it| it.register(decoded.instrs[site]));
                let (pair, (to, if_equal)) = ([one?, other?], branch?);
                let stack = pair.iter().position(|&reg| machine.is_stack(reg))?;
                return Some(StackTest {
                    reg: pair[1 - stack],
                    to,
                    if_equal,
                });
            }
            _ => {}
        }
    }
    None
}

/// For a loop whose last instruction compares two registers.
fn remainder(sites: Range<usize>, decoded: &Decoded) -> Option<Limit> {
    let register = |site: usize, location: Location| location.register(decoded.instrs[site]);
    let last = sites.end - 1;
    let &Effect::Compares(left, step) = decoded.effects(last).first()? else {
        return None;
    };
    let (left, step) = (register(last, left)?, register(last, step)?);
    let writes = |&site: &usize| {
        let mut defs = decoded.instrs[site].defs();
        defs.any(|def| def.reg == left || def.reg == step)
    };
    let [site] = sites.filter(writes).collect::<Vec<_>>()[..] else {
        return None;
    };
    let &[Effect::Set(to, Expr::Sum(sum))] = decoded.effects(site) else {
        return None;
    };
    let terms = sum
        .terms()
        .map(|(location, factor)| (register(site, location), factor));
    (register(site, to) == Some(left)
        && sum.offset == 0
        && terms.eq([(Some(left), 1), (Some(step), -1)]))
    .then_some(Limit::Remainder { left, step })
}

/// Windows' unwinder runs a funclet on a frame of its own and then resumes with the parent's
/// registers, so these blocks pass their input on.
fn funclet_blocks(blocks: &[Block], machine: &Machine) -> Vec<bool> {
    let entries = (0..blocks.len()).filter(|&block| blocks[block].has_attribute("ehfunclet-entry"));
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
