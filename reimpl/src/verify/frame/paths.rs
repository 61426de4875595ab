//! The states of straight-line code in which some instructions run only under a condition.

use super::state::State;
use crate::verify::isa::Predicate;
use crate::verify::machine::Machine;

pub struct Paths {
    /// The test on which the two states differ. Without one, there is only the first.
    pub fork: Option<Predicate>,
    /// With the test failed, and passed. None once that path has left the function.
    pub states: [Option<State>; 2],
}

impl Paths {
    /// The paths on which an instruction with this predicate runs.
    pub fn under(
        &mut self,
        predicate: Option<Predicate>,
        machine: &Machine,
    ) -> &mut [Option<State>] {
        let Some(predicate) = predicate else {
            return &mut self.states;
        };
        if self.fork.is_none_or(|fork| fork.test != predicate.test) {
            self.merge(machine);
            self.states[1] = self.states[0].clone();
            self.fork = Some(predicate);
        }
        std::slice::from_mut(&mut self.states[usize::from(predicate.outcome)])
    }

    pub fn merge(&mut self, machine: &Machine) {
        self.fork = None;
        match (self.states[1].take(), &mut self.states[0]) {
            (Some(other), Some(state)) => {
                state.join(&other, u32::MAX, machine);
            }
            (Some(other), state) => *state = Some(other),
            (None, _) => {}
        }
    }
}
