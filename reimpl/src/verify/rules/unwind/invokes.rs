//! Where the MIR sends an exception from each call.

use crate::mir::ir::Pad;
use crate::mir::{Block, Instr};
use crate::verify::calls::Caller;
use crate::verify::semantics::Kind;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Throw {
    /// It cannot throw, or only prepares an invoke.
    Never,
    ToCaller,
    /// To the pads among the successors of this block.
    Invoke(usize),
}

pub struct Invokes<'i, 'a> {
    caller: &'i Caller<'i, 'a>,
    pub instrs: Vec<&'a Instr>,
    /// By block.
    pub first_sites: Vec<usize>,
    /// By site, with the block that starts its funclet, or 0.
    pub throws: Vec<(Throw, usize)>,
}

impl<'i, 'a> Invokes<'i, 'a> {
    /// Two labels enclose each invoke, and may lie in different blocks. Unless there are funclets, a third starts each pad.
    pub fn new(caller: &'i Caller<'i, 'a>, has_funclets: bool) -> Self {
        let blocks = &caller.function.blocks;
        let is_label = |instr: &Instr| caller.machine().kind(instr) == Kind::UnwindLabel;
        let own_labels = |block: &Block| usize::from(block.is_landing_pad() && !has_funclets);
        let labels = |block: &Block| block.instrs.iter().filter(|it| is_label(it)).count();
        let ordinary = |index: usize| {
            let successors = blocks[index].successors.iter().map(|it| it.index);
            successors.filter(|&it| !blocks[it].is_landing_pad())
        };
        let mut starts_inside = vec![false; blocks.len()];
        let mut pending = Vec::from_iter(0..blocks.len());
        pending.retain(|&it| labels(&blocks[it]) == own_labels(&blocks[it]) + 1);
        // Of the blocks with a single label, those with pads end a range, and the others start one.
        pending.retain(|&it| ordinary(it).count() == blocks[it].successors.len());
        while let Some(index) = pending.pop() {
            for next in ordinary(index) {
                if !std::mem::replace(&mut starts_inside[next], true) && labels(&blocks[next]) == 0
                {
                    pending.push(next);
                }
            }
        }
        let (mut throws, mut first_sites, mut funclet) = (Vec::new(), Vec::new(), 0);
        for (index, block) in blocks.iter().enumerate() {
            first_sites.push(throws.len());
            funclet = if block.is_funclet() { index } else { funclet };
            let (mut to_skip, mut is_inside, mut last_call) =
                (own_labels(block), starts_inside[index], None);
            for instr in &block.instrs {
                let mut throw = Throw::Never;
                if is_label(instr) && to_skip > 0 {
                    to_skip -= 1;
                } else if is_label(instr) {
                    if let Some(site) = last_call.take() {
                        throws[site] = (Throw::Invoke(index), funclet);
                    }
                    is_inside = !is_inside;
                } else if is_inside && caller.is_unwound_at(instr) {
                    last_call = Some(throws.len());
                } else if caller.is_unwound_at(instr)
                    && caller
                        .callee(instr)
                        .is_none_or(|it| !it.attributes.has("nounwind"))
                {
                    throw = Throw::ToCaller;
                }
                throws.push((throw, funclet));
            }
        }
        Self {
            caller,
            instrs: caller.function.instrs().collect(),
            first_sites,
            throws,
        }
    }

    pub fn pads_of(&self, block: usize) -> Vec<usize> {
        let blocks = &self.caller.function.blocks;
        let successors = blocks[block].successors.iter().map(|it| it.index);
        successors
            .filter(|&it| blocks[it].is_landing_pad())
            .collect()
    }

    /// The pads that come after a cleanup, unless it never ends.
    pub fn pads_after(&self, cleanup: usize) -> Option<Vec<usize>> {
        let (blocks, machine) = (&self.caller.function.blocks, self.caller.machine());
        let mut own =
            (cleanup..blocks.len()).take_while(|&it| it == cleanup || !blocks[it].is_funclet());
        let returns = |it: &Instr| machine.kind(it) == Kind::FuncletReturn;
        Some(self.pads_of(own.find(|&it| blocks[it].instrs.iter().any(returns))?))
    }

    /// What the IR says of a pad, if the block still names its own.
    pub fn purpose(&self, pad: usize) -> Option<&'a Pad> {
        let label = &self.caller.function.blocks[pad].label_suffix;
        let name = match label.split_once("%ir-block.") {
            Some((_, rest)) => rest.split([',', ')']).next()?.trim_matches('"'),
            None => label.strip_prefix('.')?.split(' ').next()?,
        };
        self.caller.ir.pads.get(name)
    }
}
