//! The limits that a unit met, so that `--resume` can judge it again once one is raised. The limit on
//! output is not among them, since only a new regdiff raises it.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::process::Trouble;
use crate::run::Settings;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct MetLimits {
    /// The time, and whether it was fixed. Otherwise it grew with the unit.
    time: Option<(Duration, bool)>,
    memory: Option<u64>,
}

impl MetLimits {
    pub fn new(trouble: &Trouble, settings: &Settings) -> Self {
        let time = (settings.limits.time, settings.has_fixed_time);
        Self {
            time: Some(time).filter(|_| trouble.met_time_limit),
            memory: settings.limits.memory.filter(|_| trouble.may_lack_memory),
        }
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn are_raised_in(self, settings: &Settings) -> bool {
        let has_more_time = |(time, was_fixed)| {
            settings.limits.time > time || was_fixed && !settings.has_fixed_time
        };
        let has_more_memory = |then| settings.limits.memory.is_none_or(|now| now > then);
        self.time.is_some_and(has_more_time) || self.memory.is_some_and(has_more_memory)
    }
}
