//! Which registers hold addresses on the stack, at each point of a function.

use super::value::{Base, Value};
use super::{Point, visit};
use crate::reg::PhysReg;
use crate::verify::program::Program;

/// A register that holds a base plus an offset.
pub type StackAddress = (PhysReg, Base, i64);

pub struct StackAddresses {
    /// By block, then by instruction, with one more for the block's end. None where no path leads.
    points: Vec<Vec<Option<Vec<StackAddress>>>>,
}

impl StackAddresses {
    /// The stack pointer and the frame and base pointers before an instruction, or at the block's end.
    pub fn at(&self, block: usize, instr: usize) -> &[StackAddress] {
        // Annotations change nothing, and are not visited.
        let mut later = self.points[block][instr..].iter().flatten();
        later.next().map_or(&[], Vec::as_slice)
    }
}

/// None for a function that still has virtual registers, or that the analysis cannot follow.
pub fn stack_addresses(program: &Program, index: usize) -> Option<StackAddresses> {
    let summary = program
        .summary(index)
        .filter(|summary| summary.obstacle.is_none())?;
    let (caller, machine) = (program.caller(index), &program.machine);
    let blocks = &caller.function.blocks;
    let mut points: Vec<_> = blocks
        .iter()
        .map(|block| vec![None; block.instrs.len() + 1])
        .collect();
    let places = blocks.iter().enumerate();
    let places: Vec<_> = places
        .flat_map(|(block, body)| (0..body.instrs.len()).map(move |at| (block, at)))
        .collect();
    visit(&caller, Some(summary), &mut |point, state| {
        let (block, at) = match point {
            Point::Before(site) => places[site as usize],
            Point::End(block) => (block, blocks[block].instrs.len()),
        };
        let pointers = [&machine.stack_pointer]
            .into_iter()
            .chain(&machine.frame_pointers);
        let address = |&reg: &PhysReg| match state.read(reg, machine) {
            Value::At(Base::Entry(source), _) if source != machine.stack_pointer => None,
            Value::At(base, offset) => Some((reg, base, offset)),
            _ => None,
        };
        let found: Vec<StackAddress> = pointers.filter_map(address).collect();
        // Predicated code is visited once for each outcome.
        let known: &mut Vec<_> = points[block][at].get_or_insert_with(|| found.clone());
        known.retain(|address| found.contains(address));
    });
    Some(StackAddresses { points })
}
