//! Which stack object an access is meant for, by its memory operand.
//!
//! An access that the IR puts inside a local is llc's to get right. One that the IR puts outside,
//! or at an offset that is not constant, is the program's own, even if it hits a save.

use super::value::{Base, Value as Known};
use crate::mir::ir::{Definition, Value};
use crate::mir::{FrameObject, Instr, MemBase, MemOperand, ObjectKind};
use crate::reg::PhysReg;
use crate::verify::calls::Caller;
use crate::verify::layout::TypeLayout;
use crate::verify::semantics::Pops;

/// A chain of casts and offsets is followed this far.
const MAX_STEPS: usize = 16;

#[derive(Clone, Copy)]
pub enum Aim<'a> {
    Inside(&'a FrameObject),
    /// Inside a local that the frame does not name.
    SomeLocal,
    /// Wherever the program says.
    Program,
    /// An outgoing argument, or something that the operand does not tell.
    Unstated,
}

impl<'a> Caller<'_, 'a> {
    pub(super) fn aim(&self, access: &MemOperand) -> Aim<'a> {
        let frame = &self.function.frame;
        let fits = |offset: i64, size: u64| {
            let end = access
                .size
                .and_then(|bytes| bytes.checked_add(offset.try_into().ok()?));
            end.is_some_and(|end| end <= size)
        };
        match &access.base {
            MemBase::Frame(id) => match frame.object(*id) {
                // Its value is followed, and LLVM does not always keep its offset true.
                Some(object) if object.callee_saved.is_some() => Aim::Unstated,
                Some(object) if fits(access.offset, object.size) => Aim::Inside(object),
                Some(object) if object.kind != ObjectKind::SpillSlot && !id.fixed => Aim::Program,
                _ => Aim::Unstated,
            },
            MemBase::Ir(pointer) => {
                let Some((local, offset)) = self.local_behind(pointer) else {
                    return Aim::Program;
                };
                let layout = TypeLayout::new(&self.callees.module.ir, self.machine().target);
                let Some(size) = self
                    .ir
                    .element_types
                    .get(local)
                    .and_then(|ty| layout.size(ty))
                else {
                    return Aim::Program;
                };
                match self.locals.get(local) {
                    _ if !fits(offset.saturating_add(access.offset), size) => Aim::Program,
                    Some(object) => Aim::Inside(object),
                    None => Aim::SomeLocal,
                }
            }
            _ => Aim::Unstated,
        }
    }

    /// The name of the `alloca` that a pointer is at a constant offset from, and that offset.
    pub(super) fn local_behind<'v>(&'v self, mut pointer: &'v Value) -> Option<(&'v str, i64)> {
        let layout = TypeLayout::new(&self.callees.module.ir, self.machine().target);
        let mut offset: i64 = 0;
        for _ in 0..MAX_STEPS {
            let Value::Local(name) = pointer else { break };
            let element = || self.ir.element_types.get(name);
            match self.ir.definitions.get(name)? {
                Definition::Alloca => return Some((name, offset)),
                Definition::Cast(source) => pointer = source,
                Definition::GetElementPtr(operands) => {
                    let (base, indices) = operands.split_first()?;
                    offset = offset.checked_add(layout.offset(element()?, indices)?)?;
                    pointer = base;
                }
                _ => break,
            }
        }
        None
    }

    /// Whether a store of `value` goes where the program, and not llc, says. `bases` gives the
    /// registers in its address.
    pub(super) fn stores_for_program(
        &self,
        instr: &Instr,
        bases: impl FnOnce() -> Vec<PhysReg>,
        value: Known,
    ) -> bool {
        let machine = self.machine();
        let mut stores = instr.mem_operands.iter().filter(|access| access.store);
        if stores.clone().any(|access| access.base != MemBase::Unknown) {
            return stores.any(|access| matches!(self.aim(access), Aim::Program));
        }
        // Some passes drop the memory operand. llc's own stores go by the frame's registers, or save something.
        let goes_by_frame = bases()
            .into_iter()
            .any(|reg| machine.is_stack(reg) || machine.frame_pointers.contains(&reg));
        let is_save = match value {
            Known::At(Base::Entry(reg), 0) => {
                reg == machine.link || machine.touches(reg, &self.convention_of(self.ir))
            }
            _ => value != Known::Other,
        };
        !(goes_by_frame || is_save || instr.frame_setup || instr.frame_destroy)
    }

    /// The distance from the entry's stack pointer at which `instr` loads or stores, if that
    /// misses every object that its memory operands name.
    pub(super) fn stray_access(&self, instr: &Instr, stores: bool, heights: &[i64]) -> Option<i64> {
        let accesses = instr.mem_operands.iter();
        let aims: Vec<Aim> = accesses
            .filter(|access| if stores { access.store } else { access.load })
            .map(|access| self.aim(access))
            .collect();
        let misses = |height: &i64| !aims.iter().any(|&aim| self.may_hit(aim, *height));
        // One operand may stand for a run of transfers, and only the first need be inside.
        let is_paired = aims.len() >= heights.len();
        let stray = heights.iter().copied().find(misses);
        stray.filter(|_| !aims.is_empty() && (is_paired || heights.iter().all(misses)))
    }

    fn may_hit(&self, aim: Aim, height: i64) -> bool {
        let offset = height.saturating_sub(self.machine().roles.cfa_offset);
        let holds = |object: &FrameObject| {
            // An argument that is narrower than its slot may lie at either end of it.
            let unit = if object.id.fixed {
                self.machine().word as u64
            } else {
                1
            };
            object.kind == ObjectKind::VariableSized
                || offset >= object.offset && offset.abs_diff(object.offset) < object.size.max(unit)
        };
        match aim {
            Aim::Inside(object) => holds(object),
            Aim::SomeLocal => {
                let mut objects = self.function.frame.objects.iter();
                objects.any(|object| object.kind != ObjectKind::SpillSlot && holds(object))
            }
            Aim::Program | Aim::Unstated => true,
        }
    }

    /// Whether the objects' offsets count from the CFA. Scalable objects shift the others.
    pub(crate) fn has_plain_layout(&self) -> bool {
        let mut objects = self.function.frame.objects.iter();
        objects.all(|object| object.stack_id.is_none())
    }

    /// What the processor pushes for an interrupt handler shifts its objects too.
    pub(super) fn has_known_offsets(&self) -> bool {
        let machine = self.machine();
        self.has_plain_layout()
            && (self.own_pops == Pops::NOTHING
                || machine
                    .abi
                    .handler_preserves(&self.signature(), machine)
                    .is_none())
    }

    pub(super) fn accesses_save_slot(&self, instr: &Instr) -> bool {
        let machine = self.machine();
        let is_judged = |reg| reg == machine.link || !machine.lies_within(reg, &machine.exempt);
        instr.mem_operands.iter().any(|access| match access.base {
            MemBase::Frame(id) => {
                let object = self.function.frame.object(id);
                object.is_some_and(|object| object.callee_saved.is_some_and(is_judged))
            }
            _ => false,
        })
    }
}
