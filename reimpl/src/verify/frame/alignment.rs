//! Holds the stack pointer at each call, and each local's address, against the alignment that is asked.
//!
//! Final code names a local only in a memory operand. Where its address is passed to a callee or
//! stored, the IR tells which locals it can be.

use super::bits::{Bits, Doubt, Skew};
use super::evaluate::Evaluator;
use super::objects::Aim;
use super::state::FrameState;
use super::value::{Site, Value};
use super::walk::FrameWalk;
use crate::mir::flow::reverse_post_order;
use crate::mir::ir::{Call, Callee, Value as IrValue};
use crate::mir::{Block, FrameObject, Instr, MemBase, MemOperand, ObjectKind};
use crate::verify::semantics::Term;

#[derive(Clone, Debug)]
pub struct Misalignment {
    pub site: Site,
    /// A local or spill slot, as the MIR or the IR names it. None for the stack pointer at a call.
    pub object: Option<String>,
    pub asked: u64,
    pub skew: Skew,
}

/// A pointer that lies `offset` bytes into an object.
struct Demand {
    object: String,
    alignment: u64,
    offset: i64,
}

impl Demand {
    fn of_object(object: &FrameObject, offset: i64) -> Self {
        let dot = if object.name.is_empty() { "" } else { "." };
        Self {
            object: format!("%stack.{}{dot}{}", object.id.id, object.name),
            alignment: object.alignment,
            offset,
        }
    }

    /// None if one of `pointers` can be the one.
    fn unmet(&self, pointers: &[Bits], site: Site) -> Option<Misalignment> {
        let skews = pointers
            .iter()
            .map(|&it| (it - self.offset).skew(self.alignment));
        let skews: Vec<Skew> = skews.collect::<Option<_>>()?;
        let doubtful = skews.iter().find(|&&skew| skew == Skew::Unfollowed);
        Some(Misalignment {
            site,
            object: Some(self.object.clone()),
            asked: self.alignment,
            skew: *doubtful.or(skews.first())?,
        })
    }
}

impl FrameWalk<'_, '_, '_> {
    fn note(&mut self, found: Option<Misalignment>) {
        let kind = |it: &Misalignment| (it.object.is_some(), it.skew == Skew::Unfollowed);
        let noted = &mut self.summary.misaligned;
        let is_new = |new: &Misalignment| noted.iter().all(|old| kind(old) != kind(new));
        let new = found.filter(is_new);
        noted.extend(new);
    }

    /// For a call that comes back or a tail call. The routines of a prologue have rules of their own.
    pub fn inspect_call(&mut self, instr: &Instr, site: Site, state: &FrameState) {
        let machine = self.machine;
        let is_tail = machine.tables.desc(instr.opcode).is_return();
        if !self.is_replaying || !is_tail && !self.caller.follows_convention(instr) {
            return;
        }
        let for_arguments = self.argument_alignment(instr).filter(|_| !is_tail);
        let asked = (self.caller.stack_alignment.at_calls).max(for_arguments.unwrap_or(1));
        let skew = match (is_tail, state.stack.height(machine)) {
            (false, _) => state.bits_of(machine.stack_pointer, machine).skew(asked),
            // The target gets what this function's caller gave.
            (true, Some(height)) if self.caller.follows_convention(instr) => {
                Bits::from(height).skew(asked)
            }
            (true, _) => None,
        };
        self.note(skew.map(|skew| Misalignment {
            site,
            object: None,
            asked,
            skew,
        }));
        let found = self.misaligned_argument(instr, site, state);
        self.note(found);
    }

    /// The least that the IR's calls of this callee ask.
    fn argument_alignment(&self, instr: &Instr) -> Option<u64> {
        let caller = self.caller;
        let callee =
            (caller.callee(instr)).filter(|_| !caller.ir.attributes.has("no-realign-stack"))?;
        let asked = |call: &&Call| {
            self.machine
                .abi
                .argument_alignment(&caller.signature().of_call(call))
        };
        caller.calls_to(callee).iter().map(asked).min()?
    }

    /// What the IR asks of a pointer, if it is at a constant offset from an `alloca`.
    fn demand(&self, pointer: &IrValue) -> Option<Demand> {
        let ir = self.caller.ir;
        let (local, offset) = self.caller.local_behind(pointer)?;
        let alignment = match ir.attributes.has("no-realign-stack") {
            true => self
                .caller
                .stack_alignment
                .at_entry
                .min(*ir.alignments.get(local)?),
            false => *ir.alignments.get(local)?,
        };
        Some(Demand {
            object: format!("%{local}"),
            alignment,
            offset,
        })
    }

    /// The MIR does not tell apart the IR's calls of one callee, or those through pointers,
    /// so the arguments have to suit one of them.
    fn misaligned_argument(
        &self,
        instr: &Instr,
        site: Site,
        state: &FrameState,
    ) -> Option<Misalignment> {
        let (ir, pointers) = (self.caller.ir, self.passed_addresses(instr, state));
        if pointers.is_empty() {
            return None;
        }
        let symbol = self.caller.callees.symbol(instr);
        let unmet = |call: &Call| {
            let is_copied = |index: &usize| {
                call.args
                    .get(*index)
                    .is_some_and(|it| it.is_copied() || it.attributes.has("swifterror"))
            };
            let passed = (0..call.values.len()).filter(|index| !is_copied(index));
            let demands: Vec<_> = passed
                .filter_map(|index| self.demand(&call.values[index]))
                .collect();
            let found = demands
                .iter()
                .find_map(|demand| demand.unmet(&pointers, site));
            // With fewer addresses than that, one of them was not followed.
            found.filter(|_| pointers.len() >= demands.len())
        };
        let is_it = |call: &&Call| match (&call.callee, symbol) {
            (Callee::Direct(name), Some(symbol)) => **name == *symbol.name,
            (Callee::Indirect(_), None) => true,
            _ => false,
        };
        let all: Vec<_> = ir
            .calls
            .iter()
            .filter(is_it)
            .map(unmet)
            .collect::<Option<_>>()?;
        // With more calls than the IR has, llc calls a named function or a routine through a register.
        let is_matched = |count| symbol.is_some() || self.unnamed_calls() == count;
        let count = all.len();
        all.into_iter().next().filter(|_| is_matched(count))
    }

    fn unnamed_calls(&self) -> usize {
        let is_unnamed = |instr: &&Instr| {
            self.machine.is_call(instr) && self.caller.callees.symbol(instr).is_none()
        };
        self.function.instrs().filter(is_unnamed).count()
    }

    /// The addresses on the stack that a call is given, in registers and in the outgoing area.
    fn passed_addresses(&self, call: &Instr, state: &FrameState) -> Vec<Bits> {
        let machine = self.machine;
        // A call through memory names the place of its target, which the callee is not given.
        let finds_target = |reg| {
            let mut reads = call.uses().filter(|it| it.reg == reg);
            machine.tables.desc(call.opcode).may_load() && reads.all(|it| !it.flags.implicit)
        };
        let passed = machine
            .carried_by(call)
            .filter(|&reg| !machine.is_stack(reg) && !finds_target(reg));
        let mut found: Vec<Bits> = passed.map(|reg| state.bits_of(reg, machine)).collect();
        let area = self.function.frame.max_call_frame_size.unwrap_or(0) as i64;
        let area = 0..area.saturating_add(machine.roles.cfa_offset);
        let is_outgoing = |place: Value| matches!((state.stack, place), (Value::At(one, top), Value::At(two, at)) if one == two && area.contains(&at.wrapping_sub(top)));
        if self.body.follows_bits {
            let slots = state.bits.slots.iter().filter(|slot| is_outgoing(slot.0));
            found.extend(slots.map(|slot| slot.1));
        } else {
            let slots = state.slots.iter();
            let slots = slots.filter(|slot| is_outgoing(Value::At(slot.base, slot.offset)));
            found.extend(slots.filter_map(|slot| Some(state.bits_at(slot.value.height(machine)?))));
        }
        // The entry's stack pointer is a back chain.
        found.retain(|&bits| bits.is_address && bits != state.bits_at(0));
        found
    }

    pub fn inspect_alignment(&mut self, values: &Evaluator, site: Site) {
        let stack = values
            .state
            .bits_of(self.machine.stack_pointer, self.machine);
        let known = match stack.doubt {
            Doubt::Lost => u64::MAX,
            _ => 1 << stack.known_low().min(63),
        };
        self.best_alignment = self.best_alignment.max(known);
        for access in &values.lifted.instr.mem_operands {
            let found = self.misaligned_access(values, access, site);
            let found = found.or_else(|| self.misaligned_escape(values, access, site));
            self.note(found);
        }
    }

    fn misaligned_access(
        &self,
        values: &Evaluator,
        access: &MemOperand,
        site: Site,
    ) -> Option<Misalignment> {
        let places = Vec::from_iter(values.lifted.accesses());
        let is_local = matches!(access.base, MemBase::Ir(_));
        let aim = self.caller.aim(access);
        let is_laid_out = self.checks_objects
            && self.moves.is_empty()
            && matches!(aim, Aim::Inside(object) if object.kind != ObjectKind::VariableSized);
        // A memory operand may describe more than is moved, and then its offset is not the access's.
        let is_exact = |&(address, size): &(Term, Option<i64>)| {
            let address = values.value(address);
            // The layout answers for an access that `inspect` holds to its object.
            let is_held = is_laid_out && address.height(self.machine).is_some();
            !is_held
                && (address.is_followed(self.machine) || is_local && address == Value::Varying)
                && size.map_or(is_local, |size| access.size == Some(size as u64))
        };
        if !places.iter().all(is_exact) || places.len() < values.lifted.instr.mem_operands.len() {
            return None;
        }
        let mut demand = match (&access.base, aim) {
            (MemBase::Ir(pointer), _) => {
                let demand = self.demand(pointer)?;
                Demand {
                    offset: demand.offset.wrapping_add(access.offset),
                    ..demand
                }
            }
            (_, Aim::Inside(object)) if !object.id.fixed => {
                Demand::of_object(object, access.offset)
            }
            _ => return None,
        };
        // LLVM gives the parts of its own temporaries, and of a `va_list`, the offset of the first.
        let is_spill = matches!(aim, Aim::Inside(object) if object.kind == ObjectKind::SpillSlot);
        if !is_spill && (!is_local || self.function.frame.has_va_start) {
            demand.alignment = demand
                .alignment
                .min(1 << access.size?.trailing_zeros().min(63));
        }
        let pointers: Vec<Bits> = places.iter().map(|it| values.bits(it.0)).collect();
        let is_waived =
            || matches!(aim, Aim::Inside(object) if self.is_unaligned_by_design(object));
        demand.unmet(&pointers, site).filter(|_| !is_waived())
    }

    /// Where llc can no longer realign the frame, it spills with the forms that take any address.
    fn is_unaligned_by_design(&self, object: &FrameObject) -> bool {
        let is_in_slot =
            |access: &MemOperand| matches!(access.base, MemBase::Frame(id) if id == object.id);
        let users =
            (self.function.instrs()).filter(|instr| instr.mem_operands.iter().any(is_in_slot));
        let forms =
            users.filter_map(|instr| self.machine.isa.is_aligned_form(self.machine.opcode(instr)));
        object.kind == ObjectKind::SpillSlot && forms.max() == Some(false)
    }

    /// An address on the stack that is stored where the IR stores only locals is one of those.
    fn misaligned_escape(
        &self,
        values: &Evaluator,
        access: &MemOperand,
        site: Site,
    ) -> Option<Misalignment> {
        let step = &values.lifted.step;
        let (MemBase::Ir(place), [(_, value)], []) =
            (&access.base, &step.stores[..], &step.loads[..])
        else {
            return None;
        };
        let stored = Some(values.bits(*value)).filter(|it| it.is_address && access.offset == 0)?;
        let stores = self.caller.ir.stored_pointers.get(place)?.iter();
        let unmet = |pointer| self.demand(pointer)?.unmet(&[stored], site);
        stores
            .map(unmet)
            .collect::<Option<Vec<_>>>()?
            .into_iter()
            .next()
    }

    /// Holds the layout itself to what each object asks, whether or not the code uses the object.
    pub fn inspect_layout(&mut self) {
        let (function, cfa) = (self.function, self.machine.roles.cfa_offset);
        let is_placed = |object: &&FrameObject| {
            !object.id.fixed
                && object.kind != ObjectKind::VariableSized
                && object.stack_id.is_none()
                && object.callee_saved.is_none()
        };
        // Shrink-wrapping may leave the prologue in a block that a later pass finds dead.
        let builds_frame = |block: &Block| block.instrs.iter().any(|instr| instr.frame_setup);
        let mut reached = reverse_post_order(function).into_iter();
        if function.blocks.iter().any(builds_frame)
            && !reached.any(|index| builds_frame(&function.blocks[index]))
        {
            return;
        }
        for object in function.frame.objects.iter().filter(is_placed) {
            let demand = Demand::of_object(object, 0);
            let address = self.entry_bits() + object.offset.wrapping_add(cfa);
            let found = match self.checks_objects && self.moves.is_empty() {
                _ if self.best_alignment == 0 => None,
                true => demand.unmet(&[address], 0),
                false => (self.best_alignment < object.alignment).then_some(Misalignment {
                    site: 0,
                    object: Some(demand.object),
                    asked: object.alignment,
                    skew: Skew::Only(self.best_alignment),
                }),
            };
            self.note(found.filter(|_| !self.is_unaligned_by_design(object)));
        }
    }
}
