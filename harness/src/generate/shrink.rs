//! Shrinks the generated functions that show a finding, through quickcheck's `shrink` and with many
//! candidates in each llc run. What stays large goes to the reducer.

use std::io;
use std::num::NonZeroUsize;

use quickcheck::Arbitrary;

use super::Generator;
use super::batch::{Batch, unit_of};
use crate::input::case::Case;
use crate::process::Moment;
use crate::reduce::{Observer, Wanted, reduce};
use crate::run::{Probe, Settings};

/// The most files that one finding may send to llc.
const MAX_RUNS: usize = 400;
/// A run's candidates are this fraction of a batch, which takes llc about as long as starting does.
const SHARE_OF_BATCH: u64 = 8;
/// A case of this many lines is not worth the reducer's time.
pub(super) const SMALL_ENOUGH: usize = 30;

/// A unit that shows the finding and of whose candidates none does, unless runs or time run out.
pub(super) fn shrink<G: Generator>(
    batch: &Batch<G>,
    unit: &G::Unit,
    probe: &Probe,
    deadline: Option<Moment>,
) -> G::Unit {
    // A candidate may hang where its unit crashed, and would then cost a whole batch's time.
    let mut settings = probe.settings.clone();
    settings.limits.time /= SHARE_OF_BATCH as u32;
    let probe = Probe {
        settings: &settings,
        flags: probe.flags.clone(),
        ..*probe
    };
    let mut best = unit.clone();
    let mut candidates = best.shrink();
    let mut runs = MAX_RUNS;
    while runs > 0 && deadline.is_none_or(|deadline| Moment::now() < deadline) {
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

/// Edits a large case as text. That reaches what shrinking a unit cannot, such as a finding that
/// needs functions of several units.
pub(super) fn reduce_if_large(text: String, probe: &Probe, deadline: Option<Moment>) -> String {
    let mut best = Best {
        text: None,
        deadline,
    };
    let finding = probe.finding;
    if text.lines().count() > SMALL_ENOUGH
        && best.is_in_time()
        && let Ok(case) = Case::from_text(&finding.origin.case, text.as_str())
    {
        let wanted = Wanted {
            check: finding.check,
            signature: finding.signature.clone().map(String::from),
            function: None,
        };
        // The case's own header has the flags and the quirks.
        let settings = Settings {
            limits: probe.settings.limits,
            ..Settings::default()
        };
        // Whatever stopped the reducer, its best so far stands.
        let _ = reduce(
            &case,
            probe.llc,
            &settings,
            &wanted,
            NonZeroUsize::MIN,
            &mut best,
        );
    }
    best.text
        .filter(|reduced| reduced.len() < text.len() && probe.shown_by(reduced).is_some())
        .unwrap_or(text)
}

/// Keeps the reducer's latest result, and stops it when time is up.
struct Best {
    text: Option<String>,
    deadline: Option<Moment>,
}

impl Best {
    fn is_in_time(&self) -> bool {
        self.deadline.is_none_or(|end| Moment::now() < end)
    }
}

impl Observer for Best {
    fn improved(&mut self, text: &str) -> io::Result<()> {
        self.text = Some(text.to_owned());
        match self.is_in_time() {
            true => Ok(()),
            false => Err(io::ErrorKind::TimedOut.into()),
        }
    }

    fn trying(&mut self, _what: &str, _lines: usize) {}
}
