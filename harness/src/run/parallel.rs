//! Spreads work over threads, and hands the results to the calling thread.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::sync::mpsc;

use rayon::iter::{ParallelBridge, ParallelIterator};

/// Passes each result to `sink` as soon as it is ready. Items are drawn only as threads fall free,
/// and no more once `sink` has failed.
pub fn each_as_done<T: Send, R: Send, E>(
    items: impl Iterator<Item = T> + Send,
    jobs: NonZeroUsize,
    work: impl Fn(T) -> R + Sync,
    sink: impl FnMut(R) -> Result<(), E>,
) -> Result<(), E> {
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(jobs.get())
        .stack_size(16 << 20)
        .build();
    let (sender, results) = mpsc::sync_channel(jobs.get());
    let work = &work;
    pool.expect("threads can be started")
        .in_place_scope(|scope| {
            scope.spawn(move |_| {
                _ = items
                    .par_bridge()
                    .try_for_each(|item| sender.send(work(item)).ok())
            });
            results.into_iter().try_for_each(sink)
        })
}

/// Like [`each_as_done`], but `sink` gets the results in the order of the items.
pub fn each_in_order<T: Send, R: Send, E>(
    items: impl Iterator<Item = T> + Send,
    jobs: NonZeroUsize,
    work: impl Fn(T) -> R + Sync,
    mut sink: impl FnMut(R) -> Result<(), E>,
) -> Result<(), E> {
    let (mut early, mut next) = (BTreeMap::new(), 0);
    let numbered = |(index, item)| (index, work(item));
    each_as_done(items.enumerate(), jobs, numbered, |(index, result)| {
        early.insert(index, result);
        while let Some(result) = early.remove(&next) {
            next += 1;
            sink(result)?;
        }
        Ok(())
    })
}
