//! What a function finds when it is called, and what its own calls leave.

use super::isa::Kind;
use super::registers::KeptLanes;
use super::scope::{Framing, Scope};
use super::state::Place;
use super::term::{Area, Cell, Op, Term};
use crate::mir::ir::Value;
use crate::mir::{FrameRef, MemBase, ObjectKind, Operand};
use crate::reg::PhysReg;

impl Scope<'_> {
    /// What the cell of this entry holds when the function is called.
    pub fn on_entry(&self, entry: Term) -> Term {
        let (terms, machine, bits) = (self.terms, self.machine, self.terms.bits(entry));
        match terms.op(entry) {
            Op::Entry(Cell::Register(reg)) if self.awaits_frame(reg) => {
                terms.resize(self.address(Area::Body(reg), 0), bits)
            }
            Op::Entry(Cell::Register(reg)) if reg == machine.stack_cell() && self.have_frames() => {
                terms.resize(self.address(Area::Incoming, 0), bits)
            }
            Op::Entry(Cell::Register(reg)) => {
                let tables = machine.tables;
                let first_name = machine.isa.name_on_entry(tables.reg_name(reg));
                terms.leaf(Op::Initial(tables.reg(first_name).unwrap_or(reg)), bits)
            }
            Op::Entry(Cell::Memory) => terms.constant(1, bits),
            _ => terms.undefined(bits),
        }
    }

    /// Whether there are two versions, and the prologue was inserted before both.
    pub fn have_frames(&self) -> bool {
        let is_open = |it: &Operand| matches!(it, Operand::Frame(..) | Operand::Virtual(_));
        let mut instrs = self
            .first_function
            .instrs()
            .filter(|it| !self.machine.is_annotation(it));
        self.framing == Framing::Same
            && !std::ptr::eq(self.first_function, self.last_function)
            && !instrs.any(|it| {
                it.operands.iter().any(is_open) || self.machine.kind(it) == Kind::CallFrame
            })
    }

    /// Before there is a frame, these name what the prologue will put there.
    fn awaits_frame(&self, reg: PhysReg) -> bool {
        let (machine, frame) = (self.machine, &self.function.frame);
        let (machine, whole) = (machine, |reg| machine.lanes.whole(reg));
        let is_pointer = machine.frame_pointers.iter().any(|&it| whole(it) == reg)
            || (machine.isa.frame_placeholders()).contains(&machine.tables.reg_name(reg));
        let mut live_ins = self
            .function
            .blocks
            .iter()
            .take(1)
            .flat_map(|it| &it.live_ins);
        let mut exits = self.function.blocks.iter().flat_map(|it| it.instrs.last());
        let has_frame_pointer = frame.frame_address_taken
            || is_pointer && exits.any(|it| machine.kind(it) == Kind::UnwinderReturn)
            || frame.has_variable_sized_objects()
            || frame.return_address_taken
            || is_pointer && self.funclets.is_some()
            || is_pointer && self.signature.frame_pointer_policy() == Some("all")
            || frame.has_opaque_sp_adjustment
            || frame.has_stack_protector && machine.isa.mixes_canary_with_frame(machine.target);
        self.framing == Framing::Ahead
            && (reg == machine.stack_cell()
                || is_pointer && has_frame_pointer && !live_ins.any(|live| whole(live.reg) == reg))
    }

    /// What a register that held `value` holds after a call with this mask.
    pub fn after_call(
        &self,
        whole: PhysReg,
        value: Term,
        kept: &KeptLanes,
        event: Option<Term>,
    ) -> Term {
        let (terms, machine, bits) = (self.terms, self.machine, self.terms.bits(value));
        let kept = kept.get(&whole).map_or(&[][..], |lanes| lanes);
        if whole == machine.stack_cell()
            || machine.lanes.fixed.contains(whole)
            || kept.iter().any(|lane| lane.bits == bits)
        {
            return value;
        }
        // A status register is not garbage after a call, but whatever that call left in it.
        let left = match event.filter(|_| !machine.tables.in_allocatable_class(whole)) {
            Some(event) => terms.build(Op::Outcome(!u32::from(whole.0)), &[event], bits),
            None => terms.undefined(bits),
        };
        kept.iter().fold(left, |left, lane| {
            terms.insert(left, lane.low, terms.slice(value, lane.low, lane.bits))
        })
    }

    /// A word of spill space, after a callee has overwritten all that lies below `floor`.
    pub fn above(&self, floor: i64, word: i32, value: Term) -> Term {
        let (terms, first) = (self.terms, 8 * i64::from(word));
        let bits = |bytes: i64| 8 * bytes.clamp(0, 8) as u32;
        match self.is_little_endian() {
            true => match bits(floor.saturating_sub(first)) {
                0 => value,
                lost => terms.insert(value, 0, terms.undefined(lost)),
            },
            false => terms.resize(
                terms.resize(value, bits((-first).saturating_sub(floor))),
                64,
            ),
        }
    }

    /// Whether an address in the frame or the constant pool is a multiple of `alignment`, where that is known.
    pub fn is_aligned(&self, address: Term, alignment: u32) -> Option<bool> {
        let (terms, machine) = (self.terms, self.machine);
        let (base, offset) = (alignment > 1).then(|| terms.unoffset(address))?;
        let divides = |offset: i64| offset % i64::from(alignment) == 0;
        match terms.op(base) {
            Op::Address(Area::Incoming) if self.is_handler() => Some(true),
            Op::Address(Area::Incoming) => {
                let offset = offset.wrapping_sub(machine.roles.cfa_offset);
                let given = machine
                    .abi
                    .stack_alignment(&self.signature, machine)
                    .at_entry;
                // A caller aligns its stack pointer for the arguments that need more.
                Some(divides(offset) && (offset >= 0 || u64::from(alignment) <= given.max(16)))
            }
            Op::Address(area @ Area::Object(_)) => {
                // Only a slot that was written by hand states no alignment.
                let object = self.object_in(area)?;
                let is_unstated = object.alignment == 1 && self.is_spill_area(area);
                Some(divides(offset) && (is_unstated || object.alignment >= alignment.into()))
            }
            Op::Address(Area::Funclet(_)) => {
                Some(divides(offset) && i64::from(alignment) <= self.call_alignment())
            }
            Op::Address(Area::Realigned(_)) => (divides(offset)
                && self.last_frame.max_alignment >= alignment.into())
            .then_some(true),
            _ => Some(self.pool_alignment(base)? >= alignment.into() && divides(offset)),
        }
    }

    /// Whether a place is aligned for one of the earlier version's objects, as far as the ABI aligns the frame.
    pub fn may_hold(&self, (area, offset): Place, id: FrameRef) -> bool {
        let given = self
            .machine
            .abi
            .stack_alignment(&self.signature, self.machine);
        let wanted = self.first_frame.object(id).map_or(1, |it| it.alignment);
        let alignment = wanted.min(given.at_entry).max(1) as u32;
        match area {
            Area::Incoming => self.is_aligned(self.address(area, offset), alignment) != Some(false),
            // A funclet's frame is gone when the funclet returns.
            area => !matches!(area, Area::Funclet(_)),
        }
    }

    /// Whether each of the program's objects that is left is as large and as aligned as it was.
    pub fn keeps_objects(&self) -> bool {
        let objects = self.first_frame.objects.iter();
        let mut own = objects.filter(|it| !it.id.fixed && it.kind == ObjectKind::Default);
        own.all(|old| {
            let new = self.last_frame.object(old.id);
            new.is_none_or(|new| new.size >= old.size && new.alignment >= old.alignment)
        })
    }

    /// The number of the constant pool's entry, if a term is its symbol.
    pub fn pool_entry(&self, term: Term) -> Option<u32> {
        let Op::Symbol(name) = self.terms.op(term) else {
            return None;
        };
        let spelling = self.terms.spelling(name);
        let number = spelling.strip_prefix("%const.")?.split(' ').next()?;
        number.parse().ok()
    }

    /// That of the entry whose address this is, by itself or by a relocation from some base.
    fn pool_alignment(&self, address: Term) -> Option<u64> {
        let terms = self.terms;
        let mut parts = terms.arguments(address).into_iter().chain([address]);
        let id = parts.find_map(|part| {
            let is_relocated = matches!(terms.op(part), Op::Opaque { .. });
            let symbol = terms.arguments(part).pop().filter(|_| is_relocated);
            self.pool_entry(symbol.unwrap_or(part))
        })?;
        let mut stated = self.function.constant_alignments.iter();
        stated.find(|it| it.0 == id).map(|it| it.1)
    }

    /// Where the bytes start that belong to the function's callers, and hold any arguments.
    pub fn callers_frame(&self) -> Option<Place> {
        let roles = &self.machine.roles;
        (!self.is_handler()).then_some((Area::Incoming, roles.cfa_offset.max(roles.callee_area)))
    }

    /// The processor, and not a call, has put the function's arguments on the stack.
    pub fn is_handler(&self) -> bool {
        let machine = self.machine;
        (machine.abi.handler_preserves(&self.signature, machine)).is_some()
    }

    /// Whether all leaves of a term are constants, fixed registers or what `is_allowed`.
    fn is_made_of(&self, term: Term, is_allowed: impl Fn(Op) -> bool) -> bool {
        let (terms, mut holds) = (self.terms, self.terms.traits(term).level == 0);
        terms.visit(&[term], |part| {
            holds &= match terms.op(part) {
                Op::Initial(reg) => self.machine.lanes.fixed.contains(reg),
                Op::Constant(_) | Op::Immediate(_) | Op::Opaque { .. } => true,
                op => !terms.arguments(part).is_empty() || is_allowed(op),
            };
            holds
        });
        holds
    }

    /// Whether an address is the same on every path, so that no test can be what makes it valid.
    pub fn is_fixed(&self, address: Term) -> bool {
        let is_anchor = |op| matches!(op, Op::Symbol(_) | Op::Address(_));
        self.is_made_of(address, is_anchor) && self.has(address, is_anchor)
    }

    /// Whether a later version may add a load from this address: of its constant pool, or on the way to the canary.
    pub fn is_added_constant(&self, address: Term) -> bool {
        let is_pool =
            |op| matches!(op, Op::Symbol(name) if self.terms.spelling(name).starts_with("%const."));
        // i386 counts from its global offset table.
        let is_base = |op| op == Op::Symbol(self.terms.name("&_GLOBAL_OFFSET_TABLE_"));
        self.is_made_of(address, |op| is_pool(op) || is_base(op))
            && self.terms.as_constant(address).is_none()
            && self.has(address, is_pool)
            || self.is_canarys_address(address)
    }

    pub fn is_canarys_address(&self, address: Term) -> bool {
        self.leads_to_canary(address) && self.has_canarys_offset(address)
    }

    /// An address without a symbol counts from the thread pointer.
    fn has_canarys_offset(&self, address: Term) -> bool {
        let stated = (self.module.ir.module_flags).get("stack-protector-guard-offset");
        let offset = stated.and_then(|it| it.parse().ok());
        self.has(address, |op| matches!(op, Op::Symbol(_)))
            || self.terms.unoffset(address).1 == offset.unwrap_or(self.machine.roles.canary_offset)
    }

    pub fn may_be_canary(&self, value: Term) -> bool {
        self.leads_to_canary(value) && self.has(value, |op| matches!(op, Op::Load(_)))
    }

    fn has(&self, term: Term, is_wanted: impl Fn(Op) -> bool) -> bool {
        let mut found = false;
        self.terms.visit(&[term], |part| {
            found |= is_wanted(self.terms.op(part));
            !found
        });
        found
    }

    /// Targets load the canary from its symbol or through the thread pointer, and some mix it with the frame.
    fn leads_to_canary(&self, term: Term) -> bool {
        let machine = self.machine;
        let Some(pseudo) = self.canary else {
            return false;
        };
        let guard = pseudo.mem_operands.iter().find_map(|it| match &it.base {
            MemBase::Ir(Value::Global(name)) => Some(&**name),
            _ => None,
        });
        let is_allowed = |op| match op {
            Op::Symbol(name) => {
                let text = self.terms.spelling(name);
                text.contains(guard.unwrap_or("guard")) || text.starts_with("%const.")
            }
            Op::Address(_) => machine.isa.mixes_canary_with_frame(machine.target),
            _ => false,
        };
        let is_source = |op| matches!(op, Op::Symbol(_) | Op::Initial(_) | Op::Opaque { .. });
        self.is_made_of(term, is_allowed) && self.has(term, is_source)
    }
}
