//! Pairs the accesses of the two versions.
//!
//! A *window* lasts until the next event or paired branch. The earlier version runs through it first
//! and logs its accesses. An access of the later one may then take one of those for its *partner*,
//! if that is apart from each store whose order with it has changed.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::verify::lower::{Graph, Node, NodeId, Region, are_disjoint};
use crate::verify::semantics::{Claims, Term};

/// An access of the earlier version.
#[derive(Clone)]
pub struct Logged {
    pub node: NodeId,
    pub key: Term,
    /// Its key, or the address among the inputs of an opaque operation.
    pub(super) address: Term,
    pub(super) region: Region,
    pub(super) claims: Claims,
    pub is_store: bool,
    pub value: Term,
    /// Memory as a whole before it.
    pub(super) memory: Term,
    pub has_partner: bool,
}

impl Logged {
    /// The later version must make it too, once.
    pub(super) fn is_binding(&self) -> bool {
        self.is_store || self.claims.is_ordered
    }

    /// A store that is known byte by byte, and that no other thread or device watches.
    fn is_divisible(&self) -> bool {
        self.is_store && self.region.count > 0 && !self.claims.is_ordered && !self.claims.is_atomic
    }

    /// Whether the two may change places.
    fn is_apart_from(&self, other: &Self, earlier: &Graph) -> bool {
        let bounds = || {
            let ends = |it: &Self| {
                (
                    earlier.scope.terms.unoffset(it.address),
                    it.claims.bound.max(it.region.count),
                )
            };
            [self, other].map(ends)
        };
        match (&self.region, &other.region) {
            (ours, theirs) if ours.is_constant || theirs.is_constant => true,
            _ if self.claims.is_ordered || other.claims.is_ordered => false,
            _ if self.claims.is_beside != other.claims.is_beside => true,
            (ours, theirs) if ours.base == theirs.base && ours.count > 0 => !ours.overlaps(theirs),
            _ if self.claims.bound.max(other.claims.bound) > 0 && are_disjoint(bounds()) => true,
            _ if !self.claims.is_named || !other.claims.is_named => false,
            _ => earlier.may_be_apart([self, other].map(|it| (it.node, it.address))),
        }
    }
}

#[derive(Clone, Default)]
pub struct Window {
    pub log: Vec<Logged>,
    /// The places in the log by base and line.
    lines: FxHashMap<(Term, i64), SmallVec<[u32; 2]>>,
    /// No binding access before the first place lacks its partner, and none from the second on has one.
    unsettled: [usize; 2],
    /// The later version's accesses that have no partner, each with its key and what it stores. No check reads them.
    pub strays: Vec<(NodeId, Term, Option<Term>)>,
}

impl Window {
    pub(super) fn push(&mut self, logged: Logged) {
        let place = self.log.len() as u32;
        for line in logged.region.lines() {
            self.lines.entry(line).or_default().push(place);
        }
        self.log.push(logged);
    }

    /// Gives the last access, if that is a plain load, the value of the store that it reads.
    pub(super) fn forward(&mut self, earlier: &Graph) -> Option<Term> {
        let (load, before) = self.log.split_last_mut().filter(|it| !it.0.is_binding())?;
        let store =
            (before.iter()).rfind(|it| it.is_binding() && !it.is_apart_from(load, earlier))?;
        let ([held, wanted], bits) = (
            [store, load].map(|it| it.region.bytes()),
            earlier.scope.terms.bits(load.value),
        );
        (store.is_divisible() && store.region.has(&load.region)).then_some(())?;
        load.value = earlier.scope.bytes_of(store.value, held, wanted, bits);
        Some(load.value)
    }

    /// Whether the stores that these bytes still await are narrower ones, which a single store may make.
    pub(super) fn awaits_part_of(&self, region: &Region) -> bool {
        let mut awaited = self
            .near(region)
            .map(|it| it.1)
            .filter(|it| it.is_store && !it.has_partner);
        let is_part = |it: &Logged| {
            region.count.is_power_of_two()
                && it.region.count < region.count
                && region.has(&it.region)
        };
        awaited
            .find(|it| it.region.overlaps(region))
            .is_some_and(is_part)
            && (self.log.iter()).all(|it| {
                it.has_partner || !it.is_store || !it.region.overlaps(region) || it.is_divisible()
            })
    }

    /// The first access that the later version has yet to make.
    pub fn awaited(&self) -> Option<&Logged> {
        let mut rest = self.log[self.unsettled[0]..].iter();
        rest.find(|it| it.is_binding() && !it.has_partner)
    }

    pub(super) fn awaits_ordered(&self) -> bool {
        (self.log.iter()).any(|it| it.claims.is_ordered && !it.has_partner)
    }

    /// At least those that have the region's first byte, each with its place.
    pub(super) fn near(&self, region: &Region) -> impl Iterator<Item = (usize, &Logged)> {
        let places = self.lines.get(&region.first_line()).into_iter().flatten();
        places.map(|&place| (place as usize, &self.log[place as usize]))
    }

    /// The binding accesses that one at this place passes, if the later version makes it now.
    fn passed(&self, place: usize) -> impl Iterator<Item = &Logged> {
        let others = self.unsettled[0].min(place)..self.unsettled[1].max(place);
        let is_passed = move |&it: &usize| it != place && self.log[it].has_partner != (it < place);
        let passed = others.filter(is_passed).map(|it| &self.log[it]);
        passed.filter(|it| it.is_binding())
    }

    pub(super) fn may_come_now(&self, place: usize, earlier: &Graph) -> bool {
        (self.passed(place)).all(|other| other.is_apart_from(&self.log[place], earlier))
    }

    /// The place before which the later version has made all binding accesses, if it has made no other.
    pub(super) fn progress(&self) -> Option<usize> {
        Some(self.unsettled[1]).filter(|&made| self.passed(made).next().is_none())
    }

    /// The place of the access that one of the later version stands for. `is_address` is asked about
    /// keys with another base, since equal addresses are not always the same term.
    pub(super) fn partner(
        &self,
        (node, region, is_store): (&Node, &Region, bool),
        earlier: &Graph,
        is_address: Option<impl Fn(Term) -> bool>,
    ) -> Option<usize> {
        let fits = |(place, logged): (usize, &Logged), region: &Region| {
            let is_same = logged.region.bytes() == region.bytes();
            logged.is_store == is_store
                && logged.region.covers(region)
                && (!logged.claims.is_atomic || is_same)
                && (!logged.is_binding() || is_same && !logged.has_partner)
                && self.may_come_now(place, earlier)
        };
        // Of two loads from one address, the likelier is the one that names the same, or has not moved.
        let doubts = |&(place, it): &(usize, &Logged)| {
            let [ours, theirs] =
                [earlier.node(it.node), node].map(|it| it.instr.map(|it| &it.mem_operands));
            (!is_store).then(|| {
                (
                    it.has_partner,
                    ours != theirs,
                    self.passed(place).next().is_some(),
                )
            })
        };
        let found = (self.near(region).filter(|&it| fits(it, region))).min_by_key(doubts);
        let found = found.or_else(|| {
            let is_address = is_address?;
            self.log.iter().enumerate().find(|&it| {
                let mut moved = *region;
                (moved.base, moved.start) = (it.1.region.base, it.1.region.start);
                moved.base != region.base && fits(it, &moved) && is_address(it.1.key)
            })
        });
        found.map(|it| it.0)
    }

    pub(super) fn pair(&mut self, place: usize) {
        self.log[place].has_partner = true;
        if self.log[place].is_binding() {
            self.unsettled[1] = self.unsettled[1].max(place + 1);
        }
        let is_settled = |it: &&Logged| it.has_partner || !it.is_binding();
        let rest = self.log[self.unsettled[0]..].iter();
        self.unsettled[0] += rest.take_while(is_settled).count();
    }
}
