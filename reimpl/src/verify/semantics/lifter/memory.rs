//! Loads and stores.

use smallvec::SmallVec;

use super::Lifter;
use crate::mir::ir::{Definition, Global, GlobalKind, Linkage, Value};
use crate::mir::{Atomicity, MemBase, MemOperand};
use crate::verify::semantics::step::{Access, Claims, Extent, Step};
use crate::verify::semantics::term::{List, Op, Term};

/// How far a pointer is followed back to its object.
const MOST_STEPS: u32 = 6;

impl Lifter<'_> {
    fn accesses(&self, stores: bool) -> impl Iterator<Item = &MemOperand> {
        let accesses = self.instr.mem_operands.iter();
        accesses.filter(move |access| if stores { access.store } else { access.load })
    }

    fn claims(&self, stores: bool, bytes: u32) -> Claims {
        let all = |holds: &dyn Fn(&MemOperand) -> bool| {
            self.accesses(stores).next().is_some() && self.accesses(stores).all(holds)
        };
        let is_ordered = |it: &MemOperand| it.volatile || it.atomicity == Atomicity::Ordered;
        let is_ordered = self.accesses(stores).any(is_ordered);
        let covers = |it: &MemOperand| it.size.is_none_or(|size| size >= bytes.into());
        let alignments = self.accesses(stores).map(MemOperand::alignment);
        Claims {
            is_ordered,
            bound: 0,
            is_beside: false,
            is_atomic: (self.accesses(stores)).any(|it| it.atomicity != Atomicity::NotAtomic),
            is_constant: !stores && !is_ordered && all(&|it| self.never_changes(it)),
            is_dereferenceable: all(&|it| it.dereferenceable && covers(it)),
            is_named: all(&|it| it.base != MemBase::Unknown && covers(it)),
            alignment: alignments
                .min()
                .map_or(1, |least| least.min(1 << 16) as u32),
        }
    }

    /// Takes back what the memory operands cannot say of each single access.
    pub(super) fn temper_claims(&self, step: &mut Step) {
        let stores = step.stores.iter_mut().map(|store| &mut store.0);
        self.temper(true, stores.collect());
        self.temper(false, step.loads.iter_mut().collect());
    }

    fn temper(&self, stores: bool, mut accesses: SmallVec<[&mut Access; 4]>) {
        let bytes: u64 = accesses.iter().map(|it| u64::from(it.extent.count())).sum();
        let is_wider = |it: &MemOperand| it.size.is_some_and(|size| size > bytes);
        // Alias analysis takes an access that is said to be wider than an object to miss that object.
        let is_overstated = bytes > 0 && self.accesses(stores).any(is_wider);
        let is_run = accesses.len() > 1;
        for access in &mut accesses {
            let (claims, count) = (&mut access.claims, access.extent.count());
            claims.is_named &= !is_overstated;
            if is_run {
                claims.alignment = claims.alignment.min(1 << count.trailing_zeros().min(16));
            }
        }
    }

    fn never_changes(&self, access: &MemOperand) -> bool {
        let frame = &self.scope.function.frame;
        // Its address is 0 unless something defines it, so a test may be what makes the load valid.
        let is_weak = |global: &Global| global.binding.linkage == Linkage::ExternWeak;
        let is_constant = |global: &Global| global.kind == GlobalKind::Variable { constant: true };
        let points_into = |is_wanted: &dyn Fn(&Global) -> bool| matches!(&access.base, MemBase::Ir(pointer) if self.points_into(pointer, is_wanted, MOST_STEPS));
        let says_so = access.invariant
            || match &access.base {
                MemBase::Got | MemBase::JumpTable | MemBase::ConstantPool => true,
                MemBase::Frame(id) => frame.object(*id).is_some_and(|object| object.immutable),
                _ => points_into(&is_constant),
            };
        says_so && (access.dereferenceable || !points_into(&is_weak))
    }

    fn points_into(
        &self,
        pointer: &Value,
        is_wanted: &dyn Fn(&Global) -> bool,
        steps: u32,
    ) -> bool {
        let definition = match pointer {
            Value::Global(name) => {
                return self
                    .scope
                    .module
                    .ir
                    .globals
                    .get(name)
                    .is_some_and(is_wanted);
            }
            Value::Local(name) => self.scope.ir().definitions.get(name),
            Value::Expression(definition) => Some(&**definition),
            _ => None,
        };
        let follow = |base| steps > 0 && self.points_into(base, is_wanted, steps - 1);
        match definition {
            Some(Definition::GetElementPtr(parts)) => parts.first().is_some_and(follow),
            Some(Definition::Cast(base)) => follow(base),
            Some(Definition::Select(one, other)) => follow(one) && follow(other),
            _ => false,
        }
    }

    fn access(&self, stores: bool, extent: Extent, bits: u32) -> Access {
        Access {
            extent,
            bits,
            alignment: 1,
            is_masked: false,
            is_non_temporal: self.scope.machine.isa.is_non_temporal(self.name),
            claims: self.claims(stores, extent.count()),
        }
    }

    fn push_load(&self, extent: Extent, bits: u32) -> Term {
        let access = self.access(false, extent, bits);
        let loads = &mut self.out.borrow_mut().step.loads;
        let is_same = |other: &Access| {
            (other.extent.key(), other.extent.count(), other.bits)
                == (extent.key(), extent.count(), bits)
        };
        let place = loads.iter().position(is_same).unwrap_or_else(|| {
            loads.push(access);
            loads.len() - 1
        });
        self.leaf(Op::Loaded(place as u16), bits)
    }

    /// Stands for all that an opaque operation reads, and for its other inputs too.
    pub(super) fn load_opaquely(&self, operation: Term, near: Option<Term>) -> Term {
        self.push_load(Extent::Opaque { operation, near }, 64)
    }

    /// What the instruction's first load so far reads.
    pub fn first_loaded(&self) -> Option<Term> {
        let bits = self.out.borrow().step.loads.first()?.bits;
        Some(self.leaf(Op::Loaded(0), bits))
    }

    /// The instruction reads these bytes, whether or not the result is used.
    pub fn load(&self, address: Term, bits: u32) -> Term {
        self.load_from(address, bits, bits.div_ceil(8))
    }

    /// A scalable register has more bits than its slot has at the length that frames are followed at.
    pub fn load_from(&self, address: Term, bits: u32, count: u32) -> Term {
        let address = self.zero_extend(address, self.word());
        self.push_load(Extent::Bytes { address, count }, bits)
    }

    /// The processor faults unless each access so far is at a multiple of `bytes`.
    pub fn require_alignment(&self, bytes: u32) {
        let step = &mut self.out.borrow_mut().step;
        let stores = step.stores.iter_mut().map(|store| &mut store.0);
        (step.loads.iter_mut().chain(stores)).for_each(|access| access.alignment = bytes);
    }

    /// The opaque accesses so far touch at most so many bytes.
    pub fn bound_accesses(&self, bytes: u32) {
        let step = &mut self.out.borrow_mut().step;
        let stores = step.stores.iter_mut().map(|store| &mut store.0);
        (step.loads.iter_mut().chain(stores)).for_each(|access| access.claims.bound = bytes);
    }

    /// The loads so far read only the elements that a mask selects.
    pub fn mask_loads(&self) {
        let loads = &mut self.out.borrow_mut().step.loads;
        loads.iter_mut().for_each(|access| access.is_masked = true);
    }

    /// Stores all bits of `value`.
    pub fn store(&self, address: Term, value: Term) {
        self.store_in(address, value, self.bits(value).div_ceil(8));
    }

    /// The counterpart of [`Self::load_from`].
    pub fn store_in(&self, address: Term, value: Term, count: u32) {
        let address = self.zero_extend(address, self.word());
        self.push_store(Extent::Bytes { address, count }, value);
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
        self.build(Op::Pack, &[value], bits)
    }

    pub fn unpack(&self, value: Term, bits: u32) -> Term {
        self.build(Op::Unpack, &[value], bits)
    }

    pub(super) fn push_store(&self, extent: Extent, value: Term) {
        let access = self.access(true, extent, self.bits(value));
        self.out.borrow_mut().step.stores.push((access, value));
    }

    /// Stores beside the bytes of memory, in the place that `operation` names.
    pub fn store_opaquely(&self, operation: Term, value: Term) {
        let near = None;
        self.push_store(Extent::Opaque { operation, near }, value);
    }

    /// The counterpart of [`Self::store_apart`].
    pub(super) fn load_apart(&self, operation: Term) -> Term {
        let loaded = self.load_opaquely(operation, None);
        if let Some(access) = self.out.borrow_mut().step.loads.last_mut() {
            access.claims = Claims {
                is_named: true,
                is_beside: true,
                ..Claims::default()
            };
        }
        loaded
    }

    /// A store to a place of its own, which no other access touches.
    pub fn store_apart(&self, operation: Term) {
        let extent = Extent::Opaque {
            operation,
            near: None,
        };
        let access = Access {
            extent,
            bits: 1,
            alignment: 1,
            is_masked: false,
            is_non_temporal: false,
            claims: Claims {
                is_named: true,
                is_beside: true,
                ..Claims::default()
            },
        };
        self.out
            .borrow_mut()
            .step
            .stores
            .push((access, self.truth(true)));
    }
}
