//! A clock that stands still while regdiff is stopped, as by Ctrl-Z. Limits and budgets use it.

use std::ops::Add;
use std::sync::{Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

/// A thread reads the clock this often.
pub(super) const TICK: Duration = Duration::from_millis(50);
/// A longer gap between two readings means that no thread could run.
const LONGEST_GAP: Duration = Duration::from_millis(250);

/// Like [`Instant`], in running time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment(Duration);

impl Moment {
    pub fn now() -> Self {
        static LAST: Mutex<Option<(Instant, Moment)>> = Mutex::new(None);
        let mut last = LAST.lock().unwrap_or_else(PoisonError::into_inner);
        let (read_at, moment) = last.get_or_insert_with(|| {
            thread::spawn(keep_reading);
            (Instant::now(), Self(Duration::ZERO))
        });
        let now = Instant::now();
        let gap = now - std::mem::replace(read_at, now);
        *moment = *moment + gap.min(LONGEST_GAP);
        *moment
    }

    pub fn elapsed(self) -> Duration {
        Self::now().0 - self.0
    }
}

impl Add<Duration> for Moment {
    type Output = Self;

    fn add(self, time: Duration) -> Self {
        Self(self.0.saturating_add(time))
    }
}

fn keep_reading() {
    loop {
        thread::sleep(TICK);
        Moment::now();
    }
}
