//! One version of a function, with what is needed to read its operands.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Prover;
use super::lanes::Kept;
use super::term::{Area, Kind, Term, Terms};
use crate::mir::{
    Frame, FrameRef, Function, Instr, IrFunction, MaskOperand, Module, ObjectKind, Operand,
};
use crate::reg::{PhysReg, RegMask, RegSet};
use crate::target::ClassId;
use crate::verify::assembly::DroppedClobbers;
use crate::verify::effect::{self, Signature};

/// Liveness flags are claims about the code, and the hardware does not see them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reading {
    /// What a flag calls undefined is undefined. This is all that later passes have to keep.
    Flags,
    /// A physical register holds whatever was last put there.
    Hardware,
}

/// What the proof makes of a version's frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Framing {
    /// Both versions have their frame, or neither has.
    Same,
    /// The other version has its frame, and this one does not.
    Ahead,
    /// This version has its frame, and the other does not.
    Built,
}

pub struct Version<'v> {
    pub prover: &'v Prover<'v>,
    pub terms: &'v Terms,
    pub module: &'v Module,
    pub function: &'v Function,
    pub signature: Signature<'v>,
    pub is_earlier: bool,
    pub reading: Reading,
    pub framing: Framing,
    /// The earlier version's frame, which has all of the program's own objects.
    pub first_frame: &'v Frame,
    /// The later version's frame, whose sizes some instructions of the earlier one stand for.
    pub last_frame: &'v Frame,
    pub virtuals: Virtuals<'v>,
    pub dropped_clobbers: DroppedClobbers,
    /// The register with the rounding mode, if either version writes it. Callees and the caller read it.
    pub rounding_mode: Option<PhysReg>,
}

/// The number and class of each virtual register, by name.
pub type Virtuals<'v> = FxHashMap<&'v str, (u32, Option<ClassId>)>;

pub fn virtuals<'v>(function: &'v Function, prover: &Prover) -> Virtuals<'v> {
    let declared = function.virtual_classes.iter();
    let declared = declared.map(|(name, class)| (&**name, Some(&**class)));
    let operands = function.instrs().flat_map(|instr| &instr.operands);
    let written = operands.filter_map(|operand| match operand {
        Operand::Virtual(reg) => Some((&*reg.name, reg.class())),
        _ => None,
    });
    let mut virtuals = Virtuals::default();
    for (name, class) in declared.chain(written) {
        let next = virtuals.len() as u32;
        let (_, known) = virtuals.entry(name).or_insert((next, None));
        *known = known.or_else(|| prover.lanes.class(class?));
    }
    virtuals
}

impl Version<'_> {
    /// The width of an address.
    pub fn word(&self) -> u32 {
        self.prover.machine.word as u32 * 8
    }

    pub fn address(&self, area: Area, offset: i64) -> Term {
        let start = self.terms.leaf(Kind::Address(area, 0), self.word());
        self.terms.offset(start, offset)
    }

    /// Fixed objects are numbered anew when more are added, so they go by their offset.
    pub fn object_address(&self, id: FrameRef) -> Term {
        let cfa_offset = self.prover.machine.roles.cfa_offset;
        match self.function.frame.object(id) {
            Some(object) if id.fixed => {
                self.address(Area::Incoming, object.offset.wrapping_add(cfa_offset))
            }
            _ => self.address(Area::Object(id.id), 0),
        }
    }

    /// Some targets give the scavenger a slot that is not marked as one.
    pub fn is_spill_slot(&self, id: FrameRef) -> bool {
        let is_added =
            || self.framing == Framing::Built && !id.fixed && self.first_frame.object(id).is_none();
        match self.function.frame.object(id).map(|object| object.kind) {
            Some(ObjectKind::SpillSlot) => true,
            Some(ObjectKind::Default) => is_added(),
            _ => false,
        }
    }

    /// What the prologue aligns the stack pointer to, if that is more than a call needs.
    pub fn realignment(&self) -> Option<i64> {
        let wanted = self.last_frame.max_alignment as i64;
        (wanted > self.prover.facts.stack_alignment(self.signature.target)).then_some(wanted)
    }

    /// What is intact at a call's landing pad, if that is less than its mask preserves: an unwinder
    /// restores only the registers of the C convention. A mask that was collected from a callee's
    /// code allows for that, since a callee that throws calls the unwinder.
    pub fn kept_by_unwinder(&self, call: &Instr) -> Option<Rc<Kept>> {
        let (machine, mask) = (&self.prover.machine, call.masks().next()?);
        if machine.target.options.ipra() && matches!(mask, MaskOperand::Custom(_)) {
            return None;
        }
        let plain = IrFunction::default();
        let plain = Signature::new(
            &plain,
            self.signature.subtarget,
            machine.target,
            self.module,
        );
        let mut lost = machine.allocatable.clone();
        lost.difference_with(&machine.abi.preserved(&plain, machine));
        lost.difference_with(&machine.exempt);
        let promised = mask.mask(machine.tables).preserved();
        let is_restored = |&reg: &PhysReg| machine.units_of([reg]).is_disjoint(&lost);
        let restored: RegSet = promised.iter().filter(is_restored).collect();
        (restored != *promised).then(|| self.prover.lanes.kept(&RegMask::preserving(restored)))
    }

    /// Whether the program itself moves the stack pointer.
    pub fn has_dynamic_stack(&self) -> bool {
        self.last_frame.has_variable_sized_objects() || self.last_frame.has_opaque_sp_adjustment
    }
}

/// Whether the prologue was inserted between two versions.
pub fn gains_frame(before: &Function, after: &Function, prover: &Prover) -> bool {
    let needs_frame = |instr: &Instr| {
        let is_open = |operand: &Operand| matches!(operand, Operand::Frame(..));
        prover.machine.kind(instr) == effect::Kind::CallFrame
            || !prover.machine.is_annotation(instr) && instr.operands.iter().any(is_open)
    };
    let is_unallocated = |instr: &Instr| {
        let is_virtual = |operand: &Operand| matches!(operand, Operand::Virtual(_));
        !prover.machine.is_annotation(instr) && instr.operands.iter().any(is_virtual)
    };
    let has_prologue = |function: &Function| {
        function.frame.stack_size > 0
            || function.frame.saved_registers().next().is_some()
            || function.instrs().any(|instr| instr.frame_setup)
    };
    let moves_stack = |function: &Function| {
        let mut defs = function.instrs().flat_map(Instr::defs);
        defs.any(|def| prover.lanes.whole(def.reg) == prover.stack_pointer())
    };
    let uses_stack = !after.frame.objects.is_empty() || moves_stack(after) && !moves_stack(before);
    !after
        .instrs()
        .any(|instr| needs_frame(instr) || is_unallocated(instr))
        && (before.instrs().any(needs_frame)
            || before.instrs().any(is_unallocated) && (has_prologue(after) || uses_stack)
            || has_prologue(after) && !has_prologue(before))
}
