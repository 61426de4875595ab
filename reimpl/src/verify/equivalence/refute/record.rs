//! What one version has done on the world's values.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::verify::lower::{Label, NodeId};
use crate::verify::semantics::{Access, Event, List, Term};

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
    pub epoch: u32,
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
    /// The legs that no test decided.
    pub choices: Vec<Label>,
    pub event: Option<(Event, usize)>,
}

pub struct Execution {
    pub side: usize,
    pub visits: Vec<Visit>,
    /// The last has no event.
    pub intervals: Vec<Interval>,
    /// It has left the function.
    pub has_left: bool,
    /// It was still running when its steps were used up.
    pub runs_on: bool,
    /// No program runs so: a pointer from outside leads into the frame, or an event has changed a constant.
    pub is_impossible: bool,
    /// The bytes that it touches through two pointers between two forks, and stores to.
    pub aliased: FxHashSet<u64>,
}

impl Execution {
    pub fn choices_through(&self, interval: usize) -> impl Iterator<Item = Label> {
        self.intervals
            .iter()
            .take(interval + 1)
            .flat_map(|it| &it.choices)
            .copied()
    }

    /// Those up to the event that ends this interval, and that too.
    pub fn visits_through(&self, interval: usize) -> &[Visit] {
        let event = self
            .intervals
            .get(interval)
            .and_then(|it| it.event.as_ref());
        &self.visits[..event.map_or(self.visits.len(), |it| it.1 + 1)]
    }
}
