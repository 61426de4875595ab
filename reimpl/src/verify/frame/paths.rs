//! The states of straight-line code in which some instructions run only under a condition.

use super::state::FrameState;
use super::value::{Base, Value};
use crate::verify::semantics::Predicate;

pub struct Paths {
    /// The test on which the two states differ. Without one, there is only the first.
    pub fork: Option<Predicate>,
    /// With the test failed, and passed. None once that path has left the function.
    pub states: [Option<FrameState>; 2],
}

impl Paths {
    /// The paths on which an instruction with this predicate runs.
    pub fn under(&mut self, predicate: Option<Predicate>) -> &mut [Option<FrameState>] {
        let Some(predicate) = predicate else {
            return &mut self.states;
        };
        if self.fork.is_none_or(|fork| fork.test != predicate.test) {
            self.merge();
            self.states[1] = self.states[0].clone();
            self.fork = Some(predicate);
        }
        std::slice::from_mut(&mut self.states[usize::from(predicate.outcome)])
    }

    pub fn merge(&mut self) {
        self.fork = None;
        match (self.states[1].take(), &mut self.states[0]) {
            (Some(other), Some(state)) if state.stack == other.stack => {
                state.join(&other, other.stack);
            }
            (Some(other), Some(state)) => {
                state.join(&other, Value::At(Base::Joined(u32::MAX), 0));
            }
            (Some(other), state) => *state = Some(other),
            (None, _) => {}
        }
    }
}
