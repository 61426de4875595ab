//! What the proof takes from `frame` when the prologue was inserted between the two versions.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Place, allocas, place, probes};
use crate::mir::flow::reverse_post_order;
use crate::mir::{Function, Instr, Operand};
use crate::reg::PhysReg;
use crate::verify::frame::{Base, OutlinedPoint, StackAddress, StackAddresses};
use crate::verify::semantics::{
    Access, Area, Cell, Claims, Extent, Kind, Machine, Op, Pseudo, Scope, Signature, Term,
};

type KnownRegister = (PhysReg, Term);
type Constants<'a> = (&'a [KnownRegister], Option<Place>);

/// The stack, frame and base pointers before each instruction, where they are constant.
#[derive(Default)]
pub struct Addresses {
    /// By block and instruction, a place in `distinct`.
    points: Vec<Vec<u32>>,
    outlined: FxHashMap<OutlinedPoint, u32>,
    distinct: Vec<(Vec<KnownRegister>, Option<Place>)>,
    /// The blocks of the prologue's loops.
    pub probes: FxHashSet<usize>,
    /// Those of them that only see to it that the stack is large enough.
    pub limit_test: Vec<usize>,
    pub is_realigned: bool,
    /// Why addresses from before and after some move of the stack pointer cannot be compared.
    pub unsteady: Option<&'static str>,
}

impl Addresses {
    pub fn new(scope: &Scope, known: &StackAddresses) -> Self {
        let instrs: Vec<_> = scope.function.instrs().collect();
        let realigned = realigned_base(scope, known);
        let is_dynamic = |base| scope.has_dynamic_stack() && Some(base) != realigned;
        let is_setup =
            |site: usize| is_prologue(instrs[site], instrs[..site].iter().copied(), scope);
        let area = |base| match base {
            Base::Entry(_) => Some(Area::Incoming),
            Base::Funclet(block) => Some(Area::Funclet(block)),
            // What an `alloca` makes of the stack pointer is one of the values to be proved.
            Base::Moved(site) if is_dynamic(base) && !is_setup(site as usize) => None,
            Base::Joined(_) if is_dynamic(base) => None,
            Base::Moved(site) => Some(Area::Realigned(site)),
            Base::Joined(block) => Some(Area::Realigned(!block)),
        };
        // Thumb realigns by way of another register, and does not flag that as the prologue's.
        let realigns = |block: usize, place: usize| {
            let is_aligned = |place| {
                let mut pointers = known.at(block, place).iter();
                pointers.any(|it| scope.machine.is_stack(it.0) && it.1 == realigned)
            };
            realigned.is_some() && is_aligned(place + 1) && !is_aligned(place)
        };
        let programs_from = allocas::first_places(scope, realigns);
        let (mut probes, limit_test) = (probes::blocks(scope, known), probes::limit_test(scope));
        probes.extend(&limit_test);
        let unsteady = |base, block| match base {
            _ if scope.has_dynamic_stack() => None,
            Base::Moved(site) => {
                let instr = instrs[site as usize];
                (!instr.frame_setup && instr.masks().next().is_some())
                    .then_some("it is not known how much a callee takes off the stack")
            }
            Base::Joined(head) => (probes.contains(&(head as usize))
                && !probes.contains(&block)
                && scope.realignment().is_none())
            .then_some("it is not known how far a probing loop moves the stack pointer"),
            Base::Entry(_) | Base::Funclet(_) => None,
        };
        let mut addresses = Self::default();
        let add = |addresses: &mut Self, block: usize, at: &[StackAddress], is_programs: bool| {
            let constant = at.iter().filter_map(|&(reg, base, offset)| {
                let whole = scope.machine.lanes.whole(reg);
                if is_programs && whole == scope.machine.stack_cell() {
                    return None;
                }
                let Some(base) = base else {
                    return Some((whole, scope.terms.constant(offset, scope.word())));
                };
                addresses.unsteady = addresses.unsteady.or(unsteady(base, block));
                addresses.is_realigned |= matches!(area(base)?, Area::Realigned(_));
                Some((whole, scope.address(area(base)?, offset)))
            });
            let constant = Vec::from_iter(constant);
            let stack = constant
                .iter()
                .find(|it| it.0 == scope.machine.stack_cell());
            let stack = stack.and_then(|it| place(scope.terms, it.1));
            addresses.distinct.push((constant, stack));
        };
        for (index, block) in scope.function.blocks.iter().enumerate() {
            let (mut places, mut last) = (Vec::with_capacity(block.instrs.len() + 1), None);
            for place in 0..=block.instrs.len() {
                let (at, is_programs) = (known.at(index, place), place >= programs_from[index]);
                if last.replace((at, is_programs)) != Some((at, is_programs)) {
                    add(&mut addresses, index, at, is_programs);
                }
                places.push(addresses.distinct.len() as u32 - 1);
            }
            addresses.points.push(places);
        }
        for (point @ (block, call, _), at) in known.in_outlined() {
            add(&mut addresses, block, at, call >= programs_from[block]);
            addresses
                .outlined
                .insert(point, addresses.distinct.len() as u32 - 1);
        }
        Self {
            probes,
            limit_test,
            ..addresses
        }
    }

    /// The registers that are known before an instruction, and the stack pointer there.
    pub fn at(&self, block: usize, instr: usize) -> Constants<'_> {
        self.get(self.points.get(block).map(|places| places[instr]))
    }

    /// The same for an instruction of the outlined code that is called at a place.
    pub fn inside(&self, block: usize, call: usize, instr: &Instr) -> Constants<'_> {
        self.get(self.outlined.get(&(block, call, instr.line)).copied())
    }

    fn get(&self, place: Option<u32>) -> Constants<'_> {
        let found = place.map(|it| &self.distinct[it as usize]);
        found.map_or((&[], None), |it| (&it.0, it.1))
    }
}

/// The subtraction of an `alloca` may be flagged as the prologue's. Its amount then comes from a
/// probing routine whose call is not.
pub fn is_prologue<'i>(
    instr: &Instr,
    mut earlier: impl DoubleEndedIterator<Item = &'i Instr>,
    scope: &Scope,
) -> bool {
    let machine = scope.machine;
    let allocates = || {
        instr
            .reg(0)
            .filter(|&reg| machine.is_stack(reg) && scope.has_dynamic_stack())?;
        let amount = instr.uses().find(|it| !machine.is_stack(it.reg))?.reg;
        earlier.rfind(|source| source.defs().any(|def| def.reg == amount))
    };
    instr.frame_setup
        && !{ allocates }().is_some_and(|source| machine.is_call(source) && !source.frame_setup)
}

/// In a realigned frame, the first moved stack pointer that a frame or base pointer takes is the prologue's.
fn realigned_base(scope: &Scope, known: &StackAddresses) -> Option<Base> {
    let (function, machine) = (scope.function, scope.machine);
    let blocks = scope.is_realigned().then(|| reverse_post_order(function))?;
    let points = blocks.into_iter().flat_map(|block| {
        (0..=function.blocks[block].instrs.len()).map(move |place| known.at(block, place))
    });
    let pointers = points
        .flatten()
        .filter(|pointer| machine.frame_pointers.contains(&pointer.0));
    pointers
        .filter_map(|pointer| pointer.1)
        .find(|base| matches!(base, Base::Moved(_) | Base::Joined(_)))
}

/// The stack pointer of a version without a frame, outside its call sequences.
pub fn body_stack_pointer(scope: &Scope) -> (Cell, Term) {
    let whole = scope.machine.stack_cell();
    let address = scope.address(Area::Body(whole), 0);
    (
        Cell::Register(whole),
        scope.terms.resize(address, scope.machine.lanes.bits(whole)),
    )
}

/// An access that no instruction makes.
pub fn word_at(scope: &Scope, address: Term) -> Access {
    let (bits, count) = (scope.word(), scope.word() / 8);
    Access {
        extent: Extent::Bytes { address, count },
        bits,
        alignment: 1,
        is_masked: false,
        is_non_temporal: false,
        claims: Claims::default(),
    }
}

/// The stores that a version without a frame leaves to the prologue, and counts on.
pub fn homed_arguments(scope: &Scope) -> Vec<(Access, Term)> {
    let (machine, bits) = (scope.machine, scope.word());
    let store = |(name, offset)| {
        let access = word_at(scope, scope.address(Area::Incoming, offset));
        let cell = Cell::Register(machine.tables.reg(name)?);
        Some((access, scope.terms.leaf(Op::Entry(cell), bits)))
    };
    let homed = machine.abi.homed_arguments(&scope.signature);
    homed.into_iter().filter_map(store).collect()
}

/// Whether the prologue was inserted between two versions.
pub fn gains_frame(
    [before, after]: [&Function; 2],
    signature: &Signature,
    machine: &Machine,
) -> bool {
    let needs_frame = |instr: &Instr| {
        let is_open = |operand: &Operand| matches!(operand, Operand::Frame(..));
        machine.kind(instr) == Kind::CallFrame
            || !machine.is_annotation(instr) && instr.operands.iter().any(is_open)
    };
    let is_unallocated = |instr: &Instr| {
        let is_virtual = |operand: &Operand| matches!(operand, Operand::Virtual(_));
        !machine.is_annotation(instr) && instr.operands.iter().any(is_virtual)
    };
    let is_set_up = |function: &Function| function.instrs().any(|instr| instr.frame_setup);
    let has_prologue = |function: &Function| {
        function.frame.stack_size > 0
            || function.frame.saved_registers().next().is_some()
            || is_set_up(function)
    };
    let moves_stack = |function: &Function| {
        let mut defs = function.instrs().flat_map(Instr::defs);
        defs.any(|def| machine.lanes.whole(def.reg) == machine.stack_cell())
    };
    let has = |function: &Function, is_it: &dyn Fn(&Instr) -> bool| function.instrs().any(is_it);
    let is_canary = |instr: &Instr| matches!(machine.pseudo(instr), Some(Pseudo::Canary { .. }));
    let is_call = |instr: &Instr| machine.is_call(instr);
    let names_stack = |instr: &Instr| instr.uses().any(|it| machine.is_stack(it.reg));
    let homes_arguments = !machine.abi.homed_arguments(signature).is_empty()
        && has(after, &names_stack)
        && !has(before, &names_stack);
    // Even an empty frame settles how the canary is loaded.
    let uses_stack = !after.frame.objects.is_empty()
        || moves_stack(after)
        || has(after, &is_call) && !has(before, &is_call)
        || has(before, &is_canary) && !has(after, &is_canary);
    !after
        .instrs()
        .any(|instr| needs_frame(instr) || is_unallocated(instr))
        && (before.instrs().any(needs_frame)
            || homes_arguments
            || before.instrs().any(is_unallocated) && (has_prologue(after) || uses_stack)
            || has_prologue(after) && !has_prologue(before)
            || is_set_up(after) && !is_set_up(before))
}
