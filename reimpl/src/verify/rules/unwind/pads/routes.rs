//! Follows an exception from one call through the routine's data, and compares each stop with the MIR's.

use super::{PadCheck, Wrong};
use crate::mir::ir::{Clause, Pad};
use crate::verify::unwind::{Action, CallSites, Destination};

impl PadCheck<'_, '_> {
    pub(super) fn call_site(
        &self,
        sites: &CallSites,
        address: u64,
        pads: &[usize],
    ) -> Result<(), Wrong> {
        let Some(site) = sites.at(address) else {
            let text = "the call-site table has no entry, so an exception ends the program";
            return Err(("no entry", text.to_owned()));
        };
        let pad = match site.pad {
            None if pads.is_empty() => return Ok(()),
            found => found.and_then(|it| self.among(pads, it)),
        };
        let pad = pad.ok_or_else(|| self.astray(site.pad, pads))?;
        let Some(Pad::Landing {
            is_cleanup,
            clauses,
        }) = self.invokes.purpose(pad)
        else {
            return Ok(());
        };
        let agree = |mut actions: Vec<Action>| {
            let count = actions.len();
            actions.retain(|it| !matches!(it, Action::Cleanup));
            let is_alike = |pair: (&Action, &Clause)| match pair {
                (&Action::Catch(field), Clause::Catch(name)) => {
                    self.selects(field, name.as_deref(), 0)
                }
                (action, clause) => matches!((action, clause), (Action::Filter, Clause::Filter)),
            };
            (actions.len() < count) == *is_cleanup
                && actions.len() == clauses.len()
                && actions.iter().zip(clauses).all(is_alike)
        };
        match sites.actions(site).is_some_and(agree) {
            true => Ok(()),
            false => Err((
                "actions",
                format!(
                    "the table's actions are not the clauses of {}",
                    self.listed(&[pad])
                ),
            )),
        }
    }

    /// The MIR gives the handlers up to the first cleanup, and that cleanup gives those after it. A pad that is
    /// nested in a handler and unwinds to the caller may still be `within` the pads around that handler.
    pub(super) fn chain(
        &self,
        mut found: &[Destination],
        mut pads: Vec<usize>,
        within: bool,
    ) -> Result<(), Wrong> {
        let (all, mut is_open) = (found, !within);
        loop {
            let mut cleanup = None;
            while !pads.is_empty() {
                let next = found.split_off_first().filter(|_| cleanup.is_none());
                let pad = next.and_then(|it| self.among(&pads, it.code));
                let (Some(next), Some(pad)) = (next, pad) else {
                    return Err(self.astray(next.map(|it| it.code), &pads));
                };
                if !self.serves(next, pad) {
                    let text = format!(
                        "the table has {} take other exceptions than the IR does",
                        self.listed(&[pad])
                    );
                    return Err(("actions", text));
                }
                pads.retain(|&it| it != pad);
                is_open &= !matches!(
                    self.invokes.purpose(pad),
                    Some(Pad::Catch { selector: None, .. })
                );
                cleanup = next.selector.is_none().then_some(pad);
            }
            // A handler that has declined the exception does so again.
            let met = &all[..all.len() - found.len()];
            let is_new = |it: &&Destination| {
                it.selector.is_none() || met.iter().all(|met| met.code != it.code)
            };
            match (
                cleanup.map(|it| self.invokes.pads_after(it)),
                found.iter().find(is_new),
            ) {
                (Some(Some(after)), _) => pads = after,
                (None, Some(extra)) if is_open => return Err(self.astray(Some(extra.code), &[])),
                _ => return Ok(()),
            }
        }
    }

    fn serves(&self, destination: &Destination, pad: usize) -> bool {
        match (self.invokes.purpose(pad), destination.selector) {
            (
                Some(Pad::Catch {
                    selector,
                    adjectives,
                }),
                Some(field),
            ) => {
                // A scope that takes every exception has 1 for its filter.
                let any = destination.adjectives.is_none().into();
                self.selects(field, selector.as_deref(), any)
                    && (destination.adjectives.zip(*adjectives)).is_none_or(|it| it.0 == it.1)
            }
            (Some(purpose), selector) => *purpose == Pad::Cleanup && selector.is_none(),
            (None, _) => true,
        }
    }
}
