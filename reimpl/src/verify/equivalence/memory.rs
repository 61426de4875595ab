//! Pairs the stores between two barriers, and holds accesses to their order.
//!
//! The scheduler may reorder accesses that it has shown not to overlap, mostly by alias analysis on
//! the IR. That is believed, unless the two addresses have one base and overlapping offsets.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::state::{State, Stored};
use super::step::Store;
use super::term::{Kind, Term, Terms};

/// No known load or store moves more bytes than this.
const LONGEST_ACCESS: i64 = 64;

/// A larger address is not taken apart, since its terms may be shared many times over.
const LARGEST_SUM: u16 = 40;

/// The partner of a store among the later version's.
#[derive(Clone, Copy)]
pub struct Partner {
    pub index: usize,
    /// Another store would have fitted as well.
    pub is_guess: bool,
}

/// What two stores must have in common, from the most telling to the least.
#[derive(Clone, Copy)]
struct Likeness {
    place: bool,
    address: bool,
    value: bool,
}

const LIKENESSES: [Likeness; 6] = {
    const fn by(place: bool, address: bool, value: bool) -> Likeness {
        Likeness {
            place,
            address,
            value,
        }
    }
    [
        by(true, true, true),
        by(true, true, false),
        by(true, false, false),
        by(false, true, true),
        by(false, true, false),
        by(false, false, false),
    ]
};

/// A pairing is only a proposal, since the addresses and values are still to be proved equal.
/// Unless it goes `by_shape`, it takes stores that name the same place in their order.
pub fn partners(
    terms: &Terms,
    before: &[Stored],
    after: &[Stored],
    by_shape: bool,
) -> Vec<Option<Partner>> {
    let mut partners = vec![None; before.len()];
    let mut is_taken = vec![false; after.len()];
    for likeness in LIKENESSES
        .into_iter()
        .filter(|likeness| by_shape || !likeness.address)
    {
        if partners.iter().all(Option::is_some) {
            break;
        }
        let mut groups = [
            FxHashMap::<u64, Vec<usize>>::default(),
            FxHashMap::default(),
        ];
        for (index, stored) in before
            .iter()
            .enumerate()
            .filter(|store| partners[store.0].is_none())
        {
            keys(terms, stored, likeness)
                .take(1)
                .for_each(|key| groups[0].entry(key).or_default().push(index));
        }
        for (index, stored) in after.iter().enumerate().filter(|store| !is_taken[store.0]) {
            keys(terms, stored, likeness)
                .for_each(|key| groups[1].entry(key).or_default().push(index));
        }
        let mut wanted: Vec<_> = groups[0].iter().collect();
        wanted.sort_by_key(|(_, stores)| stores[0]);
        for (key, stores) in wanted {
            let offered = groups[1].get(key).into_iter().flatten().copied();
            let offered: Vec<usize> = offered.filter(|&index| !is_taken[index]).collect();
            // Where the counts differ, a weaker likeness does better: stores to one place keep their order.
            let required = offered
                .iter()
                .filter(|&&index| !after[index].is_optional)
                .count();
            let is_last = !likeness.address && !likeness.place;
            if !is_last && (offered.len() < stores.len() || required > stores.len())
                || likeness.value && likeness.place && offered.len() != stores.len()
            {
                continue;
            }
            let is_named = likeness.place
                && before[stores[0]]
                    .store
                    .places
                    .first()
                    .is_some_and(|&place| place != Store::UNNAMED);
            let mut is_guess = !is_named && offered.len().max(stores.len()) > 1;
            let [stores, offered] = match (
                by_offset(terms, before, stores),
                by_offset(terms, after, &offered),
            ) {
                (Some(stores), Some(offered)) if by_shape && stores.len() == offered.len() => {
                    is_guess &= !likeness.place;
                    [stores, offered]
                }
                _ => [stores.clone(), offered],
            };
            // A prologue's stores come first.
            for (&store, &index) in stores.iter().rev().zip(offered.iter().rev()) {
                partners[store] = Some(Partner { index, is_guess });
                is_taken[index] = true;
            }
        }
    }
    partners
}

/// Stores from one base, such as those of a call's arguments, in the order of their addresses.
fn by_offset(terms: &Terms, all: &[Stored], indices: &[usize]) -> Option<Vec<usize>> {
    let place = |&index: &usize| Some((terms.unoffset(all[index].store.address?), index));
    let mut places: Vec<_> = indices.iter().map(place).collect::<Option<_>>()?;
    places.sort_unstable();
    (places.first()?.0.0 == places.last()?.0.0)
        .then(|| places.iter().map(|place| place.1).collect())
}

fn keys(terms: &Terms, stored: &Stored, likeness: Likeness) -> impl Iterator<Item = u64> {
    let store = &stored.store;
    let shape = |term: Term, counts: bool| counts.then(|| terms.node(term).shape);
    let operation = match (store.address, terms.kind(store.value)) {
        (None, Kind::Apply { name, .. }) => Some(name),
        _ => None,
    };
    let address = shape(store.address.unwrap_or(store.value), likeness.address);
    let common = (
        store.bytes,
        operation,
        address,
        shape(store.value, likeness.value),
    );
    let places = store.places.iter().copied().filter(move |_| likeness.place);
    let nowhere = (store.places.is_empty() || !likeness.place).then_some(0);
    places
        .chain(nowhere)
        .map(move |place| FxBuildHasher.hash_one((common, place)))
}

/// An address as a sum without constants, and the constants that were in it.
fn base_and_offset(terms: &Terms, address: Term) -> (Term, i64) {
    let (base, offset) = terms.unoffset(address);
    let node = terms.node(base);
    if node.kind != Kind::Add || node.size > LARGEST_SUM {
        return (base, offset);
    }
    let inputs = terms.arguments(base);
    let mut parts = [0, 1].map(|index| base_and_offset(terms, inputs[index]));
    parts.sort_unstable();
    let offset = offset.wrapping_add(parts[0].1).wrapping_add(parts[1].1);
    (terms.add(parts[0].0, parts[1].0), offset)
}

/// Among the events of the earlier version, and of the later.
type Positions = [u32; 2];

/// The paired stores of a segment.
#[derive(Default)]
pub struct Order {
    /// By the base and offset of the earlier version's address, with the size.
    stores: BTreeMap<(Term, i64), Vec<(u32, Positions)>>,
    /// In the earlier version's order.
    positions: Vec<[u32; 2]>,
    is_changed: bool,
}

impl Order {
    /// Returns false if the store has passed an earlier one to the same bytes.
    pub fn add(&mut self, terms: &Terms, before: &Stored, after: &Stored) -> bool {
        let positions = [before.position, after.position];
        self.is_changed |= self
            .positions
            .last()
            .is_some_and(|last| last[1] > positions[1]);
        self.positions.push(positions);
        let Some(address) = before.store.address else {
            return true;
        };
        let (place, bytes) = (base_and_offset(terms, address), before.store.bytes);
        let is_in_order = !self.is_changed
            || self
                .overlapping(place, bytes)
                .all(|other| other[1] < positions[1]);
        self.stores
            .entry(place)
            .or_default()
            .push((bytes, positions));
        is_in_order
    }

    fn overlapping(
        &self,
        (base, offset): (Term, i64),
        bytes: u32,
    ) -> impl Iterator<Item = [u32; 2]> {
        let near = (base, offset.saturating_sub(LONGEST_ACCESS))
            ..(base, offset.saturating_add(bytes.into()));
        self.stores
            .range(near)
            .flat_map(move |(&(_, start), stores)| {
                let reaches =
                    move |store: &&(u32, _)| start.saturating_add(store.0.into()) > offset;
                stores.iter().filter(reaches).map(|store| store.1)
            })
    }

    /// Whether the same stores come before these two positions, as far as their neighbours tell.
    fn is_level(&self, at: [u32; 2]) -> bool {
        let split = self.positions.partition_point(|store| store[0] < at[0]);
        let (earlier, later) = self.positions.split_at(split);
        let reach = if self.is_changed { usize::MAX } else { 1 };
        earlier
            .iter()
            .rev()
            .take(reach)
            .all(|store| store[1] < at[1])
            && later.iter().take(reach).all(|store| store[1] >= at[1])
    }

    /// Whether a load sees the same memory at these positions of the two versions.
    pub fn compare(
        &self,
        states: &[State; 2],
        address: Option<Term>,
        bytes: u32,
        at: [u32; 2],
    ) -> Sight {
        let run = |side: usize| {
            states[side]
                .barriers
                .partition_point(|&barrier| barrier < at[side])
        };
        if run(0) != run(1) {
            return Sight::Differs;
        }
        let Some(address) = address else {
            return Sight::Same;
        };
        let terms = states[0].code.version.terms;
        let is_passed = |store: [u32; 2]| (store[0] < at[0]) != (store[1] < at[1]);
        if self
            .overlapping(base_and_offset(terms, address), bytes)
            .any(is_passed)
        {
            return Sight::Differs;
        }
        // The earlier version loads twice from one address only if a store in between may change it.
        let loads = &states[0].loads;
        let reach = loads.partition_point(|load| {
            load.1 < at[0].min(at[1]).saturating_sub(LONGEST_ACCESS as u32)
        });
        let mut twins = loads[reach..]
            .iter()
            .take(4 * LONGEST_ACCESS as usize)
            .filter(|load| (load.0, load.2) == (address, bytes) && load.1 != at[0]);
        let is_in_run = |position: u32| {
            states[0]
                .barriers
                .partition_point(|&barrier| barrier < position)
                == run(0)
        };
        match twins.any(|twin| is_in_run(twin.1) && self.is_level([twin.1, at[1]]))
            && !self.is_level(at)
        {
            true => Sight::Unclear,
            false => Sight::Same,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sight {
    Same,
    Unclear,
    Differs,
}
