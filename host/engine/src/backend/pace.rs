// SPDX-License-Identifier: BSD-3-Clause
//! How fast a backend works off its queue.
//!
//! A bound on size is not enough for a slow backend. Once a line holds more than a deadline's worth
//! of work, each job is about to expire when its turn comes, and none is answered in time.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use tokio::time::Instant;

/// Calls are seldom quite full, and upkeep and the other lanes take some of the turns.
const MARGIN: f64 = 1.5;

pub(super) struct Pace {
    /// The weight that all of the instances take at once.
    round_weight: usize,
    latest_call_us: AtomicU64,
    previous_call_us: AtomicU64,
}

impl Pace {
    pub(super) fn new(round_weight: usize) -> Self {
        Self { round_weight, latest_call_us: 0.into(), previous_call_us: 0.into() }
    }

    pub(super) fn note_call(&self, duration: Duration) {
        let previous = self.latest_call_us.swap(duration.as_micros() as u64, Ordering::Relaxed);
        self.previous_call_us.store(previous, Ordering::Relaxed);
    }

    /// Whether a job behind this much work would get no answer by its deadline.
    pub(super) fn is_too_late(&self, weight_ahead: usize, deadline: Instant) -> bool {
        // One slow call alone is not a slow backend.
        let call_us = (self.latest_call_us.load(Ordering::Relaxed))
            .min(self.previous_call_us.load(Ordering::Relaxed));
        // It also waits for a call that is under way, and for its own.
        let calls = MARGIN * weight_ahead as f64 / self.round_weight as f64 + 2.0;
        Instant::now() + Duration::from_micros(call_us).mul_f64(calls) > deadline
    }
}
