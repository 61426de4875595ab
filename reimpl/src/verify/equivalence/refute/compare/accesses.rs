//! Accesses that may fault, or that have changed places.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Mismatch, RunComparison, Symptom};
use crate::verify::equivalence::prove::{EARLIER, LATER};
use crate::verify::equivalence::refute::record::Touch;
use crate::verify::lower::NodeId;
use crate::verify::semantics::{Access, Extent};

/// How many accesses one is taken to have passed at most.
const NEAR: usize = 16;

impl RunComparison<'_, '_> {
    /// Two accesses that have changed places without the word of alias analysis may touch the same bytes.
    pub(super) fn wish_for_overlaps(&mut self) {
        let terms = self.world.terms;
        let [ours, theirs] = self.runs.map(|run| {
            let touches = run
                .visits
                .iter()
                .flat_map(|visit| visit.loads.iter().chain(&visit.stores));
            Vec::from_iter(touches.filter(|it| it.access.extent.count() > 0))
        });
        let mut places = FxHashMap::default();
        for (place, touch) in theirs.iter().enumerate() {
            places.entry((touch.key, touch.is_store)).or_insert(place);
        }
        let place = |touch: &Touch| places.get(&(touch.key, touch.is_store));
        for (index, one) in ours.iter().enumerate() {
            for other in ours[index + 1..].iter().take(NEAR) {
                let is_believed = one.access.claims.is_named && other.access.claims.is_named;
                let has_passed = place(one).zip(place(other)).is_some_and(|(a, b)| a > b);
                if has_passed
                    && !is_believed
                    && (one.is_store || other.is_store)
                    && terms.bits(one.key) == terms.bits(other.key)
                {
                    let [a, b] = [one, other].map(|it| i64::from(it.access.extent.count()));
                    let distance = terms.offset(terms.subtract(other.key, one.key), b - 1);
                    self.wishes.push(
                        terms.below(distance, terms.constant(a + b - 1, terms.bits(distance))),
                    );
                }
            }
        }
    }

    /// A load of bytes that need not be mapped, or an access that needs more alignment than they have.
    pub(super) fn loads(&mut self) -> Option<Mismatch> {
        let (terms, graphs) = (self.world.terms, self.world.graphs);
        let events = self.runs.iter().map(|run| run.intervals.len() - 1).min()?;
        let common = self.endless().or(events.checked_sub(1))?;
        let touches = |side: usize| {
            let all = self.runs[side]
                .visits_through(common)
                .iter()
                .flat_map(|visit| visit.loads.iter().chain(&visit.stores));
            all.filter(|it| matches!(it.access.extent, Extent::Bytes { .. }))
        };
        let (mut mapped, mut alignments) = (FxHashSet::default(), FxHashMap::<u64, u32>::default());
        for touch in touches(EARLIER) {
            mapped.extend(touch.bytes());
            let known = alignments.entry(touch.address).or_default();
            *known = touch
                .access
                .alignment
                .max(touch.access.claims.alignment)
                .max(*known);
        }
        let is_vouched = |touch: &Touch| {
            let claims = |it: &Access| {
                (it.claims.is_dereferenceable || it.claims.is_constant)
                    && it.extent.count() >= touch.access.extent.count()
            };
            let operands =
                |side: usize, id: NodeId| graphs[side].node(id).instr.map(|it| &it.mem_operands);
            let own = operands(LATER, self.runs[LATER].visits[touch.visit].node);
            (0..graphs[EARLIER].nodes.len() as NodeId).any(|id| {
                graphs[EARLIER].node(id).step.loads.iter().any(claims)
                    && operands(EARLIER, id) == own
            })
        };
        for touch in touches(LATER).filter(|it| !graphs[EARLIER].scope.is_added_constant(it.key)) {
            let found = |symptom| {
                Some(Mismatch {
                    symptom,
                    visits: [None, Some(touch.visit)],
                    terms: None,
                    address: Some(touch.key),
                    interval: common,
                })
            };
            let alignment = touch.access.alignment;
            let is_aligned = graphs[LATER].scope.is_aligned(touch.key, alignment);
            if self.world.layout.is_built && is_aligned == Some(false) {
                return found(Symptom::Misaligned);
            }
            if terms.traits(touch.key).has_address {
                continue;
            }
            if !touch.bytes().all(|it| mapped.contains(&it)) && !is_vouched(touch) {
                return found(Symptom::StrayLoad);
            }
            if alignments
                .get(&touch.address)
                .is_some_and(|&known| known < alignment)
            {
                if touch.address % u64::from(alignment) != 0 {
                    return found(Symptom::Misaligned);
                }
                self.wishes
                    .push(terms.not(terms.is_zero(terms.resize(touch.key, alignment.ilog2()))));
            }
        }
        None
    }
}
