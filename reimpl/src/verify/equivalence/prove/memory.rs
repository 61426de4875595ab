//! Holds the later version's loads and stores to those of the earlier one.
//!
//! A *window* lasts until the next event or paired branch. The earlier version runs through it first
//! and logs its accesses. Each access of the later one then has to find its partner in the log, or
//! else to stay in the frame's own bytes or read what is known to be readable.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Checked, EARLIER, LATER, Run, Span};
use crate::mir::FrameRef;
use crate::verify::lower::{self, Node, NodeId, Place};
use crate::verify::semantics::{Access, Area, Cell, Claims, Extent, List, Op, Term};

/// Bytes from one base. An opaque operation stands for all that it touches, and has none.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Region {
    base: Term,
    start: i64,
    end: i64,
    /// What `start` is known to be a multiple of.
    alignment: u32,
    is_constant: bool,
}

impl Region {
    fn covers(&self, other: &Self) -> bool {
        let offset = other.start.wrapping_sub(self.start);
        let alignment = self.alignment.min(1 << offset.trailing_zeros().min(16));
        self.base == other.base
            && self.start <= other.start
            && other.end <= self.end
            && other.alignment <= alignment
    }

    fn overlaps(&self, other: &Self) -> bool {
        self.base == other.base
            && (self.start == other.start || self.start < other.end && other.start < self.end)
    }
}

/// Memory that may be read anywhere in the function.
#[derive(Clone, Default)]
pub struct Readable(FxHashMap<(Term, i64), SmallVec<[Region; 1]>>);

impl Readable {
    /// Regions are filed under each line of this many bytes that they touch.
    const LINE: i64 = 64;

    /// Returns whether any was new.
    pub fn extend(&mut self, regions: impl IntoIterator<Item = Region>) -> bool {
        let mut has_grown = false;
        for region in regions {
            for line in region.start.div_euclid(Self::LINE)..=region.end.div_euclid(Self::LINE) {
                let known = self.0.entry((region.base, line)).or_default();
                if !known.contains(&region) {
                    known.push(region);
                    has_grown = true;
                }
            }
        }
        has_grown
    }

    pub fn has(&self, wanted: &Region) -> bool {
        let mut known = self
            .0
            .get(&(wanted.base, wanted.start.div_euclid(Self::LINE)))
            .into_iter()
            .flatten();
        known.any(|it| it.covers(wanted) && (it.is_constant || !wanted.is_constant))
    }
}

#[derive(Clone)]
pub struct Logged {
    pub node: NodeId,
    pub key: Term,
    region: Region,
    claims: Claims,
    pub is_store: bool,
    value: Term,
    /// Memory as a whole after it.
    memory: Term,
    pub has_partner: bool,
}

impl Logged {
    /// The later version must make it too, once.
    fn is_binding(&self) -> bool {
        self.is_store || self.claims.is_ordered
    }

    /// Whether the two may change places.
    fn is_apart_from(&self, other: &Self) -> bool {
        let is_opaque = |it: &Self| it.region.start == it.region.end;
        match () {
            _ if self.region.is_constant || other.region.is_constant => true,
            _ if self.claims.is_ordered || other.claims.is_ordered => false,
            _ if self.region.base == other.region.base && !is_opaque(self) => {
                !self.region.overlaps(&other.region)
            }
            _ => self.claims.is_named && other.claims.is_named,
        }
    }
}

#[derive(Clone, Default)]
pub struct Window {
    log: Vec<Logged>,
    /// The places in the log by base and line.
    lines: FxHashMap<(Term, i64), SmallVec<[u32; 2]>>,
    /// Memory as a whole before the first of them.
    start: Option<Term>,
    /// No binding access before the first place lacks its partner, and none from the second on has one.
    unsettled: [usize; 2],
    /// The later version's accesses that have no partner.
    strays: Vec<(NodeId, Term)>,
    /// The last store that had none because of its value, after the value that was wanted.
    other_value: Option<[Term; 2]>,
}

impl Window {
    pub fn awaits_ordered(&self) -> bool {
        self.log
            .iter()
            .any(|it| it.claims.is_ordered && !it.has_partner)
    }

    fn near(&self, region: &Region) -> impl Iterator<Item = usize> {
        let places = self
            .lines
            .get(&(region.base, region.start.div_euclid(Readable::LINE)));
        places.into_iter().flatten().map(|&place| place as usize)
    }

    /// The binding accesses that one at this place passes, if the later version makes it now.
    fn passed(&self, place: usize) -> impl Iterator<Item = &Logged> {
        let others = self.unsettled[0].min(place)..self.unsettled[1].max(place);
        let is_passed = move |&it: &usize| it != place && self.log[it].has_partner != (it < place);
        others
            .filter(is_passed)
            .map(|it| &self.log[it])
            .filter(|it| it.is_binding())
    }

    fn may_come_now(&self, place: usize) -> bool {
        self.passed(place)
            .all(|other| other.is_apart_from(&self.log[place]))
    }

    fn pair(&mut self, place: usize) {
        self.log[place].has_partner = true;
        if self.log[place].is_binding() {
            self.unsettled[1] = self.unsettled[1].max(place + 1);
        }
        let is_settled = |it: &&Logged| it.has_partner || !it.is_binding();
        self.unsettled[0] += self.log[self.unsettled[0]..]
            .iter()
            .take_while(is_settled)
            .count();
    }
}

impl<'r> Run<'r> {
    /// The accesses of this window that have no partner, of the earlier version and of the later.
    pub fn unpaired(&self) -> [Vec<(NodeId, Term)>; 2] {
        let logged = self.window.log.iter().filter(|it| !it.has_partner);
        [
            logged.map(|it| (it.node, it.key)).collect(),
            self.window.strays.clone(),
        ]
    }

    pub fn has_unpaired(&self) -> Checked {
        match self
            .window
            .log
            .get(self.window.unsettled[0]..)
            .unwrap_or_default()
            .iter()
            .find(|it| it.is_binding() && !it.has_partner)
        {
            Some(lost) => Err(super::Gap {
                node: lost.node,
                terms: self.window.other_value.filter(|it| it[0] == lost.value),
                ..self.gap(EARLIER, "has no counterpart in the other version")
            }),
            None => Ok(()),
        }
    }

    pub(super) fn close_window(&mut self) -> Checked {
        self.has_unpaired()?;
        self.window = Window::default();
        Ok(())
    }

    /// Where the earlier version stands.
    pub(super) fn memory(&self) -> Term {
        self.read(
            EARLIER,
            self.setting.terms.leaf(Op::Entry(Cell::Memory), 64),
        )
    }

    fn region(&self, access: &Access, key: Term) -> Region {
        let (base, start) = self.setting.terms.unoffset(key);
        let end = start.saturating_add(access.extent.count().into());
        Region {
            base,
            start,
            end,
            alignment: access.alignment,
            is_constant: false,
        }
    }

    fn span(&self, access: &Access, key: Term) -> Option<Span> {
        let is_located = matches!(access.extent, Extent::Bytes { .. });
        let place = lower::place(self.setting.terms, key).filter(|_| is_located)?;
        Some(Span::new(place, access.extent.count().into()))
    }

    /// A spill slot that has no place yet is no part of the program's memory, in either version.
    fn slot(&self, side: usize, span: Option<Span>) -> Option<Place> {
        let scope = self.setting.versions[side].graph.scope;
        let is_slot = |it: &Span| matches!(it.area, Area::Object(id) if scope.is_spill_slot(FrameRef { fixed: false, id }));
        span.filter(is_slot).map(|it| (it.area, it.start))
    }

    fn log(&mut self, access: &Access, key: Term, region: Region, stored: Option<Term>) -> Term {
        let (terms, claims, before) = (self.setting.terms, access.claims, self.memory());
        self.window.start.get_or_insert(before);
        let memory = if stored.is_some() || claims.is_ordered {
            self.fresh(64)
        } else {
            before
        };
        self.sides[EARLIER]
            .state
            .write(terms.leaf(Op::Entry(Cell::Memory), 64), memory);
        let value = stored.unwrap_or_else(|| {
            self.content(
                (!region.is_constant).then_some(memory),
                &region,
                access.bits,
            )
        });
        let (window, node) = (&mut self.window, self.sides[EARLIER].last);
        for line in region.start.div_euclid(Readable::LINE)..=region.end.div_euclid(Readable::LINE)
        {
            window
                .lines
                .entry((region.base, line))
                .or_default()
                .push(window.log.len() as u32);
        }
        let region = Region {
            alignment: region.alignment.max(claims.alignment),
            ..region
        };
        window.log.push(Logged {
            node,
            key,
            region,
            claims,
            is_store: stored.is_some(),
            value,
            memory,
            has_partner: false,
        });
        value
    }

    /// Without `memory`, it is constant, and is named word by word so that loads of any size agree.
    fn content(&self, memory: Option<Term>, region: &Region, bits: u32) -> Term {
        let terms = self.setting.terms;
        let load = |start: i64, count: i64, bits| {
            let arguments = [
                memory.unwrap_or_else(|| terms.constant(0, 64)),
                terms.offset(region.base, start),
            ];
            terms.build(Op::Load(count as u32), &arguments, bits)
        };
        let count = region.end - region.start;
        if memory.is_some() || i64::from(bits) != 8 * count {
            return load(region.start, count, bits);
        }
        let first = region.start & !7;
        let mut words: List = (first..region.end)
            .step_by(8)
            .map(|start| load(start, 8, 64))
            .collect();
        if !self.is_little_endian() {
            words.reverse();
        }
        let end = first.saturating_add(8 * words.len() as i64);
        self.part(
            terms.concat(&words),
            &Region {
                start: first,
                end,
                ..*region
            },
            region,
            bits,
        )
    }

    fn is_little_endian(&self) -> bool {
        self.setting.versions[LATER]
            .graph
            .scope
            .signature
            .target
            .triple
            .is_little_endian()
    }

    /// What a load from `wanted` gets of the `value` at `region`. Any other byte is garbage.
    fn part(&self, value: Term, region: &Region, wanted: &Region, bits: u32) -> Term {
        let terms = self.setting.terms;
        let low = 8 * if self.is_little_endian() {
            wanted.start - region.start
        } else {
            region.end - wanted.end
        };
        let padded = terms.concat(&[terms.undefined((-low).max(0) as u32), value]);
        terms.slice(padded, low.max(0) as u32, bits)
    }

    pub(super) fn load(&mut self, side: usize, access: &Access, key: Term) -> Term {
        let key = lower::widen_stack_address(self.setting.versions[side].graph.scope, key);
        let (terms, span, mut region) = (
            self.setting.terms,
            self.span(access, key),
            self.region(access, key),
        );
        if let Some(slot) = self.slot(side, span) {
            return self.sides[side]
                .state
                .reload(slot, access.extent.count(), access.bits);
        }
        let is_overwritten = |window: &Window, is_made: fn(&Logged) -> bool| {
            window
                .near(&region)
                .map(|it| &window.log[it])
                .any(|it| it.is_store && is_made(it) && it.region.overlaps(&region))
        };
        let scope = self.setting.versions[EARLIER].graph.scope;
        if side == EARLIER {
            let claims = access.claims;
            region.is_constant = claims.is_constant && !is_overwritten(&self.window, |_| true);
            if claims.is_dereferenceable && !claims.is_ordered
                || region.is_constant && scope.is_fixed(key)
            {
                self.claimed.push(Region {
                    alignment: region.alignment.max(claims.alignment),
                    ..region
                });
            }
            self.constants.extend(region.is_constant.then_some(region));
            return self.log(access, key, region, None);
        }
        let is_stale = is_overwritten(&self.window, |it| it.has_partner);
        self.hold_to_frame(access, span, &mut region);
        if let Some(place) = self
            .partner(key, &region, false, span.is_some())
            .filter(|&it| !is_stale || !self.window.log[it].region.is_constant)
        {
            self.window.pair(place);
            let logged = &self.window.log[place];
            let start = if logged.region.base == region.base {
                region.start
            } else {
                logged.region.start
            };
            let wanted = Region {
                start,
                end: start + (region.end - region.start),
                ..region
            };
            return self.part(logged.value, &logged.region, &wanted, access.bits);
        }
        self.window.strays.push((self.sides[LATER].last, key));
        let constant = Region {
            is_constant: true,
            ..region
        };
        let was_loaded = self.constants.iter().any(|it| it.covers(&constant));
        if !is_stale && (was_loaded || self.readable.has(&constant) || scope.is_added_constant(key))
        {
            self.relied
                .extend(self.readable.has(&constant).then_some(constant));
            return self.content(None, &region, access.bits);
        }
        match span {
            Some(span) if self.setting.layout.is_exposed(span, self.node(LATER).stack) => {
                return terms.undefined(access.bits);
            }
            Some(span) if self.setting.layout.is_free(span) => {
                return self.sides[LATER].state.reload(
                    (span.area, span.start),
                    access.extent.count(),
                    access.bits,
                );
            }
            Some(_) => {}
            None if self.is_near_stack_pointer(&region, &[]) => {
                return terms.undefined(access.bits);
            }
            None if self.readable.has(&region) => self.relied.push(region),
            None => {
                let is_touched = (self.window.near(&region).map(|it| &self.window.log[it]))
                    .any(|it| !it.claims.is_ordered && it.region.covers(&region));
                self.insist(
                    is_touched,
                    "reads memory that the earlier version may not read there, or needs it aligned",
                );
            }
        }
        let window = &self.window;
        let is_wider = |&it: &usize| {
            !window.log[it].is_binding()
                && window.log[it].region.overlaps(&region)
                && window.may_come_now(it)
        };
        if let Some(narrow) = window
            .near(&region)
            .find(is_wider)
            .map(|it| &window.log[it])
        {
            return self.part(narrow.value, &narrow.region, &region, access.bits);
        }
        let made = window.unsettled[1];
        let memory = made
            .checked_sub(1)
            .map(|last| window.log[last].memory)
            .or(window.start);
        match window.passed(made).next() {
            None => self.content(
                Some(memory.unwrap_or_else(|| self.memory())),
                &region,
                access.bits,
            ),
            Some(_) => terms.undefined(access.bits),
        }
    }

    /// `written` is what the step writes to its cells.
    pub(super) fn store(
        &mut self,
        side: usize,
        access: &Access,
        [key, value]: [Term; 2],
        written: &[Term],
    ) {
        let key = lower::widen_stack_address(self.setting.versions[side].graph.scope, key);
        let (terms, layout) = (self.setting.terms, &self.setting.layout);
        let (span, mut region, count) = (
            self.span(access, key),
            self.region(access, key),
            access.extent.count(),
        );
        if let Some(slot) = self.slot(side, span) {
            self.sides[side].state.spill(slot, count, value);
            return;
        }
        if side == EARLIER {
            self.log(access, key, region, Some(value));
            return;
        }
        self.hold_to_frame(access, span, &mut region);
        let (node, partner) = (
            self.node(LATER),
            self.partner(key, &region, true, span.is_some()),
        );
        // A push that only makes room may come before the argument that goes there.
        let is_own = |&it: &usize| {
            span.is_some_and(|it| layout.is_free(it) || !self.uses_locals)
                && !self.refines([self.window.log[it].value, value])
        };
        let passed_over = partner
            .filter(is_own)
            .map(|it| [self.window.log[it].value, value]);
        let partner = partner.filter(|_| passed_over.is_none());
        self.window.other_value = passed_over.or(self.window.other_value);
        // Any other store of the program's is there only if it has left its object, and so is undefined.
        let is_for_frame = |place: usize| {
            self.setting.versions[EARLIER]
                .graph
                .stores_by_frame(self.window.log[place].node)
        };
        let is_outside = |span| partner.is_none_or(|it| layout.is_free(span) && is_for_frame(it));
        let span_outside = span.filter(|&it| layout.is_built && is_outside(it));
        let is_repeated = span_outside.is_some_and(|it| {
            self.arguments.contains(&it)
                && self.sides[LATER]
                    .state
                    .reload((it.area, it.start), count, terms.bits(value))
                    == value
                && !terms.traits(value).is_wild
        });
        if let Some(span) = span_outside {
            let kept = if layout.is_exposed(span, node.stack) {
                terms.undefined(terms.bits(value))
            } else {
                value
            };
            self.sides[LATER]
                .state
                .spill((span.area, span.start), count, kept);
        }
        if let Some(place) = partner {
            self.window.pair(place);
            self.demand([self.window.log[place].value, value]);
            self.uses_locals |= span.map_or(terms.traits(key).has_address, |it| {
                layout.local(it).is_some()
            });
            self.arguments
                .extend(span_outside.filter(|it| !self.arguments.contains(it)));
            let is_placed = |it: &Span| span_outside.is_some() || layout.local(*it).is_some();
            let is_exposed = span
                .filter(is_placed)
                .is_some_and(|it| layout.is_exposed(it, node.stack));
            return self.insist(!is_exposed, "stores below the stack pointer");
        }
        self.window.strays.push((self.sides[LATER].last, key));
        let Some(span) = span.filter(|_| layout.is_built) else {
            let is_fresh = layout.is_built
                && written
                    .iter()
                    .any(|&it| terms.resize(it, terms.bits(key)) == key)
                && self.is_near_stack_pointer(&region, written);
            return self.insist(
                is_fresh,
                "stores what the earlier version does not store there, or in another order",
            );
        };
        // The objects hold nothing before their first use, nor after the epilogue.
        let scope = self.setting.versions[LATER].graph.scope;
        let pushes = node.stack == Some((span.area, span.start));
        let lacks_frame = pushes
            && scope.last_frame.stack_size > 0
            && (span.area, span.end) == (Area::Incoming, 0);
        self.insist(
            layout.local(span).is_none() || !self.uses_locals || lacks_frame,
            "overwrites one of the program's own stack objects",
        );
        let hits_argument = layout.has_argument(span)
            || !is_repeated && self.arguments.iter().any(|it| it.overlaps(span));
        self.insist(!hits_argument, "overwrites an argument on the stack")
    }

    /// The frame's alignment is known, so an access to it needs no partner's word for that.
    fn hold_to_frame(&mut self, access: &Access, span: Option<Span>, region: &mut Region) {
        let Some(span) = span else { return };
        region.alignment = 1;
        let is_aligned = self.setting.versions[LATER]
            .graph
            .scope
            .may_be_aligned((span.area, span.start), access.alignment);
        self.insist(
            is_aligned,
            "needs a stack address to be aligned that is not",
        )
    }

    /// After an `alloca`, the frame's own bytes have no constant address.
    fn is_near_stack_pointer(&self, region: &Region, written: &[Term]) -> bool {
        let (terms, scope) = (self.setting.terms, self.setting.versions[LATER].graph.scope);
        let pointer = scope.machine.stack_cell();
        let entry = terms.leaf(
            Op::Entry(Cell::Register(pointer)),
            scope.machine.lanes.bits(pointer),
        );
        let mut writes = self.setting.versions[LATER]
            .writes(self.sides[LATER].last)
            .iter()
            .zip(written);
        let top = writes.find(|it| it.0.0 == entry).map(|it| *it.1);
        let top = top.or_else(|| written.is_empty().then(|| self.read(LATER, entry)));
        top.is_some_and(|top| {
            terms.unoffset(terms.resize(top, terms.bits(region.base))).0 == region.base
        })
    }

    /// The access of the earlier version that this one of the later stands for.
    fn partner(
        &self,
        key: Term,
        region: &Region,
        is_store: bool,
        is_placed: bool,
    ) -> Option<usize> {
        let window = &self.window;
        let fits = |it: usize, region: &Region| {
            let logged = &window.log[it];
            let is_same = (logged.region.start, logged.region.end) == (region.start, region.end);
            logged.is_store == is_store
                && logged.region.covers(region)
                && (!logged.is_binding() || is_same && !logged.has_partner)
                && window.may_come_now(it)
        };
        let found = window.near(region).filter(|&it| fits(it, region));
        // Of two loads from one address, the likelier is the one that names the same, or has not moved.
        let names = |node: &'r Node| node.instr.map(|it| &it.mem_operands);
        let earlier = self.setting.versions[EARLIER].graph;
        let found = match is_store {
            true => found.min(),
            false => found.min_by_key(|&it| {
                (
                    window.log[it].has_partner,
                    names(earlier.node(window.log[it].node)) != names(self.node(LATER)),
                    window.passed(it).next().is_some(),
                )
            }),
        };
        // Equal addresses are mostly the same term.
        found.or_else(|| {
            let mut all = (0..window.log.len()).filter(|_| !is_placed);
            all.find(|&it| {
                let logged = &window.log[it];
                let moved = Region {
                    end: logged.region.start + (region.end - region.start),
                    alignment: region.alignment,
                    ..logged.region
                };
                logged.region.base != region.base
                    && fits(it, &moved)
                    && self.refines([logged.key, key])
            })
        })
    }

    /// At a call of the later version. Returns the place below which the callee may write.
    pub(super) fn pass_arguments(&mut self) -> Option<Place> {
        self.arguments.clear();
        self.uses_locals = true;
        let (area, top) = self.node(LATER).stack?;
        let roles = &self.setting.versions[LATER].graph.scope.machine.roles;
        let floor = top.saturating_add(self.node(EARLIER).arguments.max(roles.callee_area));
        let below = Span {
            area,
            start: i64::MIN,
            end: floor,
        };
        self.insist(
            self.setting.layout.local(below).is_none(),
            "lets its callee overwrite a stack object",
        );
        Some((area, floor))
    }
}
