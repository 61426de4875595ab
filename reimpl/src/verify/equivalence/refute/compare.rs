//! Finds the first thing that two executions do differently.

use rustc_hash::{FxHashMap, FxHashSet};

use super::execution::{Byte, Execution, Interval, Touch};
use super::world::World;
use crate::verify::equivalence::prove::{EARLIER, LATER, Span};
use crate::verify::lower::{self, Graph, NodeId};
use crate::verify::semantics::{Area, Extent, Name, Op, Term};

/// How many accesses one is taken to have passed at most.
const NEAR: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Symptom {
    /// Two instructions that stand for each other get different values, or do different things.
    Operands,
    LostStore,
    AddedStore,
    /// Both write a byte, and leave different values in it.
    OtherByte,
    StrayLoad,
    Misaligned,
}

#[derive(Clone, Copy)]
pub struct Mismatch {
    pub symptom: Symptom,
    pub visits: [Option<usize>; 2],
    /// What the earlier version has, and what the later has in its place.
    pub terms: Option<[Term; 2]>,
    pub address: Option<Term>,
    pub interval: usize,
}

pub struct RunComparison<'c, 'w> {
    world: &'c World<'w>,
    runs: [&'c Execution; 2],
    /// The opaque operations and the labels that only one version has.
    lopsided: FxHashSet<Name>,
    /// Tests that would make a difference show which these values hide.
    pub wishes: Vec<Term>,
    /// Two terms differ even if their values agree.
    is_symbolic: bool,
}

/// How often these nodes have each opaque operation and each symbol.
fn census(graph: &Graph, nodes: impl Iterator<Item = NodeId>) -> FxHashMap<Name, usize> {
    let (terms, mut times, mut counts) = (
        graph.scope.terms,
        FxHashMap::<NodeId, usize>::default(),
        FxHashMap::default(),
    );
    nodes.for_each(|id| *times.entry(id).or_default() += 1);
    for (id, times) in times {
        let (step, mut names) = (&graph.node(id).step, FxHashSet::default());
        terms.visit(
            &Vec::from_iter(step.uses().chain(step.writes.iter().map(|it| it.1))),
            |part| {
                if let Op::Opaque { name, .. } | Op::Symbol(name) = terms.op(part) {
                    names.insert(name);
                }
                true
            },
        );
        names
            .into_iter()
            .for_each(|name| *counts.entry(name).or_default() += times);
    }
    counts
}

pub type Census = [FxHashMap<Name, usize>; 2];

pub fn census_of(graphs: &[Graph; 2]) -> Census {
    graphs
        .each_ref()
        .map(|graph| census(graph, 0..graph.nodes.len() as NodeId))
}

impl<'c, 'w> RunComparison<'c, 'w> {
    pub fn new(world: &'c World<'w>, runs: [&'c Execution; 2], written: &Census) -> Self {
        let terms = world.terms;
        let ran = [EARLIER, LATER].map(|side| {
            census(
                &world.graphs[side],
                runs[side].visits.iter().map(|it| it.node),
            )
        });
        let differs =
            |counts: &Census, name: &Name| counts[EARLIER].get(name) != counts[LATER].get(name);
        let is_traded = |name: &Name| {
            let others = |counts: &Census, is_more: bool| {
                ran[usize::from(is_more)].keys().any(|other| {
                    other != name
                        && differs(written, other)
                        && counts[usize::from(is_more)].get(other)
                            > counts[usize::from(!is_more)].get(other)
                })
            };
            differs(&ran, name) && others(&ran, ran[EARLIER].get(name) > ran[LATER].get(name))
        };
        let is_lopsided = |name: &&Name| {
            let text = terms.spelling(**name);
            // A constant of the pool is known by its number and its value.
            let is_entry = |other: &Name| {
                other != *name
                    && text.split_once(" = ").is_some_and(|it| {
                        terms.spelling(*other).starts_with(&format!("{} = ", it.0))
                    })
            };
            let is_plain = text.starts_with(['@', '&'])
                || written.iter().flat_map(|it| it.keys()).any(is_entry);
            !is_plain && (written.iter().any(|it| !it.contains_key(name)) || is_traded(name))
        };
        let names = written
            .iter()
            .flat_map(|it| it.keys())
            .filter(|name| differs(written, name));
        Self {
            world,
            runs,
            lopsided: names.filter(is_lopsided).copied().collect(),
            wishes: Vec::new(),
            is_symbolic: !world.forced.is_empty(),
        }
    }

    /// Whether a value rests on something that the two versions may only spell differently.
    fn is_doubtful(&self, roots: &[Term]) -> bool {
        let (terms, is_built, mut found) = (self.world.terms, self.world.layout.is_built, false);
        let is_dynamic = self.world.graphs[LATER].scope.has_dynamic_stack();
        terms.visit(roots, |part| {
            found |= match terms.op(part) {
                // A frame's offset may be shared out in any way between an opaque access's base and its immediate.
                Op::Opaque { name, .. }
                    if is_built
                        && terms.traits(part).has_address
                        && !terms.spelling(name).starts_with("inline assembly") =>
                {
                    true
                }
                Op::Opaque { name, .. } | Op::Symbol(name) => self.lopsided.contains(&name),
                Op::Address(Area::Object(_) | Area::Body(_) | Area::Outgoing(_)) => is_built,
                Op::Canary => true,
                // How a call sequence moves a stack pointer that is no constant is only known roughly.
                Op::Sum(_) => {
                    is_built
                        && is_dynamic
                        && terms.traits(part).has_address
                        && lower::place(terms, part).is_none()
                }
                _ => false,
            };
            !found
        });
        found
    }

    fn is_argument(&self, address: Term) -> bool {
        matches!(
            lower::place(self.world.terms, address),
            Some((Area::Outgoing(_), _))
        )
    }

    /// Whether the path or an address of either run rests on such a thing before this interval ends.
    pub fn has_doubtful_path(&self, interval: usize) -> bool {
        self.runs.iter().any(|run| {
            let intervals = &run.intervals[..run.intervals.len().min(interval + 1)];
            let end = intervals.last().and_then(|it| it.event.as_ref()).map_or(run.visits.len(), |it| it.1 + 1);
            let is_slot = |it: &&Touch| matches!(lower::place(self.world.terms, it.key), Some((Area::Object(id), _)) if self.world.graphs[run.side].scope.is_spill_slot(crate::mir::FrameRef { fixed: false, id }));
            let touches = run.visits[..end].iter().flat_map(|visit| visit.loads.iter().chain(&visit.stores));
            let keys = touches.filter(|it| !is_slot(it) && !self.is_argument(it.key) && (it.is_store || it.access.extent.count() > 0)).map(|it| it.key);
            let is_dynamic = |key: &Term| self.world.graphs[LATER].scope.has_dynamic_stack() && self.world.terms.traits(*key).has_address;
            self.is_doubtful(&Vec::from_iter(intervals.iter().flat_map(|it| &it.tests).map(|it| it.0).chain(keys.filter(|it| !is_dynamic(it)))))
        })
    }

    /// Whether a mismatch is sure to be one on the processor.
    pub fn is_convincing(&self, mismatch: &Mismatch) -> bool {
        let lacks_input = |[ours, theirs]: [Term; 2]| {
            let is_address = [ours, theirs].map(|it| self.world.terms.traits(it).has_address);
            let theirs = self.world.inputs(&[theirs], true);
            let mut ours = self.world.inputs(&[ours], true).into_iter();
            match is_address {
                [true, is_other] => !is_other,
                _ => ours.any(|it| !theirs.contains(&it)),
            }
        };
        let is_same_event =
            |pair: [Term; 2]| self.world.terms.op(pair[0]) == self.world.terms.op(pair[1]);
        let is_event = |pair: [Term; 2]| {
            matches!(self.world.terms.op(pair[1]), Op::Opaque { result: 256, .. })
        };
        // An object of a realigned frame may lie above the gap, and be written there.
        let place = mismatch
            .address
            .and_then(|it| lower::place(self.world.terms, it));
        let may_be_elsewhere = mismatch.symptom == Symptom::LostStore
            && matches!(place, Some((Area::Realigned(_), _)));
        !may_be_elsewhere
            && self.runs.iter().all(|run| !run.has_aliases)
            && !self.has_doubtful_path(mismatch.interval)
            && !self.is_doubtful(
                mismatch
                    .address
                    .filter(|&it| !self.is_argument(it))
                    .as_slice(),
            )
            && mismatch.terms.is_none_or(|pair| {
                !self.is_doubtful(&pair)
                    || lacks_input(pair) && (!is_event(pair) || is_same_event(pair))
            })
    }

    fn differ(&mut self, pair @ [ours, theirs]: [Term; 2]) -> bool {
        let (terms, valuation) = (self.world.terms, &self.world.valuation);
        if ours == theirs {
            return false;
        }
        if terms.bits(ours) != terms.bits(theirs) {
            return true;
        }
        let arguments = pair.map(|it| terms.arguments(it));
        let free = valuation.undefined(ours);
        // An undefined input of an event leaves the others to be compared.
        if !free.is_zero()
            && matches!(
                terms.op(ours),
                Op::Opaque {
                    result: 256,
                    commuting: 0,
                    ..
                }
            )
        {
            let is_other =
                terms.op(ours) != terms.op(theirs) || arguments[0].len() != arguments[1].len();
            return is_other
                || arguments[0]
                    .iter()
                    .zip(&arguments[1])
                    .any(|(&a, &b)| self.differ([a, b]));
        }
        let difference = valuation
            .value(ours)
            .zip(&valuation.value(theirs), |a, b| a ^ b);
        let shows = !difference.zip(&free, |bits, free| bits & !free).is_zero();
        if !shows && free.is_zero() {
            self.wishes.push(terms.differ(pair));
        }
        shows || self.is_symbolic && free.is_zero()
    }

    pub fn first(&mut self) -> Option<Mismatch> {
        let [ours, theirs] = self.runs.map(|run| &run.intervals);
        for (index, (one, other)) in ours.iter().zip(theirs).enumerate() {
            let (Some(event), Some(counterpart)) = (&one.event, &other.event) else {
                break;
            };
            let found = |symptom, visits: [Option<usize>; 2], terms, address| {
                Some(Mismatch {
                    symptom,
                    visits,
                    terms,
                    address,
                    interval: index,
                })
            };
            let operands = |visits: [usize; 2], terms| {
                found(Symptom::Operands, visits.map(Some), Some(terms), None)
            };
            for (a, b) in one
                .tests
                .iter()
                .zip(&other.tests)
                .filter(|(a, b)| a.0 != b.0)
            {
                let terms = self.world.terms;
                match [a.0, b.0].map(|it| terms.bits(it)) {
                    [1, 1] if a.0 != terms.not(b.0) => self.wishes.push(terms.differ([a.0, b.0])),
                    [64, 64] if one.tests.len() == other.tests.len() && self.differ([a.0, b.0]) => {
                        return operands([a.1, b.1], [a.0, b.0]);
                    }
                    _ => {}
                }
            }
            let visits = [event.1, counterpart.1];
            if self.differ([event.0.operation, counterpart.0.operation]) {
                return operands(visits, [event.0.operation, counterpart.0.operation]);
            }
            let scope = self.world.graphs[LATER].scope;
            for &(reg, value) in event
                .0
                .reads
                .iter()
                .filter(|it| it.0 != scope.machine.stack_pointer)
            {
                let given = counterpart.0.reads.iter().find(|read| read.0 == reg);
                if let Some(pair) = given
                    .map(|it| [value, it.1])
                    .filter(|&pair| self.differ(pair))
                {
                    return operands(visits, pair);
                }
            }
            for (place, a) in one.ordered.iter().enumerate() {
                let Some(b) = other.ordered.get(place) else {
                    return found(Symptom::LostStore, [Some(a.visit), None], None, Some(a.key));
                };
                if a.access.extent.count() != b.access.extent.count() {
                    return found(
                        Symptom::Operands,
                        [Some(a.visit), Some(b.visit)],
                        None,
                        Some(a.key),
                    );
                }
                if let Some(pair) = [[a.key, b.key], [a.value, b.value]]
                    .into_iter()
                    .find(|&pair| self.differ(pair))
                {
                    return operands([a.visit, b.visit], pair);
                }
            }
            let is_last = self.runs[EARLIER].has_left && index + 2 == ours.len();
            if let Some(mismatch) = self
                .opaque_stores(one, other)
                .or_else(|| self.memory(one, other, index, is_last))
            {
                return Some(Mismatch {
                    interval: index,
                    ..mismatch
                });
            }
        }
        self.wish_for_overlaps();
        self.loads()
    }

    /// Two accesses that have changed places without the word of alias analysis may touch the same bytes.
    fn wish_for_overlaps(&mut self) {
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

    fn opaque_stores(&mut self, one: &Interval, other: &Interval) -> Option<Mismatch> {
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
            Some((Area::Object(id), _)) => {
                scope.is_spill_slot(crate::mir::FrameRef { fixed: false, id })
            }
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

    fn memory(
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

    /// A load of bytes that need not be mapped, or an access that needs more alignment than they have.
    fn loads(&mut self) -> Option<Mismatch> {
        let (terms, graphs) = (self.world.terms, self.world.graphs);
        let common = self
            .runs
            .iter()
            .map(|run| run.intervals.len() - 1)
            .min()?
            .checked_sub(1)?;
        let touches = |side: usize| {
            let end = self.runs[side].intervals[common]
                .event
                .as_ref()
                .map_or(0, |it| it.1 + 1);
            let all = self.runs[side].visits[..end]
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
            let claims = |it: &crate::verify::semantics::Access| {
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
            let (alignment, place) = (touch.access.alignment, lower::place(terms, touch.key));
            if place.is_some_and(|it| {
                self.world.layout.is_built && !graphs[LATER].scope.may_be_aligned(it, alignment)
            }) {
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
