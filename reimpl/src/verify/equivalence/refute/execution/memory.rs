//! The loads and stores of a run, and the addresses for which the earlier version is defined.

use super::Running;
use crate::verify::equivalence::prove::{EARLIER, Span};
use crate::verify::equivalence::refute::record::{Byte, Touch};
use crate::verify::equivalence::refute::world::Content;
use crate::verify::lower::{self, NodeId};
use crate::verify::semantics::{Access, Area, Extent, List, Op, Term};

/// No program has anything below this address.
const FIRST_PAGE: i64 = 4096;

impl Running<'_, '_, '_, '_> {
    pub(super) fn span(&self, touch: &Touch) -> Option<Span> {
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

    pub(super) fn give_away(&mut self, value: Term) {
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
    pub(super) fn touch(
        &mut self,
        access: &Access,
        key: Term,
        stored: Option<Term>,
    ) -> Option<Touch> {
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
            self.done.is_impossible |=
                *self.with.shared.is_stack.entry(byte).or_insert(is_stack) != is_stack;
        }
        let base = terms.unoffset(key).0;
        for byte in touch
            .bytes()
            .filter(|_| self.done.side == EARLIER && access.claims.is_named)
        {
            let other = self.recent.entry(byte).or_insert((base, is_store));
            self.done
                .aliased
                .extend((other.0 != base && (other.1 || is_store)).then_some(byte));
            other.1 |= is_store;
        }
        Some(touch)
    }

    /// Whether no event can change these bytes.
    fn is_private(&self, touch: &Touch) -> bool {
        let scope = self.graph.scope;
        match (self.object(touch.key), self.span(touch)) {
            _ if self.with.shared.constant.contains(&touch.address) => true,
            (Some(object), _) => self
                .with
                .shared
                .escaped
                .get(&object.start)
                .is_none_or(|&since| since >= self.epoch()),
            (_, Some(span)) if matches!(span.area, Area::Object(_)) => {
                scope.is_spill_area(span.area)
            }
            (_, span) => span.is_some_and(|span| self.with.world.is_free(span)),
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
                is_constant: touch.access.claims.is_constant,
            },
        );
        input
    }

    pub(super) fn load(&mut self, mut touch: Touch, id: NodeId) -> Option<Touch> {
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
            self.done.is_impossible |= touch
                .bytes()
                .any(|it| self.with.shared.changed.contains(&it));
        }
        let (is_private, layout) = (self.is_private(&touch), self.with.world.layout);
        let epoch = if is_private { 0 } else { self.epoch() };
        if self.done.side == EARLIER && epoch > 0 {
            self.with.shared.changed.extend(touch.bytes());
        }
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

    pub(super) fn store(&mut self, touch: Touch, id: NodeId) {
        let (scope, terms, count) = (
            self.graph.scope,
            self.graph.scope.terms,
            touch.access.extent.count(),
        );
        self.give_away(touch.value);
        if terms.traits(touch.key).has_address {
            self.on_stack.extend(touch.bytes());
        }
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
    pub(super) fn lose_stack(&mut self, id: NodeId) {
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
        for address in Vec::from_iter(
            self.on_stack
                .range(floor.saturating_sub(1 << 16)..floor)
                .copied(),
        ) {
            self.on_stack.remove(&address);
            self.memory
                .entry(address)
                .and_modify(|byte| (byte.value, byte.place, byte.visit) = (garbage, 0, visit));
        }
    }
}
