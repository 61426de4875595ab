//! What the proof takes from `frame` when the prologue was inserted between the two versions.

mod allocas;
mod probes;

use rustc_hash::FxHashSet;

use super::term::{Area, Cell, Term};
use super::version::Version;
use crate::mir::Instr;
use crate::mir::flow::reverse_post_order;
use crate::reg::PhysReg;
use crate::verify::frame::{Base, StackAddresses};
pub use probes::{grows_stack, skip_loops};

/// The stack, frame and base pointers before each instruction, where they are constant.
#[derive(Default)]
pub struct Addresses {
    /// By block and instruction, a place in `distinct`.
    points: Vec<Vec<u32>>,
    distinct: Vec<Vec<(PhysReg, Term)>>,
    /// The blocks of the prologue's loops.
    pub probes: FxHashSet<usize>,
    pub is_realigned: bool,
    /// Why addresses from before and after some move of the stack pointer cannot be compared.
    pub unsteady: Option<&'static str>,
}

impl Addresses {
    pub fn new(version: &Version, known: &StackAddresses) -> Self {
        let instrs: Vec<_> = version.function.instrs().collect();
        let realigned = realigned_base(version, known);
        let is_dynamic = |base| version.has_dynamic_stack() && Some(base) != realigned;
        let is_setup =
            |site: usize| is_prologue(instrs[site], instrs[..site].iter().copied(), version);
        let area = |base| match base {
            Base::Entry(_) => Some(Area::Incoming),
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
                pointers.any(|it| version.prover.machine.is_stack(it.0) && it.1 == realigned)
            };
            realigned.is_some() && is_aligned(place + 1) && !is_aligned(place)
        };
        let programs_from = allocas::first_places(version, realigns);
        let probes = probes::blocks(version, known);
        let unsteady = |base, block| match base {
            _ if version.has_dynamic_stack() => None,
            Base::Moved(site) => {
                let instr = instrs[site as usize];
                (!instr.frame_setup && instr.masks().next().is_some())
                    .then_some("it is not known how much a callee takes off the stack")
            }
            Base::Joined(head) => (probes.contains(&(head as usize))
                && !probes.contains(&block)
                && version.realignment().is_none())
            .then_some("it is not known how far a probing loop moves the stack pointer"),
            Base::Entry(_) => None,
        };
        let mut addresses = Self::default();
        for (index, block) in version.function.blocks.iter().enumerate() {
            let (mut places, mut last) = (Vec::with_capacity(block.instrs.len() + 1), None);
            for place in 0..=block.instrs.len() {
                let (at, is_programs) = (known.at(index, place), place >= programs_from[index]);
                if last.replace((at, is_programs)) != Some((at, is_programs)) {
                    let constant = at.iter().filter_map(|&(reg, base, offset)| {
                        let whole = version.prover.lanes.whole(reg);
                        if is_programs && whole == version.prover.stack_pointer() {
                            return None;
                        }
                        let Some(base) = base else {
                            return Some((whole, version.terms.constant(offset, version.word())));
                        };
                        addresses.unsteady = addresses.unsteady.or(unsteady(base, index));
                        addresses.is_realigned |= area(base)? != Area::Incoming;
                        Some((whole, version.address(area(base)?, offset)))
                    });
                    let constant = constant.collect();
                    addresses.distinct.push(constant);
                }
                places.push(addresses.distinct.len() as u32 - 1);
            }
            addresses.points.push(places);
        }
        Self {
            probes,
            ..addresses
        }
    }

    /// Whether the stack pointer is still, or again, where the caller left it, in a function that moves it.
    pub fn lacks_frame(&self, version: &Version, block: usize, instr: usize) -> bool {
        let unmoved = || {
            (
                version.prover.stack_pointer(),
                version.address(Area::Incoming, 0),
            )
        };
        version.last_frame.stack_size > 0
            && self
                .at(block, instr)
                .first()
                .is_some_and(|&first| first == unmoved())
    }

    pub fn at(&self, block: usize, instr: usize) -> &[(PhysReg, Term)] {
        let place = self.points.get(block).map(|places| places[instr]);
        place.map_or(&[], |place| &self.distinct[place as usize])
    }
}

/// The subtraction of an `alloca` may be flagged as the prologue's. Its amount then comes from a
/// probing routine whose call is not.
pub fn is_prologue<'i>(
    instr: &Instr,
    mut earlier: impl DoubleEndedIterator<Item = &'i Instr>,
    version: &Version,
) -> bool {
    let machine = &version.prover.machine;
    let allocates = || {
        instr
            .reg(0)
            .filter(|&reg| machine.is_stack(reg) && version.has_dynamic_stack())?;
        let amount = instr.uses().find(|it| !machine.is_stack(it.reg))?.reg;
        earlier.rfind(|source| source.defs().any(|def| def.reg == amount))
    };
    instr.frame_setup
        && !{ allocates }().is_some_and(|source| machine.is_call(source) && !source.frame_setup)
}

/// In a realigned frame, the first moved stack pointer that a frame or base pointer takes is the prologue's.
fn realigned_base(version: &Version, known: &StackAddresses) -> Option<Base> {
    let (function, machine) = (version.function, &version.prover.machine);
    let attributes = &version.module.ir_function(function).attributes;
    let is_realigned = version.realignment().is_some()
        || attributes.has("stackrealign")
        || attributes.has("alignstack");
    let blocks = is_realigned
        .then(|| reverse_post_order(function))?
        .into_iter();
    let points = blocks.flat_map(|block| {
        (0..=function.blocks[block].instrs.len()).map(move |place| known.at(block, place))
    });
    let pointers = points
        .flatten()
        .filter(|pointer| machine.frame_pointers.contains(&pointer.0));
    pointers
        .filter_map(|pointer| pointer.1)
        .find(|base| !matches!(base, Base::Entry(_)))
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
