//! What the proof takes from `frame` when the prologue was inserted between the two versions.

use rustc_hash::{FxHashMap, FxHashSet};

use super::code::Code;
use super::step::{Control, StepId};
use super::term::{Area, Cell, Term};
use super::version::{Framing, Version};
use crate::reg::PhysReg;
use crate::verify::frame::{Base, StackAddresses};

/// The stack, frame and base pointers before each instruction, where they are constant.
#[derive(Default)]
pub struct Addresses {
    /// By block and instruction, a place in `distinct`.
    points: Vec<Vec<u32>>,
    distinct: Vec<Vec<(PhysReg, Term)>>,
    pub is_realigned: bool,
    /// A call may have moved the stack pointer, so addresses before and after it cannot be compared.
    pub is_unsteady: bool,
}

impl Addresses {
    pub fn new(version: &Version, known: &StackAddresses) -> Self {
        let instrs: Vec<_> = version.function.instrs().collect();
        let area = |base| match base {
            Base::Entry(_) => Some(Area::Incoming),
            // What an `alloca` makes of the stack pointer is one of the values to be proved.
            Base::Moved(site)
                if version.has_dynamic_stack() && !instrs[site as usize].frame_setup =>
            {
                None
            }
            Base::Joined(_) if version.has_dynamic_stack() => None,
            Base::Moved(site) => Some(Area::Realigned(site)),
            Base::Joined(block) => Some(Area::Realigned(!block)),
        };
        let is_after_call = |base| match base {
            Base::Moved(site) => {
                !instrs[site as usize].frame_setup && instrs[site as usize].masks().next().is_some()
            }
            Base::Joined(_) | Base::Entry(_) => false,
        };
        let mut addresses = Self::default();
        for (index, block) in version.function.blocks.iter().enumerate() {
            let (mut places, mut last) = (Vec::with_capacity(block.instrs.len() + 1), None);
            for at in (0..=block.instrs.len()).map(|place| known.at(index, place)) {
                if last.replace(at) != Some(at) {
                    let constant = at.iter().filter_map(|&(reg, base, offset)| {
                        addresses.is_unsteady |=
                            !version.has_dynamic_stack() && is_after_call(base);
                        addresses.is_realigned |= area(base)? != Area::Incoming;
                        Some((
                            version.prover.lanes.whole(reg),
                            version.address(area(base)?, offset),
                        ))
                    });
                    let constant = constant.collect();
                    addresses.distinct.push(constant);
                }
                places.push(addresses.distinct.len() as u32 - 1);
            }
            addresses.points.push(places);
        }
        addresses
    }

    pub fn at(&self, block: usize, instr: usize) -> &[(PhysReg, Term)] {
        let place = self.points.get(block).map(|places| places[instr]);
        place.map_or(&[], |place| &self.distinct[place as usize])
    }
}

/// The stack pointer of a version without a frame, outside its call sequences.
pub fn body_stack_pointer(version: &Version) -> (Cell, Term) {
    let whole = version.prover.stack_pointer();
    let address = version.address(Area::Body(whole), 0);
    (
        Cell::Register(whole),
        version
            .terms
            .resize(address, version.prover.lanes.bits(whole)),
    )
}

/// Whether a block only lowers the stack pointer in a loop. Not every target flags that as frame code.
pub fn is_probe_loop(version: &Version, index: usize) -> bool {
    let (block, prover) = (&version.function.blocks[index], version.prover);
    let mut defs = block.instrs.iter().flat_map(|instr| instr.defs());
    version.framing == Framing::Built
        && !version.has_dynamic_stack()
        && block
            .successors
            .iter()
            .any(|successor| successor.index == index)
        && block
            .instrs
            .iter()
            .all(|instr| instr.masks().next().is_none())
        && defs.any(|def| prover.lanes.whole(def.reg) == prover.stack_pointer())
}

/// Replaces each branch of a prologue by a step that overwrites all that the code behind it writes.
/// The earlier version has no such branch to pair it with.
pub fn skip_loops(code: &mut Code) {
    let is_loop = |id: &usize| {
        code.steps[*id].builds_frame && matches!(code.steps[*id].control, Control::Fork { .. })
    };
    let forks: Vec<usize> = (0..code.steps.len()).filter(is_loop).collect();
    let summaries: Vec<_> = forks
        .iter()
        .map(|&fork| summarize(code, fork as StepId))
        .collect();
    for (fork, (written, exits)) in forks.into_iter().zip(summaries) {
        let terms = code.version.terms;
        let step = &mut code.steps[fork];
        step.writes = written
            .into_iter()
            .map(|(cell, bits)| (cell, terms.undefined(bits)))
            .collect();
        step.control = match exits[..] {
            [exit] => Control::Goto(exit),
            _ => Control::Stuck("branches in a prologue, and does not come back to one place"),
        };
    }
}

/// The cells that the frame code from `start` on writes, and the first steps after it.
fn summarize(code: &Code, start: StepId) -> (Vec<(Cell, u32)>, Vec<StepId>) {
    let (mut written, mut exits) = (FxHashMap::default(), Vec::new());
    let (mut seen, mut stack) = (FxHashSet::from_iter([start]), vec![start]);
    while let Some(id) = stack.pop() {
        let step = code.step(id);
        let is_inside = step.barrier.is_none()
            && (step.builds_frame
                || step.instr.is_none() && step.writes.len() <= 1
                || step.terms().next().is_none());
        let next = match &step.control {
            Control::Goto(next)
                if is_inside
                    && (step.builds_frame
                        || step.writes.is_empty()
                        || code.version.has_dynamic_stack()) =>
            {
                vec![*next]
            }
            Control::Fork { legs, .. } if step.builds_frame => {
                legs.iter().map(|leg| leg.1).collect()
            }
            _ => {
                exits.push(id);
                continue;
            }
        };
        written.extend(
            step.writes
                .iter()
                .map(|&(cell, value)| (cell, code.version.terms.bits(value))),
        );
        stack.extend(next.into_iter().filter(|&next| seen.insert(next)));
    }
    (written.into_iter().collect(), exits)
}
