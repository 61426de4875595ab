//! Shrinks a unit through quickcheck's `shrink`, with many candidates in each llc run.

use std::time::Instant;

use quickcheck::Arbitrary;

use super::Generator;
use super::batch::{Batch, unit_of};
use crate::run::Probe;

/// The most files that one finding may send to llc.
const MAX_RUNS: usize = 400;
/// A run's candidates are this fraction of a batch, which takes llc about as long as starting does.
const SHARE_OF_BATCH: u64 = 8;

/// A unit that shows the finding and of whose candidates none does, unless runs or time run out.
pub(super) fn shrink<G: Generator>(
    batch: &Batch<G>,
    unit: &G::Unit,
    probe: &Probe,
    deadline: Option<Instant>,
) -> G::Unit {
    let mut best = unit.clone();
    let mut candidates = best.shrink();
    let mut runs = MAX_RUNS;
    while runs > 0 && deadline.is_none_or(|deadline| Instant::now() < deadline) {
        let mut room = (G::BATCH / SHARE_OF_BATCH).max(1);
        let mut tried = Vec::new();
        while room > 0
            && let Some(candidate) = candidates.next()
        {
            room = room.saturating_sub(G::functions(&candidate).max(1));
            tried.push(candidate);
        }
        if tried.is_empty() {
            break;
        }
        let all: Vec<usize> = (0..tried.len()).collect();
        let showing = probe.sift(&all, &|some| batch.write(&tried, some), &unit_of, &mut runs);
        let size = |&index: &usize| batch.write_alone(&tried[index]).len();
        if let Some(smallest) = showing.into_iter().min_by_key(size) {
            best = tried.swap_remove(smallest);
            candidates = best.shrink();
        }
    }
    best
}
