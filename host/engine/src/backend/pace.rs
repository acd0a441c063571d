// SPDX-License-Identifier: BSD-3-Clause
//! How fast a backend works off its queue.
//!
//! A bound on size is not enough for a slow backend. Once a line holds more than a deadline's worth
//! of work, each job is about to expire when its turn comes, and none is answered in time.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::time::Duration;

use tokio::time::Instant;

/// Calls are seldom quite full, and upkeep and the other lanes take some of the turns.
const MARGIN: f64 = 1.5;

pub(super) struct Pace {
    /// The weight that all of the instances take at once.
    round_weight: usize,
    /// One more than there are instances, since one stall of the store slows a call of each.
    recent_calls_us: Box<[AtomicU64]>,
    calls: AtomicUsize,
}

impl Pace {
    pub(super) fn new(instances: usize, call_weight: usize) -> Self {
        let recent_calls_us = (0..=instances).map(|_| AtomicU64::default()).collect();
        Self { round_weight: instances * call_weight, recent_calls_us, calls: 0.into() }
    }

    pub(super) fn note_call(&self, duration: Duration) {
        let oldest = self.calls.fetch_add(1, Ordering::Relaxed) % self.recent_calls_us.len();
        self.recent_calls_us[oldest].store(duration.as_micros() as u64, Ordering::Relaxed);
    }

    /// Whether a job behind this much work would get no answer by its deadline.
    pub(super) fn is_too_late(&self, weight_ahead: usize, deadline: Instant) -> bool {
        // One stall alone is not a slow backend.
        let recent_calls_us = self.recent_calls_us.iter().map(|call| call.load(Ordering::Relaxed));
        let call_us = recent_calls_us.min().unwrap_or_default();
        // It also waits for a call that is under way, and for its own.
        let calls = MARGIN * weight_ahead as f64 / self.round_weight as f64 + 2.0;
        Instant::now() + Duration::from_micros(call_us).mul_f64(calls) > deadline
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stall_that_slows_every_instance_once_refuses_nothing() {
        let (pace, slow) = (Pace::new(2, 10), Duration::from_secs(60));
        let refuses = || pace.is_too_late(20, Instant::now() + slow);
        [Duration::from_millis(1), slow, slow].into_iter().for_each(|call| pace.note_call(call));
        assert!(!refuses());
        pace.note_call(slow);
        assert!(refuses());
    }
}
