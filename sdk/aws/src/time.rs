// SPDX-License-Identifier: BSD-3-Clause
//! The time that a call has, and the pauses between its tries.

use std::time::Duration;

use wasip2::clocks::monotonic_clock;
use wasip2::io::poll::{self, Pollable};

/// A moment on the monotonic clock.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Deadline(monotonic_clock::Instant);

impl Deadline {
    pub(crate) fn after(time: Duration) -> Self {
        Self(monotonic_clock::now().saturating_add(time.as_nanos().try_into().unwrap_or(u64::MAX)))
    }

    pub(crate) fn left(self) -> Duration {
        Duration::from_nanos(self.0.saturating_sub(monotonic_clock::now()))
    }

    pub(crate) fn has_passed(self) -> bool {
        self.left().is_zero()
    }

    /// Waits until `awaited` is ready or the deadline has come, and says whether it is ready.
    pub(crate) fn wait_for(self, awaited: &Pollable) -> bool {
        poll::poll(&[awaited, &monotonic_clock::subscribe_instant(self.0)]).contains(&0)
    }
}

/// Random pauses under a ceiling that doubles, so that those who collided do not collide again.
#[derive(Debug, Clone)]
pub struct Backoff {
    ceiling: Duration,
    highest: Duration,
    deadline: Deadline,
}

impl Backoff {
    pub(crate) fn new(highest: Duration, deadline: Deadline) -> Self {
        Self { ceiling: highest / 16, highest, deadline }
    }

    /// Pauses, unless the call's time would then be up, and says whether it did.
    pub fn pause(&mut self) -> bool {
        let pause_ns = crate::random() % self.ceiling.as_nanos() as u64;
        self.ceiling = self.highest.min(self.ceiling * 2);
        let has_time = Duration::from_nanos(pause_ns) < self.deadline.left();
        if has_time {
            monotonic_clock::subscribe_duration(pause_ns).block();
        }
        has_time
    }
}
