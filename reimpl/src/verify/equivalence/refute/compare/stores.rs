//! What the two executions have written to memory by the time of an event.

use rustc_hash::FxHashMap;

use super::{Mismatch, RunComparison, Symptom};
use crate::verify::equivalence::prove::{EARLIER, LATER, Span};
use crate::verify::equivalence::refute::record::{Byte, Interval, Touch};
use crate::verify::lower;
use crate::verify::semantics::Area;

impl<'c> RunComparison<'c, '_> {
    pub(super) fn opaque_stores(&mut self, one: &Interval, other: &Interval) -> Option<Mismatch> {
        let lone = |all: &[Touch], others: &[Touch]| {
            let count = |list: &[Touch], key| list.iter().filter(|it| it.key == key).count();
            all.iter()
                .copied()
                .find(|it| count(all, it.key) > count(others, it.key))
        };
        let [a, b] = [
            lone(&one.opaque_stores, &other.opaque_stores),
            lone(&other.opaque_stores, &one.opaque_stores),
        ];
        let (symptom, terms) = match (a, b) {
            (Some(a), Some(b)) => (
                Symptom::Operands,
                Some([a.key, b.key])
                    .filter(|&pair| self.differ(pair))
                    .map(Some)?,
            ),
            (Some(_), None) if one.opaque_stores.len() > other.opaque_stores.len() => {
                (Symptom::LostStore, None)
            }
            _ => return None,
        };
        let address = a.map(|it| it.key).filter(|_| b.is_none());
        Some(Mismatch {
            symptom,
            visits: [a, b].map(|it| it.map(|it| it.visit)),
            terms,
            address,
            interval: 0,
        })
    }

    fn store(&self, side: usize, visit: usize, address: u64) -> Option<&'c Touch> {
        self.runs[side].visits[visit]
            .stores
            .iter()
            .rfind(|it| it.bytes().any(|byte| byte == address))
    }

    /// Whether the later version has made a store of the earlier one by the end of an interval.
    fn is_made(&self, interval: &Interval, store: &Touch) -> bool {
        let end = interval.event.as_ref().map_or(0, |it| it.1);
        let mut stores = self.runs[LATER].visits[..end]
            .iter()
            .flat_map(|it| &it.stores);
        stores.any(|it| (it.key, it.value) == (store.key, store.value))
    }

    /// Whether these bytes are the frame's own.
    fn is_own(&self, side: usize, touch: &Touch) -> bool {
        let scope = self.world.graphs[side].scope;
        match lower::place(self.world.terms, touch.key) {
            Some((area @ Area::Object(_), _)) => scope.is_spill_area(area),
            Some(place) => {
                side == LATER
                    && self
                        .world
                        .layout
                        .is_free(Span::new(place, touch.access.extent.count().into()))
            }
            None => false,
        }
    }

    /// The last store to each byte in an interval. The earlier version's arguments are put where the
    /// later one has its stack pointer at their call.
    fn written(&self, side: usize, intervals: [&Interval; 2]) -> FxHashMap<u64, (Byte, &'c Touch)> {
        let (terms, valuation) = (self.world.terms, &self.world.valuation);
        let stack_pointer = self.world.graphs[side].scope.machine.stack_pointer;
        let pointers = intervals.map(|it| {
            Some(
                it.event
                    .as_ref()?
                    .0
                    .reads
                    .iter()
                    .find(|read| read.0 == stack_pointer)?
                    .1,
            )
        });
        let moved = |address: u64, touch: &Touch| match lower::place(terms, touch.key) {
            Some((area @ Area::Outgoing(_), _)) => {
                let [ours, theirs] = [pointers[EARLIER]?, pointers[LATER]?];
                let distance = valuation
                    .value(theirs)
                    .word_at(0)
                    .wrapping_sub(valuation.value(ours).word_at(0));
                (lower::place(terms, terms.unsliced(ours).0)?.0 == area)
                    .then(|| address.wrapping_add(distance))
            }
            _ => Some(address),
        };
        let bytes = intervals[side]
            .written
            .iter()
            .filter_map(|(&address, &byte)| {
                let touch = self.store(side, byte.visit, address)?;
                Some((moved(address, touch)?, (byte, touch)))
            });
        bytes.collect()
    }

    /// The interval in which the later version runs on, if the earlier one gets to its end.
    pub(super) fn endless(&self) -> Option<usize> {
        let [ours, theirs] = self.runs.map(|run| run.intervals.len());
        (self.runs[LATER].runs_on && theirs < ours).then(|| theirs - 1)
    }

    /// A store in that interval to bytes outside the stack that the earlier version leaves alone.
    pub(super) fn overrun(&self) -> Option<Mismatch> {
        let interval = self.endless()?;
        let [ours, theirs] = self.runs.map(|run| &run.intervals[interval].written);
        let added = theirs.iter().filter(|it| !ours.contains_key(it.0));
        let stores = added.filter_map(|(&address, byte)| self.store(LATER, byte.visit, address));
        let outside = stores.filter(|it| !self.world.terms.traits(it.key).has_address);
        let store = outside.min_by_key(|it| (it.visit, it.address))?;
        Some(Mismatch {
            symptom: Symptom::AddedStore,
            visits: [None, Some(store.visit)],
            terms: None,
            address: Some(store.key),
            interval,
        })
    }

    pub(super) fn memory(
        &mut self,
        one: &Interval,
        other: &Interval,
        index: usize,
        is_last: bool,
    ) -> Option<Mismatch> {
        let (terms, layout) = (self.world.terms, self.world.layout);
        let written = [EARLIER, LATER].map(|side| self.written(side, [one, other]));
        let mut all: Vec<_> = written
            .iter()
            .flatten()
            .map(|it| (it.1.0.visit, *it.0))
            .collect();
        all.sort_unstable();
        let (mut lost, mut added) = (None, None);
        for (_, address) in all {
            let found = written.each_ref().map(|it| it.get(&address));
            let (bytes, [a, b]) = (
                found.map(|it| it.map(|it| it.0)),
                found.map(|it| it.map(|it| it.1)),
            );
            match (a.filter(|it| !self.is_own(EARLIER, it)), b, bytes) {
                (Some(a), Some(b), [Some(ours), Some(theirs)]) => {
                    let pushes = |touch: &Touch| {
                        self.world.graphs[LATER]
                            .node(self.runs[LATER].visits[touch.visit].node)
                            .stack
                            == lower::place(terms, touch.key)
                    };
                    let pair = [ours, theirs].map(|it| terms.slice(it.value, 8 * it.place, 8));
                    if !(is_last
                        && layout.is_built
                        && pushes(b)
                        && terms.traits(b.key).has_address
                        && self.is_made(other, a))
                        && self.differ(pair)
                    {
                        let whole = Some([ours.value, theirs.value]).filter(|_| {
                            (ours.place, a.access.bits) == (theirs.place, b.access.bits)
                        });
                        return Some(Mismatch {
                            symptom: Symptom::OtherByte,
                            visits: [Some(a.visit), Some(b.visit)],
                            terms: whole.or(Some(pair)),
                            address: Some(b.key),
                            interval: 0,
                        });
                    }
                    if a.key != b.key && a.address == b.address {
                        self.wishes.push(terms.differ([a.key, b.key]));
                    }
                }
                (Some(a), None, [Some(ours), _])
                    if self
                        .world
                        .valuation
                        .undefined(terms.slice(ours.value, 8 * ours.place, 8))
                        .is_zero() =>
                {
                    lost = lost.or(Some(*a))
                }
                (None, Some(b), _) if !self.is_own(LATER, b) => {
                    let is_local = lower::place(terms, b.key).is_some_and(|it| {
                        layout
                            .local(Span::new(it, b.access.extent.count().into()))
                            .is_some()
                    });
                    let was_written = self.runs[EARLIER].intervals[..index]
                        .iter()
                        .any(|it| it.written.contains_key(&address));
                    let is_spill = self.world.graphs[LATER]
                        .node(self.runs[LATER].visits[b.visit].node)
                        .names_slot(self.world.graphs[LATER].scope);
                    added = added
                        .or(Some(*b).filter(|_| !is_local || was_written && !is_last || is_spill));
                }
                _ => {}
            }
        }
        let symptom = match (lost, added) {
            (None, None) => return None,
            (Some(_), None) => Symptom::LostStore,
            (None, Some(_)) => Symptom::AddedStore,
            _ => Symptom::Operands,
        };
        let terms = lost
            .zip(added)
            .map(|(a, b)| [a.key, b.key])
            .filter(|pair| pair[0] != pair[1]);
        Some(Mismatch {
            symptom,
            visits: [lost, added].map(|it| it.map(|it| it.visit)),
            terms,
            address: lost.or(added).map(|it| it.key),
            interval: 0,
        })
    }
}
