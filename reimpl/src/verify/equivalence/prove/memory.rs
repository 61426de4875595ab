//! Loads and stores. The earlier version logs its own. Each of the later one needs a partner in that
//! log, or else stays in the frame's own bytes, or reads what is known to be readable.

use super::window::Logged;
use super::{EARLIER, LATER, Run};
use crate::verify::lower::{self, Region, Span};
use crate::verify::semantics::{Access, Area, Cell, Extent, Op, Place, Term};

/// Where an access goes.
struct Reach {
    key: Term,
    region: Region,
    /// Its bytes, if they are constant ones on the stack.
    span: Option<Span>,
}

impl Run<'_> {
    pub(super) fn load(&mut self, side: usize, access: &Access, key: Term) -> Term {
        let reach = self.reach(side, access, key);
        match self.slot(side, &reach) {
            Some(slot) => (self.sides[side].state).reload(slot, reach.region.count, access.bits),
            None if side == EARLIER => self.log(access, reach, None),
            None => self.load_later(reach, access.bits),
        }
    }

    /// `written` is what the step writes to its cells.
    pub(super) fn store(
        &mut self,
        side: usize,
        access: &Access,
        pair: [Term; 2],
        written: &[Term],
    ) {
        let (reach, value) = (self.reach(side, access, pair[0]), pair[1]);
        match self.slot(side, &reach) {
            Some(slot) => (self.sides[side].state).spill(slot, reach.region.count, value),
            None if side == EARLIER => _ = self.log(access, reach, Some(value)),
            None if self.window.awaits_part_of(&reach.region) => {
                let halves = self.graph(side).scope.halves(access, [reach.key, value]);
                (halves.iter()).for_each(|it| self.store(side, &it.0, it.1, written));
            }
            None => self.store_later(reach, value, written),
        }
    }

    fn reach(&mut self, side: usize, access: &Access, key: Term) -> Reach {
        let scope = self.graph(side).scope;
        let (key, span) = lower::locate(scope, access, key);
        let mut region = Region::new(scope.terms, access, key);
        if side == EARLIER {
            region.alignment = region.alignment.max(access.claims.alignment);
        } else if let Some(is_aligned) = scope.is_aligned(key, access.alignment) {
            // It needs no partner's word for that.
            region.alignment = 1;
            self.insist(is_aligned, "needs an address to be aligned that is not");
        }
        Reach { key, region, span }
    }

    /// A spill slot that has no place yet is no part of the program's memory, in either version.
    fn slot(&self, side: usize, reach: &Reach) -> Option<Place> {
        let place = reach.span.map(Span::place);
        place.filter(|it| self.graph(side).scope.is_spill_area(it.0))
    }

    /// Memory that is said to be constant may yet take an argument of a tail call.
    fn is_overwritten(&self, reach: &Reach, is_made: fn(&Logged) -> bool) -> bool {
        let mut near = self.window.near(&reach.region).map(|it| it.1);
        near.any(|it| it.is_store && is_made(it) && it.region.overlaps(&reach.region))
            || (reach.span).is_some_and(|span| self.holds_argument(span))
    }

    fn holds_argument(&self, span: Span) -> bool {
        self.arguments.iter().any(|it| it.0.overlaps(span))
    }

    /// Returns the value that is stored or loaded.
    fn log(&mut self, access: &Access, reach: Reach, stored: Option<Term>) -> Term {
        let (graph, claims, memory) = (self.graph(EARLIER), access.claims, self.memory());
        let scope = graph.scope;
        let (key, mut region) = (reach.key, reach.region);
        region.is_constant = claims.is_constant && !self.is_overwritten(&reach, |_| true);
        self.constants.extend(region.is_constant.then_some(region));
        if stored.is_none() && claims.is_dereferenceable && !claims.is_atomic && !claims.is_ordered
            || region.is_constant && scope.is_fixed(key)
        {
            self.claimed.push(region);
        }
        let after = match stored.is_some() || claims.is_ordered {
            true => self.change_memory(),
            false => memory,
        };
        let value = stored.unwrap_or_else(|| match region.is_constant {
            true => scope.constant_content(region.base, region.bytes(), access.bits),
            false => scope.content(after, region.base, region.bytes(), access.bits),
        });
        let address = match access.extent {
            Extent::Opaque { near: Some(it), .. } => self.evaluate(EARLIER, it, (&[], None)),
            _ => key,
        };
        self.window.push(Logged {
            node: self.sides[EARLIER].last,
            key,
            address,
            region,
            claims,
            is_store: stored.is_some(),
            value,
            memory,
            has_partner: false,
        });
        let forwards = self.setting.forwards;
        forwards
            .then(|| self.window.forward(graph))
            .flatten()
            .unwrap_or(value)
    }

    fn partner(&self, reach: &Reach, is_store: bool) -> Option<usize> {
        let is_address = |key| self.refines([key, reach.key]);
        let is_address = reach.span.is_none().then_some(is_address);
        let access = (self.node(LATER), &reach.region, is_store);
        self.window.partner(access, self.graph(EARLIER), is_address)
    }

    /// An address that is computed from the frame's may lead into any of the program's objects.
    fn pair(&mut self, place: usize, reach: &Reach) {
        let (layout, stack) = (&self.setting.layout, self.node(LATER).stack);
        let start = || lower::sole_place(self.setting.terms, reach.key).map(|it| Span::new(it, 1));
        let is_exposed = match reach.span.or_else(start) {
            Some(span) => layout.is_exposed(span, stack) && layout.local(span).is_some(),
            None => self.has_address(reach.key) && layout.has_exposed_local(stack),
        };
        self.insist(!is_exposed, "uses an object below the stack pointer");
        self.window.pair(place);
    }

    fn has_address(&self, term: Term) -> bool {
        self.setting.terms.traits(term).has_address
    }

    fn load_later(&mut self, reach: Reach, bits: u32) -> Term {
        let (scope, layout) = (self.graph(LATER).scope, &self.setting.layout);
        let (mut region, garbage) = (reach.region, || scope.terms.undefined(bits));
        let is_stale = self.is_overwritten(&reach, |it| it.has_partner);
        let is_outdated = |it: &Logged| is_stale && it.region.is_constant;
        let is_current = |&it: &usize| !is_outdated(&self.window.log[it]);
        if let Some(place) = self.partner(&reach, false).filter(is_current) {
            self.pair(place, &reach);
            let logged = &self.window.log[place];
            if logged.region.base != region.base {
                region.start = logged.region.start;
            }
            return scope.bytes_of(logged.value, logged.region.bytes(), region.bytes(), bits);
        }
        (self.window.strays).push((self.sides[LATER].last, reach.key, None));
        let mut constant = region;
        constant.is_constant = true;
        let is_claimed = self.readable.has(&constant);
        let was_loaded = || self.constants.iter().any(|it| it.covers(&constant));
        let is_added = || self.graph(EARLIER).scope.is_added_constant(reach.key);
        if !is_stale && (is_claimed || was_loaded() || is_added()) {
            self.relied.extend(is_claimed.then_some(constant));
            return scope.constant_content(region.base, region.bytes(), bits);
        }
        match reach.span {
            Some(span) if layout.is_exposed(span, self.node(LATER).stack) => return garbage(),
            Some(span) if layout.is_free(span) => {
                return (self.sides[LATER].state).reload(span.place(), region.count, bits);
            }
            Some(_) => {}
            // After an `alloca`, the frame's own bytes have no constant address.
            None if self.stack_pointer(&[]).0 == region.base => return garbage(),
            None if self.readable.has(&region) => self.relied.push(region),
            None => {
                let covers = |it: &Logged| !it.claims.is_ordered && it.region.covers(&region);
                let is_touched = self.window.near(&region).any(|it| covers(it.1));
                let reason =
                    "reads memory that the earlier version may not read there, or needs it aligned";
                self.insist(is_touched, reason);
            }
        }
        let window = &self.window;
        let is_torn = |it: &Logged| it.claims.is_atomic && it.region.overlaps(&region);
        if window.near(&region).any(|it| is_torn(it.1)) {
            return garbage();
        }
        let is_narrower = |&(place, it): &(usize, &Logged)| {
            !it.is_binding()
                && !is_outdated(it)
                && it.region.overlaps(&region)
                && window.may_come_now(place, self.graph(EARLIER))
        };
        if let Some((_, narrow)) = window.near(&region).find(is_narrower) {
            return scope.bytes_of(narrow.value, narrow.region.bytes(), region.bytes(), bits);
        }
        window.progress().map_or_else(garbage, |made| {
            let memory = (window.log.get(made)).map_or_else(|| self.memory(), |it| it.memory);
            scope.content(memory, region.base, region.bytes(), bits)
        })
    }

    fn store_later(&mut self, reach: Reach, value: Term, written: &[Term]) {
        let trespasses = |span| self.graph(LATER).trespasses(self.node(LATER), span);
        let is_allowed = !reach.span.is_some_and(trespasses);
        self.insist(is_allowed, "stores between a funclet and its parent");
        let (layout, log) = (&self.setting.layout, &self.window.log);
        // A push that only makes room may come before the store of the program's that goes there.
        let may_be_own = (reach.span).is_some_and(|it| layout.is_free(it) || !self.uses_locals);
        let is_meant = |&it: &usize| !may_be_own || self.refines([log[it].value, value]);
        let partner = self.partner(&reach, true).filter(is_meant);
        let Some(place) = partner.filter(|_| !self.is_outside_frame(&reach, written)) else {
            (self.window.strays).push((self.sides[LATER].last, reach.key, Some(value)));
            return self.store_own(&reach, value, written);
        };
        let (node, wanted) = (log[place].node, log[place].value);
        self.pair(place, &reach);
        self.demand([wanted, value]);
        self.uses_locals |= self.has_address(value)
            || (reach.span).map_or(self.has_address(reach.key), |it| layout.local(it).is_some());
        // Any other store of the program's is there only if it has left its object, and so is undefined.
        let is_argument = |&it: &Span| {
            let is_incoming =
                it.area == Area::Incoming && (!layout.is_built || layout.has_argument(it));
            (is_incoming || layout.is_free(it)) && self.graph(EARLIER).stores_by_frame(node)
        };
        if let Some(span) = reach.span.filter(is_argument) {
            let is_exposed = layout.is_exposed(span, self.node(LATER).stack);
            self.insist(!is_exposed, "stores below the stack pointer");
            (self.sides[LATER].state).spill(span.place(), reach.region.count, value);
            self.arguments.retain(|it| it.0 != span);
            self.arguments.push((span, false));
        }
    }

    /// A store that the earlier version does not make.
    fn store_own(&mut self, reach: &Reach, mut value: Term, written: &[Term]) {
        let (layout, terms) = (&self.setting.layout, self.setting.terms);
        let (stack, count) = (self.node(LATER).stack, reach.region.count);
        let is_push = self.pushes(&reach.region, written);
        let precedes_allocas = stack.is_some() && self.node(LATER).funclet.is_none();
        let is_known = |&it: &Span| match layout.is_built {
            true => precedes_allocas || !layout.may_be_allocated(it),
            false => is_push && layout.is_free(it),
        };
        let Some(span) = reach.span.filter(is_known) else {
            let reason =
                "stores what the earlier version does not store there, or in another order";
            return self.insist(is_push && layout.is_built, reason);
        };
        // An argument may be pushed, popped as a constant, and pushed again.
        let near = self.window.near(&reach.region).map(|it| it.1);
        let made =
            near.filter(|it| it.is_store && it.has_partner && it.region.overlaps(&reach.region));
        let is_repeated = made.last().is_some_and(|it| {
            (it.region.bytes(), it.value) == (reach.region.bytes(), value)
                && !terms.traits(value).is_wild
        });
        if layout.is_exposed(span, stack) {
            value = terms.undefined(terms.bits(value));
        } else if is_repeated {
            (self.arguments.iter_mut()).for_each(|it| it.1 &= it.0 != span);
        }
        (self.sides[LATER].state).spill(span.place(), count, value);
        // The objects hold nothing before their first use, nor while there is no frame.
        let hits_local = layout.local(span).is_some()
            && self.uses_locals
            && !self.is_outside_frame(reach, written);
        self.insist(
            !hits_local,
            "overwrites one of the program's own stack objects",
        );
        let hits_argument = layout.has_argument(span) || !is_repeated && self.holds_argument(span);
        self.insist(!hits_argument, "overwrites an argument or a caller's frame")
    }

    /// Whether it is a push before the prologue or after the epilogue.
    fn is_outside_frame(&self, reach: &Reach, written: &[Term]) -> bool {
        (reach.span).is_some_and(|it| (it.area, it.end) == (Area::Incoming, 0))
            && self.setting.layout.is_built
            && self.graph(LATER).scope.last_frame.stack_size > 0
            && self
                .node(LATER)
                .instr
                .is_some_and(|it| it.mem_operands.is_empty())
            && self.pushes(&reach.region, written)
    }

    /// The later version's as a base and an offset, after these of its step's writes.
    fn stack_pointer(&self, written: &[Term]) -> (Term, i64) {
        let (version, scope) = (self.setting.versions[LATER], self.graph(LATER).scope);
        let (terms, pointer) = (scope.terms, scope.machine.stack_cell());
        let bits = scope.machine.lanes.bits(pointer);
        let entry = terms.leaf(Op::Entry(Cell::Register(pointer)), bits);
        let mut writes = version.writes(self.sides[LATER].last).iter().zip(written);
        let top = match (writes.find(|it| it.0.0 == entry), self.node(LATER).top) {
            (Some((_, &after)), _) => after,
            (None, Some((area, offset))) => scope.address(area, offset),
            (None, None) => self.read(LATER, entry),
        };
        terms.unoffset(terms.resize(top, scope.word()))
    }

    /// Whether the later version's step lowers the stack pointer over a region.
    fn pushes(&self, region: &Region, written: &[Term]) -> bool {
        let [old, new] = [&[], written].map(|it| self.stack_pointer(it));
        let is_new = old.0 != new.0 && region.start == new.1;
        let is_between = old.0 == new.0 && new.1 <= region.start && region.bytes().end <= old.1;
        region.base == new.0 && (is_new || is_between)
    }

    /// At a call of the later version. Returns the place below which the callee may write.
    pub(super) fn pass_arguments(&mut self) -> Option<Place> {
        let arguments = std::mem::take(&mut self.arguments);
        self.uses_locals = true;
        let ((area, top), scope) = (self.node(LATER).stack?, self.graph(LATER).scope);
        let is_lost = |it: &(Span, bool)| it.1 && it.0.area == area && it.0.end > top;
        let has_lost = arguments.iter().any(is_lost);
        self.insist(!has_lost, "takes an argument that was popped");
        let lent = (self.node(EARLIER).arguments).max(scope.machine.roles.callee_area);
        let floor = (area, top.saturating_add(lent));
        let is_clear = self.setting.layout.local(Span::below(floor)).is_none();
        self.insist(is_clear, "lets its callee overwrite a stack object");
        Some(floor)
    }
}
