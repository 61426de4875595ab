//! Which registers hold addresses on the stack, at each point of a function.

use super::lifted::Lifted;
use super::state::FrameState;
use super::summary::Summary;
use super::value::{Base, Value};
use super::{FramePoint, body_of, visit_body};
use crate::mir::MemBase;
use crate::reg::PhysReg;
use crate::verify::calls::Caller;
use crate::verify::semantics::Terms;

/// A register that holds a base plus an offset, or just an offset.
pub type StackAddress = (PhysReg, Option<Base>, i64);

pub struct StackAddresses {
    /// By block, then by instruction, with one more for the block's end. None where no path leads.
    points: Vec<Vec<Option<Vec<StackAddress>>>>,
}

impl StackAddresses {
    pub(crate) fn new<'a>(caller: &Caller<'_, 'a>, summary: &Summary<'a>) -> Self {
        let machine = caller.machine();
        let blocks = &caller.function.blocks;
        let mut points: Vec<_> = blocks
            .iter()
            .map(|block| vec![None; block.instrs.len() + 1])
            .collect();
        let places = blocks.iter().enumerate();
        let places: Vec<_> = places
            .flat_map(|(block, body)| (0..body.instrs.len()).map(move |at| (block, at)))
            .collect();
        let mut reserved = machine.frame_pointers.to_vec();
        reserved.retain(|&pointer| !is_allocated(pointer, caller));
        let body = body_of(caller, Some(summary));
        visit_body(caller, &body, Some(summary), &mut |point, state| {
            let ((block, at), lifted) = match point {
                FramePoint::Before(site) => {
                    (places[site as usize], Some(&body.code[site as usize]))
                }
                FramePoint::End(block) => ((block, blocks[block].instrs.len()), None),
            };
            let pointers = [&machine.stack_pointer].into_iter().chain(&reserved);
            let address = |&reg: &PhysReg| match state.read(reg, machine) {
                Value::At(Base::Entry(source), _) if source != machine.stack_pointer => None,
                Value::At(base, offset) => Some((reg, Some(base), offset)),
                _ => None,
            };
            let mut found: Vec<StackAddress> = pointers.filter_map(address).collect();
            for reg in lifted
                .map(|lifted| slot_address(lifted, &body.terms, state, caller))
                .unwrap_or_default()
            {
                let part = match state.read(reg, machine) {
                    Value::Const(offset) => Some((reg, None, offset)),
                    _ => address(&reg),
                };
                found.extend(part.filter(|part| !found.contains(part)));
            }
            // Predicated code is visited once for each outcome.
            let known: &mut Vec<_> = points[block][at].get_or_insert_with(|| found.clone());
            known.retain(|address| found.contains(address));
        });
        Self { points }
    }

    /// The stack pointer and the frame and base pointers before an instruction, or at the block's end.
    /// For a save, spill or reload, also the registers that make its address.
    pub fn at(&self, block: usize, instr: usize) -> &[StackAddress] {
        // Annotations change nothing, and are not visited.
        let mut later = self.points[block][instr..].iter().flatten();
        later.next().map_or(&[], Vec::as_slice)
    }
}

/// Whether the program keeps its own values in a register that could be a frame or base pointer.
/// What this analysis knows of those may have come through the program's memory.
fn is_allocated(pointer: PhysReg, caller: &Caller) -> bool {
    let tables = caller.machine().tables;
    caller.function.instrs().any(|instr| {
        let loads_value = || {
            instr
                .mem_operands
                .iter()
                .any(|access| matches!(access.base, MemBase::Ir(_)))
        };
        let mut defs = instr
            .defs()
            .filter(|def| !def.flags.implicit && tables.overlaps(def.reg, pointer));
        defs.any(|def| def.flags.renamable || loads_value())
    })
}

/// The registers in the address of an access that names a stack object, or of a frame
/// pointer's save or restore that names nothing.
fn slot_address(
    lifted: &Lifted,
    terms: &Terms,
    state: &FrameState,
    caller: &Caller,
) -> Vec<PhysReg> {
    let (machine, instr) = (caller.machine(), lifted.instr);
    let names_slots = instr
        .mem_operands
        .iter()
        .all(|access| matches!(access.base, MemBase::Frame(_)));
    let is_save = || {
        let saved = instr
            .reg(0)
            .filter(|_| machine.tables.desc(instr.opcode).may_store());
        saved.is_some_and(|reg| {
            machine.frame_pointers.contains(&reg) && state.read(reg, machine) == Value::entry(reg)
        })
    };
    let is_restore = || {
        instr
            .defs()
            .next()
            .is_some_and(|def| machine.frame_pointers.contains(&def.reg))
    };
    let is_wanted = names_slots && (!instr.mem_operands.is_empty() || is_save() || is_restore());
    let addresses = lifted.accesses().filter(|_| is_wanted);
    addresses
        .flat_map(|(address, _)| lifted.registers_in(address, terms, machine))
        .collect()
}
