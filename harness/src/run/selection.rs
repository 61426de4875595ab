//! `--function`: which functions a name stands for, and what to suggest if there is none.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

use crate::input::case::Case;
use crate::input::{is_called, nearness};
use crate::verdict::{Record, Verdict};

const MAX_SUGGESTIONS: usize = 3;

/// Its clones share what they have seen.
#[derive(Clone, Debug)]
pub struct Selection {
    pub name: String,
    seen: Arc<Mutex<Seen>>,
}

#[derive(Debug, Default)]
struct Seen {
    has_match: bool,
    /// The nearest other names, each after its distance.
    near: BTreeSet<(usize, String)>,
}

impl Selection {
    pub fn new(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            seen: Arc::default(),
        }
    }

    pub fn covers(&self, symbol: &str) -> bool {
        is_called(symbol, &self.name)
    }

    /// Whether the case defines such a function. A file in which none can be found may be broken,
    /// which is for llc to say.
    pub fn is_in(&self, case: &Case) -> bool {
        let symbols = case.symbols();
        let has_match = case.text.is_empty() || symbols.iter().any(|it| self.covers(it));
        let mut seen = self.seen.lock().unwrap_or_else(PoisonError::into_inner);
        seen.has_match |= has_match;
        if !seen.has_match {
            seen.near
                .extend(symbols.iter().map(|it| nearness(it, &self.name)));
            seen.near = std::mem::take(&mut seen.near)
                .into_iter()
                .take(MAX_SUGGESTIONS)
                .collect();
        }
        has_match || symbols.is_empty() && !case.is_from_build()
    }

    /// Keeps the records of such functions, and those that stand for all of a file or in place of theirs.
    pub(super) fn narrow(&self, records: &mut Vec<Record>) {
        let is_wanted = |it: &&Record| {
            it.outcome
                .function
                .as_ref()
                .is_some_and(|it| self.covers(it))
        };
        let answered: Vec<_> = records
            .iter()
            .filter(is_wanted)
            .map(|it| it.check)
            .collect();
        records.retain(|record| match &record.outcome.function {
            Some(symbol) => {
                self.covers(symbol)
                    || record.in_build && record.hides_others() && !answered.contains(&record.check)
                    || matches!(record.verdict(), Verdict::Invalid | Verdict::Timeout)
            }
            None => !super::expect::is_unmet_wish(record),
        });
    }

    /// The error to end with, if cases were seen and none had the function.
    pub fn absence(&self) -> Option<String> {
        let seen = self.seen.lock().unwrap_or_else(PoisonError::into_inner);
        let near: Vec<_> = seen
            .near
            .iter()
            .map(|(_, name)| format!("`{name}`"))
            .collect();
        (!seen.has_match && !near.is_empty()).then(|| {
            format!(
                "no input defines a function `{}`; the nearest are {}",
                self.name,
                near.join(", ")
            )
        })
    }
}
