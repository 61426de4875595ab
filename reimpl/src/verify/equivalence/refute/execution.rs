//! Runs one version from its entry on the world's values. Each cell keeps its term, so that the
//! search can tell which inputs to change.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::steering::Steering;
use super::world::{Content, World};
use crate::verify::equivalence::prove::{EARLIER, Span};
use crate::verify::lower::{self, Control, Graph, Label, NodeId};
use crate::verify::semantics::{Access, Area, Cell, Event, Extent, KeptLanes, List, Op, Term};

const MOST_STEPS: usize = 30_000;
/// No program has anything below this address.
const FIRST_PAGE: i64 = 4096;

/// One step that has run.
pub struct Visit {
    pub node: NodeId,
    /// What it wrote, in the order of its step's writes.
    pub written: List,
    pub loads: Vec<Touch>,
    pub stores: Vec<Touch>,
}

#[derive(Clone, Copy)]
pub struct Touch {
    pub access: Access,
    /// Its address, or its opaque operation.
    pub key: Term,
    pub address: u64,
    pub value: Term,
    pub visit: usize,
    pub is_store: bool,
    /// The store that a load's first byte comes from.
    pub source: Option<(usize, u64)>,
}

impl Touch {
    pub fn bytes(&self) -> impl Iterator<Item = u64> + use<> {
        let first = self.address;
        (0..self.access.extent.count().into()).map(move |it| first.wrapping_add(it))
    }
}

/// A byte of memory: the value that it is part of, and which byte of that it is, from the lowest.
#[derive(Clone, Copy)]
pub struct Byte {
    pub value: Term,
    pub place: u32,
    pub visit: usize,
    epoch: u32,
}

/// What happens up to an event.
#[derive(Default)]
pub struct Interval {
    /// The last store to each byte.
    pub written: FxHashMap<u64, Byte>,
    /// The volatile and atomic accesses.
    pub ordered: Vec<Touch>,
    pub opaque_stores: Vec<Touch>,
    /// What each fork went by, with the visit that computed that.
    pub tests: Vec<(Term, usize)>,
    pub event: Option<(Event, usize)>,
}

/// What the two executions share of memory.
#[derive(Default)]
pub struct Shared {
    found: FxHashMap<(u32, u64), (Term, u32)>,
    /// The stack objects whose address the earlier version has given away, each with the epoch of that.
    escaped: FxHashMap<i64, u32>,
    constant: FxHashSet<u64>,
    /// Whether each byte was first touched by an address that is computed from the frame's.
    is_stack: FxHashMap<u64, bool>,
    /// The first opaque result with these arguments, so that equal arguments give equal results.
    results: FxHashMap<(Op, u32, Vec<crate::verify::semantics::Number>), Term>,
}

pub struct Execution {
    pub side: usize,
    pub visits: Vec<Visit>,
    /// The last has no event.
    pub intervals: Vec<Interval>,
    /// It has left the function.
    pub has_left: bool,
    /// Two of its addresses are the same in a way that alias analysis would rule out.
    pub has_aliases: bool,
}

pub struct Executor<'e, 'w, 's> {
    pub world: &'e mut World<'w>,
    pub shared: &'e mut Shared,
    /// Chooses the legs. Without it, the values do.
    pub steering: Option<&'e mut Steering<'s>>,
    /// That of the earlier version, when this is the later.
    pub earlier: Option<&'e Execution>,
    pub most_events: usize,
}

struct Running<'r, 'e, 'w, 's> {
    with: &'r mut Executor<'e, 'w, 's>,
    graph: &'w Graph<'w>,
    done: Execution,
    interval: Interval,
    cells: FxHashMap<Term, Term>,
    /// The masks of the calls so far, each with the last event that had it.
    calls: Vec<(Rc<KeptLanes>, Option<Term>)>,
    memory: FxHashMap<u64, Byte>,
    addresses: FxHashMap<Term, u64>,
    /// The base of each access since the last fork, by byte, and whether it stores.
    recent: FxHashMap<u64, (Term, bool)>,
    choices: usize,
}

impl Executor<'_, '_, '_> {
    /// It ends early where the earlier version is undefined.
    pub fn run(&mut self) -> Execution {
        let side = usize::from(self.earlier.is_some());
        let mut running = Running {
            graph: &self.world.graphs[side],
            with: self,
            done: Execution {
                side,
                visits: Vec::new(),
                intervals: Vec::new(),
                has_left: false,
                has_aliases: false,
            },
            interval: Interval::default(),
            cells: FxHashMap::default(),
            calls: Vec::new(),
            memory: FxHashMap::default(),
            addresses: FxHashMap::default(),
            recent: FxHashMap::default(),
            choices: 0,
        };
        let mut next = Some(0);
        while let Some(id) = next {
            let is_enough = running.done.intervals.len() >= running.with.most_events
                || running.done.visits.len() > MOST_STEPS * (1 + side)
                || running.graph.scope.terms.budget().is_spent();
            next = if is_enough { None } else { running.visit(id) };
        }
        running.done.intervals.push(running.interval);
        running.done
    }
}

impl Running<'_, '_, '_, '_> {
    fn epoch(&self) -> u32 {
        self.done.intervals.len() as u32
    }

    fn read(&self, entry: Term) -> Term {
        let (scope, terms) = (self.graph.scope, self.graph.scope.terms);
        self.cells.get(&entry).copied().unwrap_or_else(|| {
            let first = self.with.world.placement.fill(scope, scope.on_entry(entry));
            let Op::Entry(Cell::Register(whole)) = terms.op(entry) else {
                return first;
            };
            self.calls.iter().fold(first, |value, (kept, event)| {
                scope.after_call(whole, value, kept, *event)
            })
        })
    }

    fn evaluate(&mut self, template: Term, loaded: &[Touch]) -> Term {
        let (scope, terms) = (self.graph.scope, self.graph.scope.terms);
        let event = terms.constant(self.epoch().into(), 64);
        let mut results = std::mem::take(&mut self.with.shared.results);
        let world = &*self.with.world;
        let replace = |term, arguments: &[Term]| match terms.op(term) {
            Op::Entry(_) => Some(self.read(term)),
            Op::Loaded(place) => Some(loaded.get(usize::from(place))?.value),
            op @ Op::Outcome(_) => Some(terms.build(op, &[event], terms.bits(term))),
            Op::Address(_) | Op::Canary => Some(world.placement.fill(scope, term)),
            Op::Either
                if world.valuation.value(arguments[0]) == world.valuation.value(arguments[1]) =>
            {
                Some(arguments[0])
            }
            Op::Either => Some(terms.undefined(terms.bits(term))),
            op @ Op::Opaque { .. } if self.with.steering.is_none() => {
                let built = terms.rebuild(term, arguments);
                let values = terms
                    .arguments(built)
                    .iter()
                    .map(|&it| world.valuation.value(it))
                    .collect();
                Some(if terms.traits(built).is_wild {
                    built
                } else {
                    *results
                        .entry((op, terms.bits(term), values))
                        .or_insert(built)
                })
            }
            _ => None,
        };
        let value = terms
            .rewriter(|_, traits| traits.is_open || traits.has_address, replace)
            .rewrite(template);
        self.with.shared.results = results;
        value
    }

    /// `None` where the run ends.
    fn visit(&mut self, id: NodeId) -> Option<NodeId> {
        let (scope, terms, node) = (
            self.graph.scope,
            self.graph.scope.terms,
            self.graph.node(id),
        );
        terms.budget().spend(1);
        if let Some(steering) = &mut self.with.steering {
            steering.pass(id, self.done.intervals.len(), &mut self.with.most_events);
        }
        match node.control {
            Control::Stuck(_) => return None,
            Control::Fork { .. } => return self.fork(id),
            _ => {}
        }
        let (step, visit) = (&node.step, self.done.visits.len());
        let mut loads = Vec::new();
        for access in &step.loads {
            let key = self.evaluate(access.extent.key(), &loads);
            let touch = self.touch(access, key, None)?;
            loads.push(self.load(touch, id)?);
        }
        let written: List = step
            .writes
            .iter()
            .map(|write| self.evaluate(write.1, &loads))
            .collect();
        let mut stores = Vec::new();
        for (access, value) in &step.stores {
            let [key, value] = [access.extent.key(), *value].map(|it| self.evaluate(it, &loads));
            let touch = self.touch(access, key, Some(value))?;
            let is_outside = |span: Span| {
                matches!(span.area, Area::Incoming | Area::Realigned(_))
                    && self.with.world.layout.is_built
                    && self
                        .with
                        .world
                        .layout
                        .local(span)
                        .is_none_or(|it| span.start < it.0.start || it.0.end < span.end)
                    && !self.with.world.layout.has_argument(span)
            };
            if self.done.side == EARLIER
                && self.span(&touch).is_some_and(is_outside)
                && !self.graph.stores_by_frame(id)
            {
                return None;
            }
            stores.push(touch);
        }
        let event = step.event.as_ref().map(|event| Event {
            operation: self.evaluate(event.operation, &loads),
            reads: event
                .reads
                .iter()
                .map(|read| (read.0, self.evaluate(read.1, &loads)))
                .collect(),
        });
        stores.iter().for_each(|&touch| self.store(touch, id));
        let outcome = event
            .is_some()
            .then(|| terms.constant(self.epoch().into(), 64));
        if let Some(kept) = &step.keeps {
            for (&entry, value) in &mut self.cells {
                if let Op::Entry(Cell::Register(whole)) = terms.op(entry) {
                    *value = scope.after_call(whole, *value, kept, outcome);
                }
            }
            self.calls.retain(|call| !Rc::ptr_eq(&call.0, kept));
            self.calls.push((Rc::clone(kept), outcome));
        }
        for (write, &value) in step.writes.iter().zip(&written) {
            self.cells
                .insert(terms.leaf(Op::Entry(write.0), terms.bits(value)), value);
        }
        self.done.visits.push(Visit {
            node: id,
            written,
            loads,
            stores,
        });
        let next = self.graph.successors(id).next();
        if let Some(event) = event {
            let is_pointer = |read: &&(_, Term)| read.0 != scope.machine.stack_pointer;
            event
                .reads
                .iter()
                .filter(is_pointer)
                .map(|it| it.1)
                .chain([event.operation])
                .for_each(|it| self.give_away(it));
            self.lose_stack(id);
            self.interval.event = Some((event, visit));
            self.done.intervals.push(std::mem::take(&mut self.interval));
            self.done.has_left = next.is_none();
            self.recent.clear();
        }
        next
    }

    fn fork(&mut self, id: NodeId) -> Option<NodeId> {
        let (terms, legs) = (self.graph.scope.terms, self.graph.legs(id));
        let test = self.graph.test(id).map(|entry| self.read(entry));
        self.recent.clear();
        self.interval
            .tests
            .extend(test.map(|test| (test, self.done.visits.len().saturating_sub(1))));
        let world = &mut *self.with.world;
        if self.done.side == EARLIER
            && test.is_some_and(|test| !world.valuation.undefined(test).is_zero())
        {
            return None;
        }
        let label = match (
            &mut self.with.steering,
            test.filter(|&test| terms.bits(test) == 1),
        ) {
            (Some(steering), _) => steering.choose(world, id, test, &self.done.visits)?,
            (None, Some(test)) => Label::Test(world.holds(test)),
            (None, None) => {
                self.choices += 1;
                *world.choices.get(self.choices - 1)?
            }
        };
        Some(legs.iter().find(|leg| leg.0 == label)?.1)
    }

    fn span(&self, touch: &Touch) -> Option<Span> {
        let place = lower::place(self.graph.scope.terms, touch.key)?;
        Some(Span::new(place, touch.access.extent.count().into()))
    }

    /// The stack object that an address is computed from.
    fn object(&self, address: Term) -> Option<Span> {
        let (terms, layout) = (self.graph.scope.terms, self.with.world.layout);
        let linear = (terms.traits(address).has_address && terms.bits(address) <= 64)
            .then(|| terms.linear(address))?;
        let Op::Address(area) = linear
            .parts
            .iter()
            .map(|it| terms.op(it.0))
            .find(|it| matches!(it, Op::Address(_)))?
        else {
            return None;
        };
        layout
            .local(Span::new((area, linear.constant), 1))
            .map(|it| it.0)
    }

    fn give_away(&mut self, value: Term) {
        let (terms, epoch) = (self.graph.scope.terms, self.epoch());
        let mut objects = Vec::new();
        if self.done.side == EARLIER && terms.traits(value).has_address {
            terms.visit(&[value], |part| {
                let object = self.object(part);
                objects.extend(object);
                object.is_none() && terms.traits(part).has_address
            });
        }
        for object in objects {
            self.with
                .shared
                .escaped
                .entry(object.start)
                .or_insert(epoch);
        }
    }

    /// `None` if the earlier version is undefined for it.
    fn touch(&mut self, access: &Access, key: Term, stored: Option<Term>) -> Option<Touch> {
        let (terms, count) = (self.graph.scope.terms, access.extent.count());
        let (visit, is_store) = (self.done.visits.len(), stored.is_some());
        let mut touch = Touch {
            access: *access,
            key,
            address: 0,
            value: stored.unwrap_or(key),
            visit,
            is_store,
            source: None,
        };
        if matches!(access.extent, Extent::Opaque { .. }) {
            return Some(touch);
        }
        if self.done.side == EARLIER
            && !self.addresses.contains_key(&key)
            && self.span(&touch).is_none()
        {
            let constant = |value| terms.constant(value, terms.bits(key));
            let alignment = access
                .claims
                .alignment
                .clamp(access.alignment, access.alignment.max(16));
            let inside = self.object(key).map(|object| {
                let offset =
                    terms.subtract(key, self.graph.scope.address(object.area, object.start));
                terms.below(
                    offset,
                    constant((object.end - object.start - i64::from(count) + 1).max(0)),
                )
            });
            let is_indexed = terms
                .linear(key)
                .parts
                .iter()
                .any(|it| matches!(terms.op(it.0), Op::Address(_)));
            if inside.is_none()
                && is_indexed
                && self.with.world.layout.is_built
                && !self.graph.scope.has_dynamic_stack()
            {
                return None;
            }
            let is_aligned =
                |to: u32| (to > 1).then(|| terms.is_zero(terms.resize(key, to.ilog2())));
            let world = &mut *self.with.world;
            let is_mapped = terms.not(terms.below(key, constant(FIRST_PAGE)));
            let is_mapped = (!world.holds(is_mapped)).then_some(is_mapped);
            world.valuation.undefined(key).is_zero().then_some(())?;
            let is_steered = self.with.steering.is_some();
            // What a memory operand only claims is followed where that is possible.
            for (test, is_needed) in [
                (inside, true),
                (is_aligned(alignment), false),
                (is_aligned(access.alignment), true),
                (is_mapped, true),
            ] {
                let holds = test.is_none_or(|test| {
                    if is_steered {
                        world.assume(test)
                    } else {
                        world.holds(test)
                    }
                });
                (holds || !is_needed || !world.forced.is_empty()).then_some(())?;
            }
        }
        touch.address = *self
            .addresses
            .entry(key)
            .or_insert_with(|| self.with.world.valuation.value(key).word_at(0));
        // No pointer from outside leads into a frame that is yet to be made.
        let is_stack = terms.traits(key).has_address;
        for byte in touch.bytes() {
            self.done.has_aliases |=
                *self.with.shared.is_stack.entry(byte).or_insert(is_stack) != is_stack;
        }
        let base = terms.unoffset(key).0;
        for byte in touch
            .bytes()
            .filter(|_| self.done.side == EARLIER && access.claims.is_named)
        {
            let other = self.recent.entry(byte).or_insert((base, is_store));
            self.done.has_aliases |= other.0 != base && (other.1 || is_store);
            other.1 |= is_store;
        }
        Some(touch)
    }

    /// Whether no event can change these bytes.
    fn is_private(&self, touch: &Touch) -> bool {
        let (layout, scope) = (self.with.world.layout, self.graph.scope);
        match (self.object(touch.key), self.span(touch)) {
            _ if self.with.shared.constant.contains(&touch.address) => true,
            (Some(object), _) => self
                .with
                .shared
                .escaped
                .get(&object.start)
                .is_none_or(|&since| since >= self.epoch()),
            (
                _,
                Some(Span {
                    area: Area::Object(id),
                    ..
                }),
            ) => scope.is_spill_slot(crate::mir::FrameRef { fixed: false, id }),
            (_, span) => span.is_some_and(|span| layout.is_free(span)),
        }
    }

    /// The earlier version's next volatile access, if this one of the later may stand for it.
    fn ordered_partner(&self, touch: &Touch) -> Option<Touch> {
        let interval = self.with.earlier?.intervals.get(self.epoch() as usize)?;
        let next = *interval.ordered.get(self.interval.ordered.len())?;
        let is_near = next.key == touch.key || next.bytes().any(|it| it == touch.address);
        (next.is_store == touch.is_store && (is_near || touch.access.claims.is_ordered))
            .then_some(next)
    }

    fn input(&mut self, touch: &Touch, epoch: u32, turn: u32) -> Term {
        let name = [touch.key.index() as u32, turn];
        let input = self.graph.scope.terms.leaf(
            Op::Variable {
                level: epoch,
                name,
                is_wild: false,
            },
            touch.access.bits,
        );
        self.with.world.contents.insert(
            input,
            Content {
                input,
                address: touch.key,
                epoch,
            },
        );
        input
    }

    fn load(&mut self, mut touch: Touch, id: NodeId) -> Option<Touch> {
        let (scope, terms, bits) = (self.graph.scope, self.graph.scope.terms, touch.access.bits);
        let partner = self.ordered_partner(&touch);
        if self.done.side == EARLIER && touch.access.claims.is_ordered || partner.is_some() {
            touch.value = match partner {
                Some(partner) => terms.resize(partner.value, bits),
                None => self.input(&touch, self.epoch(), 1 + self.interval.ordered.len() as u32),
            };
            self.interval.ordered.push(touch);
            return Some(touch);
        }
        if matches!(touch.access.extent, Extent::Opaque { .. }) {
            let epoch = if touch.access.claims.is_constant {
                0
            } else {
                self.epoch()
            };
            touch.value = terms.build(
                Op::Load(0),
                &[terms.constant(epoch.into(), 64), touch.key],
                bits,
            );
            return Some(touch);
        }
        if self.done.side == EARLIER && touch.access.claims.is_constant {
            self.with.shared.constant.extend(touch.bytes());
        }
        let (is_private, layout) = (self.is_private(&touch), self.with.world.layout);
        let epoch = if is_private { 0 } else { self.epoch() };
        let span = self.span(&touch);
        let is_own = is_private
            && !self.with.shared.constant.contains(&touch.address)
            && self.object(touch.key).is_none();
        let is_exposed =
            is_own && span.is_some_and(|span| layout.is_exposed(span, self.graph.node(id).stack));
        let (count, mut bytes) = (touch.access.extent.count(), Vec::new());
        for (address, offset) in touch.bytes().zip(0..) {
            let place = if scope.signature.target.triple.is_little_endian() {
                offset
            } else {
                count - 1 - offset
            };
            let stored = self
                .memory
                .get(&address)
                .filter(|it| (is_private || it.epoch == epoch) && !is_exposed)
                .copied();
            touch.source = touch
                .source
                .or(stored.map(|it| (it.visit, address)).filter(|_| offset == 0));
            bytes.push((
                place,
                match (stored, self.with.shared.found.get(&(epoch, address))) {
                    (Some(byte), _) => (byte.value, byte.place),
                    // What the prologue has put there is not known to the earlier version.
                    _ if is_own
                        && self.done.side == EARLIER
                        && layout.is_built
                        && span.is_some_and(|it| !matches!(it.area, Area::Object(_))) =>
                    {
                        return None;
                    }
                    _ if is_own => (terms.undefined(8), 0),
                    (None, Some(&found)) => found,
                    (None, None) => {
                        let found = (self.input(&touch, epoch, 0), place);
                        *self
                            .with
                            .shared
                            .found
                            .entry((epoch, address))
                            .or_insert(found)
                    }
                },
            ));
        }
        bytes.sort_unstable();
        let first = bytes.first()?.1.0;
        touch.value = match bytes.iter().all(|&(place, byte)| byte == (first, place)) {
            true => terms.resize(first, bits),
            false => terms.resize(
                terms.concat(&List::from_iter(
                    bytes.iter().map(|it| terms.slice(it.1.0, 8 * it.1.1, 8)),
                )),
                bits,
            ),
        };
        Some(touch)
    }

    fn store(&mut self, touch: Touch, id: NodeId) {
        let (scope, terms, count) = (
            self.graph.scope,
            self.graph.scope.terms,
            touch.access.extent.count(),
        );
        self.give_away(touch.value);
        if self.done.side == EARLIER && touch.access.claims.is_ordered
            || self.ordered_partner(&touch).is_some()
        {
            self.interval.ordered.push(touch);
        } else if matches!(touch.access.extent, Extent::Opaque { .. }) {
            self.interval.opaque_stores.push(touch);
        }
        let is_exposed = self.span(&touch).is_some_and(|span| {
            self.with
                .world
                .layout
                .is_exposed(span, self.graph.node(id).stack)
        });
        let value = if is_exposed {
            terms.undefined(8 * count)
        } else {
            touch.value
        };
        for (address, offset) in touch.bytes().zip(0..) {
            let place = if scope.signature.target.triple.is_little_endian() {
                offset
            } else {
                count - 1 - offset
            };
            let byte = Byte {
                value,
                place,
                visit: touch.visit,
                epoch: self.epoch(),
            };
            self.memory.insert(address, byte);
            self.interval.written.insert(address, byte);
        }
    }

    /// A callee overwrites what lies below the stack pointer, and its arguments.
    fn lose_stack(&mut self, id: NodeId) {
        let (scope, node) = (self.graph.scope, self.graph.node(id));
        let is_call = node.instr.is_some_and(|it| scope.machine.is_call(it));
        let (Some((area, top)), Some(earlier), true) = (node.stack, self.with.earlier, is_call)
        else {
            return;
        };
        let call = earlier
            .intervals
            .get(self.epoch() as usize)
            .and_then(|it| it.event.as_ref());
        let arguments = call.map_or(0, |call| {
            self.with.world.graphs[EARLIER]
                .node(earlier.visits[call.1].node)
                .arguments
        });
        let floor = self
            .with
            .world
            .valuation
            .value(scope.address(area, top.saturating_add(arguments)))
            .word_at(0);
        let (garbage, visit) = (scope.terms.undefined(8), self.done.visits.len() - 1);
        for (_, byte) in self
            .memory
            .iter_mut()
            .filter(|it| floor.wrapping_sub(*it.0).wrapping_sub(1) < 1 << 16)
        {
            *byte = Byte {
                value: garbage,
                place: 0,
                visit,
                ..*byte
            };
        }
    }
}
