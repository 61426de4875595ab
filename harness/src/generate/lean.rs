//! Steers a run towards the events that it has seldom reached.
//!
//! A batch's style is its flags and its palette, which its number determines. Some batches reuse the
//! style of an earlier one instead, with new functions. A style is chosen by its share of each counter,
//! so the only style that ever scavenged a register weighs as much as all those that spilled. Batches
//! are grouped into epochs, and only finished epochs count, so that the choice does not depend on the
//! threads.

use std::hash::{DefaultHasher, Hash, Hasher};

use crate::verdict::{Counters, Record};

/// The batches of the first epoch. Each later one is as long as all before it.
const FIRST_EPOCH: u64 = 16;
/// One batch in so many repeats a style.
const PERIOD: u64 = 4;

/// By batch, its style and what it reached.
#[derive(Default)]
pub(super) struct History(Vec<(u64, Counters)>);

impl History {
    pub fn add<'a>(&mut self, style: u64, records: impl Iterator<Item = &'a Record>) {
        let mut reached = Counters::new();
        for (name, times) in records.flat_map(|record| &record.outcome.exercised) {
            *reached.entry(name.clone()).or_default() += times;
        }
        self.0.push((style, reached));
    }

    /// How many batches can be drawn before more must be known.
    pub fn left_in_epoch(&self) -> usize {
        let done = self.0.len() as u64;
        ((done + 1).next_power_of_two().max(FIRST_EPOCH) - done) as usize
    }

    pub fn style_of(&self, number: u64) -> u64 {
        if number < FIRST_EPOCH || !number.is_multiple_of(PERIOD) {
            return number;
        }
        let known = &self.0[..1 << number.ilog2()];
        let mut totals = Counters::new();
        for (name, times) in known.iter().flat_map(|(_, reached)| reached) {
            *totals.entry(name.clone()).or_default() += times;
        }
        // A counter at random, and then one of the times that it was raised.
        let mut hasher = DefaultHasher::new();
        (number, &totals).hash(&mut hasher);
        let (roll, count) = (hasher.finish(), totals.len().max(1) as u64);
        let Some((name, total)) = totals.iter().nth((roll % count) as usize) else {
            return number;
        };
        let (mut passed, time) = (0, roll / count % total);
        let chosen = known.iter().find(|(_, reached)| {
            passed += reached.get(name).unwrap_or(&0);
            passed > time
        });
        chosen.map_or(number, |(style, _)| *style)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_style_that_alone_reached_something_comes_back_often() {
        let reached = |style| {
            let rare = (style == 5).then_some(("rare".to_owned(), 1));
            rare.into_iter()
                .chain([("common".to_owned(), 100)])
                .collect()
        };
        let history = History((0..256).map(|style| (style, reached(style))).collect());
        let again = (256..512).filter(|&number| history.style_of(number) == 5);
        assert!((16..=64).contains(&again.count()));
        assert_eq!((history.style_of(257), history.left_in_epoch()), (257, 256));
    }
}
