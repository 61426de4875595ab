//! One version of a function, with what is needed to read its operands.

use std::cell::OnceCell;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::registers::KeptLanes;
use super::state::Place;
use super::term::{Area, Op, Term, Terms};
use crate::mir::{
    Frame, FrameObject, FrameRef, Function, Instr, IrFunction, MaskOperand, MemBase, Module,
    ObjectKind, Operand,
};
use crate::reg::{PhysReg, RegMask, RegSet};
use crate::target::{ClassId, Opcode};
use crate::verify::semantics::assembly::DroppedClobbers;
use crate::verify::semantics::{Funclets, Machine, Pseudo, Signature};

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

pub struct Scope<'v> {
    pub machine: &'v Machine<'v>,
    pub terms: &'v Terms,
    pub module: &'v Module,
    pub function: &'v Function,
    pub signature: Signature<'v>,
    pub is_earlier: bool,
    pub reading: Reading,
    pub framing: Framing,
    /// The earlier version.
    pub first_function: &'v Function,
    /// The later version.
    pub last_function: &'v Function,
    /// The earlier version's frame, which has all of the program's own objects.
    pub first_frame: &'v Frame,
    /// The later version's frame, whose sizes some instructions of the earlier one stand for.
    pub last_frame: &'v Frame,
    pub virtuals: Virtuals<'v>,
    /// The program may read the floating-point status.
    pub is_strict: bool,
    /// See [`super::Step::wraps`].
    pub believes_wrap_flags: bool,
    /// The constant pool's entries count by their values, since a pass may have changed how they are loaded.
    pub reads_pool: bool,
    pub outlined: Option<&'v OutlinedBodies<'v>>,
    /// The first instruction that stands for a load of the canary.
    pub canary: Option<&'v Instr>,
    /// The registers that each exit hands over beside its results, where no other check answers for them.
    pub read_at_exits: &'v [PhysReg],
    pub funclets: Option<Funclets>,
    pub(crate) dropped_clobbers: DroppedClobbers,
    pub(crate) memo: Memo,
}

/// What is worked out when it is first asked for.
#[derive(Default)]
pub(crate) struct Memo {
    /// Those of the later version, and those of the earlier one.
    opcodes: [OnceCell<FxHashSet<Opcode>>; 2],
    results: OnceCell<Vec<PhysReg>>,
    /// By line.
    members: OnceCell<FxHashMap<u32, Vec<Instr>>>,
}

/// The code of a module's outlined functions, by name.
pub type OutlinedBodies<'v> = FxHashMap<&'v str, &'v [Instr]>;

/// The number and class of each virtual register, by name.
pub type Virtuals<'v> = FxHashMap<&'v str, (u32, Option<ClassId>)>;

fn virtuals<'v>(function: &'v Function, machine: &Machine) -> Virtuals<'v> {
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
        *known = known.or_else(|| machine.lanes.class(class?));
    }
    virtuals
}

impl<'v> Scope<'v> {
    /// For a function on its own, as the processor runs it.
    pub fn new(
        machine: &'v Machine<'v>,
        terms: &'v Terms,
        (module, function): (&'v Module, &'v Function),
        signature: Signature<'v>,
    ) -> Self {
        let ir = module.ir_function(function);
        Self {
            machine,
            terms,
            module,
            function,
            signature,
            is_earlier: false,
            reading: Reading::Hardware,
            framing: Framing::Same,
            first_function: function,
            last_function: function,
            believes_wrap_flags: false,
            reads_pool: false,
            outlined: None,
            first_frame: &function.frame,
            last_frame: &function.frame,
            virtuals: virtuals(function, machine),
            dropped_clobbers: DroppedClobbers::new(function, ir, &signature, machine),
            funclets: Funclets::of(function, ir, machine),
            memo: Memo::default(),
            canary: None,
            read_at_exits: &[],
            is_strict: ir.attributes.has("strictfp"),
        }
    }

    pub fn ir(&self) -> &'v IrFunction {
        self.module.ir_function(self.function)
    }

    /// The opcodes of the earlier version, or else those of the later one.
    pub fn opcodes(&self, are_earlier: bool) -> &FxHashSet<Opcode> {
        let (place, function) = (
            usize::from(are_earlier),
            [self.last_function, self.first_function],
        );
        self.memo.opcodes[place]
            .get_or_init(|| function[place].instrs().map(|it| it.opcode).collect())
    }

    /// The lowest byte of a frame that is built, with its objects in the red zone.
    pub fn frame_bottom(&self) -> Place {
        let (frame, start) = (&self.function.frame, self.machine.roles.cfa_offset);
        let objects = frame
            .objects
            .iter()
            .map(|it| it.offset.saturating_add(start));
        (
            Area::Incoming,
            objects.fold((frame.stack_size as i64).wrapping_neg(), i64::min),
        )
    }

    /// The registers in which the earlier version's returns hand over values.
    pub fn results(&self) -> &[PhysReg] {
        self.memo.results.get_or_init(|| {
            let ends = self
                .first_function
                .blocks
                .iter()
                .flat_map(|it| it.instrs.last());
            let returns = ends.filter(|it| {
                self.machine.tables.desc(it.opcode).is_return() && !self.machine.is_call(it)
            });
            let all: RegSet = returns.flat_map(|it| self.machine.carried_by(it)).collect();
            all.iter().collect()
        })
    }

    /// The instructions that one stands for, which is mostly just itself.
    pub fn spelled_out<'s>(&'s self, instr: &'s Instr) -> &'s [Instr] {
        let (machine, tables) = (self.machine, self.machine.tables);
        let members = |outer: &Instr| match machine.pseudo(outer)? {
            Pseudo::Sled { opcode_at } => {
                let place = usize::from(opcode_at);
                let opcode = tables.numbered_opcode(outer.imm(place)?)?;
                let operands = outer.operands[place + 1..].to_vec();
                Some(vec![Instr {
                    opcode,
                    operands,
                    ..outer.clone()
                }])
            }
            Pseudo::Sequence => machine.isa.members(outer, tables),
            _ => None,
        };
        let all = || {
            self.function
                .instrs()
                .filter_map(|it| Some((it.line, members(it)?)))
                .collect()
        };
        let is_outer = matches!(
            machine.pseudo(instr),
            Some(Pseudo::Sled { .. } | Pseudo::Sequence)
        );
        let found = is_outer.then(|| self.memo.members.get_or_init(all).get(&instr.line));
        found.flatten().map_or(std::slice::from_ref(instr), |it| it)
    }

    /// The code of the outlined function that an instruction calls.
    pub fn outlined_body(&self, call: &Instr) -> Option<&'v [Instr]> {
        let all = self
            .outlined
            .filter(|it| !it.is_empty() && self.machine.is_call(call))?;
        all.get(&*call.symbol()?.name).copied()
    }

    /// The width of an address.
    pub fn word(&self) -> u32 {
        self.machine.word as u32 * 8
    }

    pub fn address(&self, area: Area, offset: i64) -> Term {
        let start = self.terms.leaf(Op::Address(area), self.word());
        self.terms.offset(start, offset)
    }

    /// Fixed objects are numbered anew when more are added, so they go by their offset.
    pub fn object_place(&self, id: FrameRef) -> (Area, i64) {
        let Some(object) = self.function.frame.object(id).filter(|_| id.fixed) else {
            return (Area::Object(id.id), 0);
        };
        if let Some(place) = self.catch_object_place(id) {
            return place;
        }
        let (abi, function) = (self.machine.abi, &self.signature);
        let is_frame_address = || {
            self.function.frame.frame_address_taken
                && (object.offset, object.size, object.immutable) == (0, 8, false)
        };
        if self.framing == Framing::Ahead
            && abi.has_object_for_frame_address(function)
            && is_frame_address()
        {
            return (Area::Body(self.machine.frame_pointers[0]), 0);
        }
        let start = match abi.counts_arguments_from_entry(function) && object.offset >= 0 {
            true => 0,
            false => self.machine.roles.cfa_offset,
        };
        let padding = abi.padding_above_frame(function) as i64;
        (Area::Incoming, object.offset.wrapping_add(start - padding))
    }

    pub fn object_address(&self, id: FrameRef) -> Term {
        let (area, offset) = self.object_place(id);
        self.address(area, offset)
    }

    /// The object that an area stands for, while that has no place.
    pub fn object_in(&self, area: Area) -> Option<&'v FrameObject> {
        match area {
            Area::Object(id) => self.function.frame.object(FrameRef { fixed: false, id }),
            _ => None,
        }
    }

    pub fn is_spill_area(&self, area: Area) -> bool {
        (self.object_in(area)).is_some_and(|object| self.is_spill_slot(object.id))
    }

    /// A scalable object has its size at the length that frames are followed at.
    pub fn bytes(&self, object: &FrameObject) -> u64 {
        let vscale = || self.machine.abi.vscale(&self.signature) as u64;
        (object.size).saturating_mul(object.stack_id.as_ref().map_or(1, |_| vscale()))
    }

    /// The objects that hold the program's data, each with its size in bytes. The other fixed
    /// objects are the save areas of the prologue itself.
    pub fn own_objects(&self) -> Vec<(FrameRef, u64)> {
        let mut stored = FxHashSet::default();
        for instr in self.function.instrs() {
            let names = instr.mem_operands.iter().filter(|it| it.store);
            stored.extend(names.filter_map(|it| match it.base {
                MemBase::Frame(id) if id.fixed => Some(id),
                _ => None,
            }));
        }
        let is_own = |it: &&FrameObject| {
            let is_argument = it.offset >= 0 && (it.immutable || it.aliased);
            let is_data = !it.id.fixed || is_argument || stored.contains(&it.id);
            it.kind == ObjectKind::Default && it.size > 0 && is_data
        };
        let objects = self.function.frame.objects.iter().filter(is_own);
        objects.map(|it| (it.id, self.bytes(it))).collect()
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

    /// What the stack pointer is a multiple of at a call.
    pub fn call_alignment(&self) -> i64 {
        let abi = self.machine.abi;
        abi.stack_alignment(&self.signature, self.machine).at_calls as i64
    }

    /// What the prologue aligns the stack pointer to, if that is more than a call needs.
    pub fn realignment(&self) -> Option<i64> {
        let wanted = self.last_frame.max_alignment as i64;
        (wanted > self.call_alignment()).then_some(wanted)
    }

    /// Whether the prologue may align the stack pointer, as an attribute can ask it to for any frame.
    pub fn is_realigned(&self) -> bool {
        let is_asked = |name| self.signature.has_attribute(name);
        self.realignment().is_some() || is_asked("stackrealign") || is_asked("alignstack")
    }

    /// What is intact at a call's landing pad, if that is less than its mask preserves: an unwinder
    /// restores only the registers of the C convention. A mask that was collected from a callee's
    /// code allows for that, since a callee that throws calls the unwinder.
    pub fn kept_by_unwinder(&self, call: &Instr) -> Option<Rc<KeptLanes>> {
        let (machine, mask) = (self.machine, call.masks().next()?);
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
        (restored != *promised).then(|| self.machine.lanes.kept(&RegMask::preserving(restored)))
    }

    /// Whether the program itself moves the stack pointer.
    pub fn has_dynamic_stack(&self) -> bool {
        self.last_frame.has_variable_sized_objects() || self.has_opaque_stack(self.last_frame)
    }

    /// Whether something moves the stack pointer unseen. LLVM says so of every function with Windows' pads.
    pub fn has_opaque_stack(&self, frame: &Frame) -> bool {
        frame.has_opaque_sp_adjustment && self.funclets.is_none()
    }
}
