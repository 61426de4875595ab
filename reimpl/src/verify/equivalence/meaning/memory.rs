//! Loads and stores.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::Meaning;
use crate::mir::ir::{Definition, GlobalKind, Value};
use crate::mir::{Atomicity, MemBase, MemOperand};
use crate::verify::equivalence::step::{Barrier, Store};
use crate::verify::equivalence::term::{Access, Hint, Kind, List, Term, When};

/// How far a pointer is followed back to its object.
const MOST_STEPS: u32 = 6;

impl Meaning<'_> {
    fn accesses(&self, stores: bool) -> impl Iterator<Item = &MemOperand> {
        let accesses = self.instr.mem_operands.iter();
        accesses.filter(move |access| if stores { access.store } else { access.load })
    }

    pub(super) fn hint(&self, stores: bool) -> Hint {
        let is_spill = |access: &MemOperand| matches!(access.base, MemBase::Frame(id) if self.version.is_spill_slot(id));
        match self.accesses(stores).next() {
            None => Hint::Missing,
            Some(_) if self.accesses(stores).all(is_spill) => Hint::Spill,
            Some(_) => Hint::Program,
        }
    }

    pub(super) fn is_volatile(&self, stores: bool) -> bool {
        let mut accesses = self.accesses(stores);
        accesses.any(|access| access.volatile || access.atomicity == Atomicity::Ordered)
    }

    fn never_changes(&self, access: &MemOperand) -> bool {
        let frame = &self.version.function.frame;
        access.invariant
            || match &access.base {
                MemBase::Got | MemBase::JumpTable | MemBase::ConstantPool => true,
                MemBase::Frame(id) => frame.object(*id).is_some_and(|object| object.immutable),
                MemBase::Ir(pointer) => self.points_into_constant(pointer, MOST_STEPS),
                _ => false,
            }
    }

    fn points_into_constant(&self, pointer: &Value, steps: u32) -> bool {
        let (module, constant) = (self.version.module, GlobalKind::Variable { constant: true });
        let definition = match pointer {
            Value::Global(name) => {
                return module
                    .ir
                    .globals
                    .get(name)
                    .is_some_and(|global| global.kind == constant);
            }
            Value::Local(name) => module
                .ir_function(self.version.function)
                .definitions
                .get(name),
            Value::Expression(definition) => Some(&**definition),
            _ => None,
        };
        let follow = |base| steps > 0 && self.points_into_constant(base, steps - 1);
        match definition {
            Some(Definition::GetElementPtr(parts)) => parts.first().is_some_and(follow),
            Some(Definition::Cast(base)) => follow(base),
            Some(Definition::Select(one, other)) => follow(one) && follow(other),
            _ => false,
        }
    }

    fn when(&self) -> When {
        let mut loads = self.accesses(false).peekable();
        match loads.peek().is_some() && loads.all(|access| self.never_changes(access)) {
            true => When::Whenever,
            false => When::After(0),
        }
    }

    /// Memory as a whole, for an operation that reads it in a way of its own.
    pub(super) fn memory(&self) -> Term {
        let access = Access {
            when: self.when(),
            hint: Hint::Program,
            bytes: 0,
        };
        self.leaf(Kind::Load(access), 8)
    }

    pub fn load(&self, address: Term, bits: u32) -> Term {
        self.load_from(address, bits, bits.div_ceil(8))
    }

    /// A scalable register has more bits than its slot has at the length that frames are followed at.
    pub fn load_from(&self, address: Term, bits: u32, bytes: u32) -> Term {
        if self.is_volatile(false) {
            let volatile = &mut self.out.borrow_mut().volatile;
            volatile.extend([address, self.immediate(bytes.into())]);
            let part = volatile.len() as u32;
            return self.leaf(Kind::Outcome { barrier: 0, part }, bits);
        }
        let access = Access {
            when: self.when(),
            hint: self.hint(false),
            bytes: bytes as u16,
        };
        self.build(Kind::Load(access), &[address], bits)
    }

    /// A load from spill space that has no memory operand to say so.
    pub fn reload(&self, address: Term, bits: u32) -> Term {
        let access = Access {
            when: When::After(0),
            hint: Hint::Spill,
            bytes: bits.div_ceil(8) as u16,
        };
        self.build(Kind::Load(access), &[address], bits)
    }

    /// At most `bits`, and no more than the memory operand says that the instruction touches.
    pub fn accessed_bits(&self, stores: bool, bits: u32) -> u32 {
        let size = self
            .accesses(stores)
            .next()
            .and_then(|access| access.size)
            .filter(|&size| size > 0);
        size.map_or(bits, |size| size.saturating_mul(8).min(bits.into()) as u32)
    }

    /// Stores all bits of `value`.
    pub fn store(&self, address: Term, value: Term) {
        self.store_in(address, value, self.bits(value).div_ceil(8));
    }

    /// The counterpart of [`Self::load_from`].
    pub fn store_in(&self, address: Term, value: Term, bytes: u32) {
        match self.is_volatile(true) {
            true => self.out.borrow_mut().volatile.extend([
                address,
                value,
                self.immediate(bytes.into()),
            ]),
            false => self.push_store(Some(address), value, bytes),
        }
    }

    /// Loads a register operand if the opcode loads, and stores it otherwise.
    pub fn transfer(&self, index: usize, address: Term, bits: u32) {
        match self.flags(index).def {
            true => self.set(index, self.load(address, bits)),
            false => self.store(address, self.low(index, bits)),
        }
    }

    /// The same for each member of a tuple in turn, where a member takes `bytes`.
    pub fn transfer_members(&self, index: usize, address: Term, bytes: u32) {
        let (lanes, mut low, mut loaded) = (self.view(index).lanes, 0, List::new());
        for ((_, lane), place) in lanes.into_iter().zip(0..) {
            let address = self.offset(address, place * i64::from(bytes));
            match self.flags(index).def {
                true => loaded.push(self.load_from(address, lane.bits, bytes)),
                false => self.store_in(address, self.slice(self.get(index), low, lane.bits), bytes),
            }
            low += lane.bits;
        }
        if self.flags(index).def {
            self.set(index, self.concat(&loaded));
        }
    }

    /// The same where memory holds the value in a shorter format, as a float holds a double.
    pub fn transfer_packed(&self, index: usize, address: Term, bits: u32) {
        match self.flags(index).def {
            true => self.set(
                index,
                self.unpack(self.load(address, bits), self.width(index)),
            ),
            false => self.store(address, self.pack(self.get(index), bits)),
        }
    }

    pub fn pack(&self, value: Term, bits: u32) -> Term {
        self.build(Kind::Pack, &[value], bits)
    }

    pub fn unpack(&self, value: Term, bits: u32) -> Term {
        self.build(Kind::Unpack, &[value], bits)
    }

    pub(super) fn push_store(&self, address: Option<Term>, value: Term, bytes: u32) {
        let place = |access: &MemOperand| match access.base {
            MemBase::Frame(id) => {
                FxBuildHasher.hash_one((self.version.object_address(id), access.offset))
            }
            MemBase::Unknown => Store::UNNAMED,
            _ => FxBuildHasher.hash_one((&access.base, access.offset)),
        };
        // A merged tail has the memory operands of all that it stands for.
        let mut places: SmallVec<[u64; 1]> = SmallVec::new();
        for place in self.accesses(true).map(place) {
            places.extend((!places.contains(&place)).then_some(place));
        }
        let store = Store {
            address,
            value,
            bytes,
            hint: self.hint(true),
            places,
        };
        self.out.borrow_mut().step.stores.push(store);
    }

    pub(super) fn finish_volatile(&self) {
        let mut operands = std::mem::take(&mut self.out.borrow_mut().volatile);
        if operands.is_empty() {
            return;
        }
        let earlier = self.out.borrow_mut().step.barrier.take();
        operands.extend(earlier.as_ref().map(|barrier| barrier.operation));
        let barrier = Barrier {
            operation: self.apply("volatile", &operands, 1),
            reads: earlier.map(|barrier| barrier.reads).unwrap_or_default(),
        };
        self.out.borrow_mut().step.barrier = Some(Box::new(barrier));
    }
}
