//! Says what an instruction does to memory, and whether two accesses can touch the same bytes. x86 uses
//! no alias analysis here: only underlying objects, offsets and sizes.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::latency::Node;
use super::objects::Pointers;
use crate::dialect::AntiDepQuirks;
use crate::mir::ir::Value;
use crate::mir::{Atomicity, Frame, Function, Ir, MemBase, MemOperand, ObjectKind};

/// Past this many pairs of memory operands, LLVM assumes that two instructions alias.
const PAIR_LIMIT: usize = 16;

pub(super) enum Effect {
    None,
    /// Stays in order with every other access and barrier.
    Barrier,
    Access(Access),
}

/// LLVM remembers apart the accesses to memory that no IR value can point to, such as spill slots.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pool {
    Shared,
    Private,
}

impl Pool {
    pub const ALL: [Self; 2] = [Self::Shared, Self::Private];
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Identity<'a> {
    Value(&'a Value),
    /// A constant expression, whose types only its text has.
    Expression(&'a str),
    Pseudo(&'a MemBase),
}

/// What a memory operand is relative to.
#[derive(Clone)]
struct Base {
    id: usize,
    is_ir: bool,
    pool: Pool,
    is_constant: bool,
    /// The objects that it may lie in, if all of them are known.
    objects: Option<Rc<[usize]>>,
}

struct Span {
    base: Option<Base>,
    offset: i64,
    size: Option<u64>,
    stores: bool,
}

pub(super) struct Access {
    pub stores: bool,
    spans: Vec<Span>,
    /// One for each memory operand and object; `None` if any is unknown.
    objects: Option<Vec<(Pool, usize)>>,
}

impl Access {
    /// How many entries it takes in LLVM's lists.
    pub fn entries(&self, pool: Pool) -> usize {
        match &self.objects {
            Some(objects) => objects.iter().filter(|(home, _)| *home == pool).count(),
            None => usize::from(pool == Pool::Shared),
        }
    }

    /// How many distinct objects it has, counting the unknown as one.
    pub fn objects_in(&self, pool: Pool) -> usize {
        let Some(objects) = &self.objects else {
            return 1;
        };
        let is_new = |&index: &usize| !objects[..index].contains(&objects[index]);
        let in_pool = (0..objects.len()).filter(|&index| objects[index].0 == pool);
        in_pool.filter(is_new).count()
    }

    /// Whether LLVM compares this with a later access that it remembers in `pool`.
    pub fn meets(&self, later: &Self, pool: Pool) -> bool {
        match (&self.objects, &later.objects) {
            (Some(mine), Some(theirs)) => mine
                .iter()
                .any(|object| object.0 == pool && theirs.contains(object)),
            _ => true,
        }
    }

    pub fn may_alias(&self, other: &Self, single_only: bool, reads_never_alias: bool) -> bool {
        let limit = if single_only { 1 } else { PAIR_LIMIT };
        let conflict =
            |a: &Span, b: &Span| (a.stores || b.stores || !reads_never_alias) && a.may_overlap(b);
        self.spans.len() * other.spans.len() > limit
            || (self.spans.iter()).any(|a| other.spans.iter().any(|b| conflict(a, b)))
    }
}

impl Span {
    fn may_overlap(&self, other: &Self) -> bool {
        let (Some(mine), Some(theirs)) = (&self.base, &other.base) else {
            return true;
        };
        if mine.id != theirs.id {
            let apart = |a: &Base, b: &Base| a.is_ir && b.pool == Pool::Private;
            return !apart(mine, theirs) && !apart(theirs, mine);
        }
        let (Some(my_size), Some(their_size)) = (self.size, other.size) else {
            return true;
        };
        let lower_size = if self.offset <= other.offset {
            my_size
        } else {
            their_size
        };
        lower_size > self.offset.abs_diff(other.offset)
    }
}

/// One function's memory, with each base looked up once.
pub(super) struct Memory<'a> {
    pub quirks: &'a AntiDepQuirks,
    frame: &'a Frame,
    pointers: Pointers<'a>,
    ids: FxHashMap<Identity<'a>, usize>,
    bases: FxHashMap<usize, Base>,
}

impl<'a> Memory<'a> {
    pub fn new(ir: &'a Ir, function: &'a Function, quirks: &'a AntiDepQuirks) -> Self {
        Self {
            quirks,
            frame: &function.frame,
            pointers: Pointers::new(ir, &ir.functions[function.ir_index], quirks),
            ids: FxHashMap::default(),
            bases: FxHashMap::default(),
        }
    }

    pub fn effect(&mut self, node: &Node<'a>) -> Effect {
        let (step, operands) = (node.step, &*node.instr.mem_operands);
        if step.has_side_effects {
            return Effect::Barrier;
        }
        if !step.loads && !step.stores {
            return Effect::None;
        }
        let is_ordered =
            |operand: &MemOperand| operand.volatile || operand.atomicity == Atomicity::Ordered;
        if operands.is_empty() || operands.iter().any(is_ordered) {
            return Effect::Barrier;
        }
        let spans: Vec<Span> = operands.iter().map(|operand| self.span(operand)).collect();
        let is_invariant = |(operand, span): (&MemOperand, &Span)| {
            let is_constant = span.base.as_ref().is_some_and(|base| base.is_constant);
            !operand.store && (operand.invariant && operand.dereferenceable || is_constant)
        };
        if !step.stores && operands.iter().zip(&spans).all(is_invariant) {
            return Effect::None;
        }
        let objects =
            operands
                .iter()
                .zip(&spans)
                .try_fold(Vec::new(), |mut all, (operand, span)| {
                    if self.quirks.atomics_have_no_object
                        && operand.atomicity != Atomicity::NotAtomic
                    {
                        return None;
                    }
                    let base = span.base.as_ref()?;
                    all.extend(base.objects.as_ref()?.iter().map(|id| (base.pool, *id)));
                    Some(all)
                });
        Effect::Access(Access {
            stores: step.stores,
            spans,
            objects,
        })
    }

    fn span(&mut self, operand: &'a MemOperand) -> Span {
        Span {
            base: self.base(operand),
            offset: operand.offset,
            size: operand.size,
            stores: operand.store,
        }
    }

    fn id(&mut self, identity: Identity<'a>) -> usize {
        let next = self.ids.len();
        *self.ids.entry(identity).or_insert(next)
    }

    fn base(&mut self, operand: &'a MemOperand) -> Option<Base> {
        let id = self.id(match &operand.base {
            MemBase::Unknown => return None,
            MemBase::Ir(Value::Expression(_)) => {
                Identity::Expression(operand.text.split('`').nth(1)?)
            }
            MemBase::Ir(value) => Identity::Value(value),
            pseudo => Identity::Pseudo(pseudo),
        });
        if let Some(known) = self.bases.get(&id) {
            return Some(known.clone());
        }
        let base = match &operand.base {
            MemBase::Ir(pointer) => self.ir_base(id, pointer),
            pseudo => self.pseudo_base(id, pseudo),
        };
        self.bases.insert(id, base.clone());
        Some(base)
    }

    fn ir_base(&mut self, id: usize, pointer: &'a Value) -> Base {
        let objects = self.pointers.underlying_objects(pointer).map(|objects| {
            let identities = objects.into_iter().map(Identity::Value);
            identities.map(|identity| self.id(identity)).collect()
        });
        Base {
            id,
            is_ir: true,
            pool: Pool::Shared,
            is_constant: self.quirks.constant_globals_are_invariant
                && self.pointers.points_to_constant(pointer),
            objects,
        }
    }

    fn pseudo_base(&self, id: usize, base: &MemBase) -> Base {
        // A tail call overwrites the incoming arguments, so distinct slots may overlap.
        let slots_are_stable = !self.frame.has_tail_call;
        let (pool, is_constant, escapes) = match base {
            MemBase::Frame(slot) => match self.frame.object(*slot) {
                Some(object) if object.kind == ObjectKind::SpillSlot => {
                    (Pool::Private, false, false)
                }
                Some(object) if slot.fixed => (
                    Pool::Shared,
                    object.immutable && slots_are_stable,
                    object.aliased,
                ),
                _ => (Pool::Shared, false, true),
            },
            MemBase::Got | MemBase::JumpTable | MemBase::ConstantPool => {
                (Pool::Private, true, false)
            }
            MemBase::CallEntry(_) => (Pool::Private, false, false),
            _ => (Pool::Shared, false, false),
        };
        Base {
            id,
            is_ir: false,
            pool,
            is_constant,
            objects: (slots_are_stable && !escapes).then(|| Rc::from([id])),
        }
    }
}
