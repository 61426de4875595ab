//! Runs one version up to its next barrier, branch or end.

use rustc_hash::FxHashMap;

use super::state::State;
use super::step::{Barrier, Control, Label, StepId};
use super::term::Term;

/// Where a version has stopped.
pub enum Stop {
    Barrier(Barrier, StepId),
    Fork(Option<Term>, StepId),
    End,
    /// It runs in a circle without any event.
    Spin,
}

/// One version's progress through a segment.
pub struct Runner<'c> {
    pub state: State<'c>,
    /// `None` after an exit.
    pub next: Option<StepId>,
    pub has_joined: bool,
    /// It does not stop at a branch on a constant.
    pub follows_constants: bool,
    pub has_tested_constant: bool,
}

impl<'c> Runner<'c> {
    pub fn last(&self) -> StepId {
        self.state.path.last().copied().unwrap_or(0)
    }

    pub fn run(&mut self) -> Result<Stop, (StepId, &'static str)> {
        let mut joins = FxHashMap::default();
        while let Some(id) = self.next.take() {
            let step = self.state.code.step(id);
            if step.joins {
                self.has_joined = true;
                match joins.insert(id, self.state.events) {
                    Some(events) if events == self.state.events => return Ok(Stop::Spin),
                    Some(_) => return Err((id, "stores in a loop that never ends")),
                    None => {}
                }
            }
            let test = match step.control {
                Control::Fork { test, .. } => test.map(|test| self.state.evaluate(test)),
                _ => None,
            };
            let barrier = self.state.run(id);
            if self.state.lost_slot.is_some() {
                return Err((id, "uses a spill slot at an address that is not known"));
            }
            match step.control {
                Control::Stuck(reason) => return Err((id, reason)),
                Control::Fork { .. } if barrier.is_some() => {
                    return Err((id, "is an event and a branch at once"));
                }
                Control::Fork { ref legs, .. } => {
                    let truth = test.and_then(|test| self.state.code.version.terms.as_truth(test));
                    let taken = legs
                        .iter()
                        .find(|leg| Some(leg.0) == truth.map(Label::Test));
                    self.has_tested_constant |= taken.is_some();
                    match taken.filter(|_| self.follows_constants) {
                        Some(leg) => self.next = Some(leg.1),
                        None => return Ok(Stop::Fork(test, id)),
                    }
                }
                Control::Goto(next) => self.next = Some(next),
                Control::End => {}
            }
            if let Some(barrier) = barrier {
                return Ok(Stop::Barrier(barrier, id));
            }
            // A circle of blocks with one predecessor each is out of reach, unless the lists are wrong.
            if self.state.path.len() > 16 * self.state.code.steps.len() {
                return Err((id, "is in a loop that the lists of successors do not show"));
            }
        }
        Ok(Stop::End)
    }
}
