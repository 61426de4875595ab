//! Bounds the time and the memory of one proof. Work is counted and not timed, so that the verdict
//! is the same on every machine.

use std::cell::Cell;

use crate::mir::Function;

/// The reason that is given for a proof which ran out.
pub(crate) const SPENT: &str = "the proof ran out of its budget of work, since the function is too large or has too many paths";

/// A step takes about 100 ns and keeps under 20 bytes. sqlite's largest function fits several times.
const STEPS: u64 = 24_000_000;
const STEPS_PER_INSTRUCTION: u64 = 500;

pub struct Budget {
    full: u64,
    left: Cell<u64>,
}

impl Budget {
    pub fn of(function: &Function) -> Self {
        let left = STEPS + STEPS_PER_INSTRUCTION * function.instr_count() as u64;
        Self {
            full: left,
            left: left.into(),
        }
    }

    /// For another try at the same job.
    pub fn renew(&self) {
        self.left.set(self.full);
    }

    pub fn renew_to(&self, steps: u64) {
        self.left.set(steps);
    }

    pub fn spend(&self, steps: usize) {
        self.left.set(self.left.get().saturating_sub(steps as u64));
    }

    pub fn is_spent(&self) -> bool {
        self.left.get() == 0
    }
}
