//! Which registers hold addresses on the stack, at each point of a function.

use std::collections::BTreeMap;

use smallvec::SmallVec;

use super::FramePoint;
use super::body::Body;
use super::lifted::Lifted;
use super::state::FrameState;
use super::value::{Base, Site, Value};
use crate::mir::MemBase;
use crate::reg::PhysReg;
use crate::verify::calls::Caller;
use crate::verify::semantics::Terms;

/// A register that holds a base plus an offset, or just an offset.
pub type StackAddress = (PhysReg, Option<Base>, i64);

/// The block and the place of a call to outlined code, and the line of an instruction there.
pub type OutlinedPoint = (usize, usize, u32);

type Surroundings<'c, 'a> = (&'c Body<'a>, &'c Caller<'c, 'a>);
type Pointers = SmallVec<[StackAddress; 2]>;

#[derive(Default)]
pub struct StackAddresses {
    /// By block, the place of its first point. It has one before each instruction, and one at its end.
    starts: Vec<usize>,
    /// By point, a place in `distinct`. `None` where no path leads.
    points: Vec<Option<u32>>,
    outlined: BTreeMap<OutlinedPoint, u32>,
    distinct: Vec<Pointers>,
    /// The stack pointer, and the frame and base pointers that the program does not use.
    pointers: Vec<PhysReg>,
}

impl StackAddresses {
    pub(super) fn new(caller: &Caller) -> Self {
        let (machine, mut starts) = (caller.machine(), vec![0]);
        for block in &caller.function.blocks {
            starts.push(starts[starts.len() - 1] + block.instrs.len() + 1);
        }
        let reserved = machine.frame_pointers.iter().copied();
        let reserved = reserved.filter(|&pointer| !is_allocated(pointer, caller));
        Self {
            points: vec![None; starts[starts.len() - 1]],
            starts,
            outlined: BTreeMap::new(),
            distinct: Vec::new(),
            pointers: [machine.stack_pointer]
                .into_iter()
                .chain(reserved)
                .collect(),
        }
    }

    pub(super) fn note(
        &mut self,
        block: usize,
        point: FramePoint,
        state: &FrameState,
        code: Surroundings,
    ) {
        let (point, lifted) = match point {
            FramePoint::Before(site) => (site as usize + block, Some(&code.0.code[site as usize])),
            FramePoint::End => (self.starts[block + 1] - 1, None),
        };
        self.points[point] = Some(self.add(self.points[point], lifted, state, code));
    }

    pub(super) fn note_outlined(
        &mut self,
        block: usize,
        site: Site,
        lifted: &Lifted,
        state: &FrameState,
        code: Surroundings,
    ) {
        let key = (
            block,
            site as usize + block - self.starts[block],
            lifted.instr.line,
        );
        let known = self.add(self.outlined.get(&key).copied(), Some(lifted), state, code);
        self.outlined.insert(key, known);
    }

    /// Predicated code is visited once for each outcome, so only what is `known` of a point can stay.
    fn add(
        &mut self,
        known: Option<u32>,
        lifted: Option<&Lifted>,
        state: &FrameState,
        (body, caller): Surroundings,
    ) -> u32 {
        let machine = caller.machine();
        let address = |&reg: &PhysReg| match state.read(reg, machine) {
            Value::At(Base::Entry(source), _) if source != machine.stack_pointer => None,
            Value::At(base, offset) => Some((reg, Some(base), offset)),
            _ => None,
        };
        let mut found: Pointers = self.pointers.iter().filter_map(address).collect();
        let parts = lifted.map(|it| slot_address(it, &body.terms, state, caller));
        for reg in parts.unwrap_or_default() {
            let part = match state.read(reg, machine) {
                Value::Const(offset) => Some((reg, None, offset)),
                _ => address(&reg),
            };
            found.extend(part.filter(|part| !found.contains(part)));
        }
        if let Some(known) = known {
            found.retain(|it| self.distinct[known as usize].contains(it));
        }
        if self.distinct.last() != Some(&found) {
            self.distinct.push(found);
        }
        self.distinct.len() as u32 - 1
    }

    /// The same as [`Self::at`] for each instruction of the outlined code that the function calls.
    pub fn in_outlined(&self) -> impl Iterator<Item = (OutlinedPoint, &[StackAddress])> {
        let all = self.outlined.iter();
        all.map(|(&point, &known)| (point, &*self.distinct[known as usize]))
    }

    /// The stack pointer and the frame and base pointers before an instruction, or at the block's end.
    /// For a save, spill or reload, also the registers that make its address.
    pub fn at(&self, block: usize, instr: usize) -> &[StackAddress] {
        // Annotations change nothing, and are not visited.
        let later = &self.points[self.starts[block] + instr..self.starts[block + 1]];
        let known = later.iter().flatten().next();
        known.map_or(&[], |&it| &self.distinct[it as usize])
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
    if lifted.accesses().next().is_none() {
        return Vec::new();
    }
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
