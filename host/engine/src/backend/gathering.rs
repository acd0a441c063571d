// SPDX-License-Identifier: BSD-3-Clause
//! Keeps a busy backend's writes in calls of like size.
//!
//! Callers who were answered together come back one by one. If a free instance took the first few
//! at once, it would pay a whole round trip and commit for them, while the rest piled up behind it.

use std::time::Duration;

use tokio::time::Instant;

/// Nothing is held back for a call that has already taken this long.
pub(super) const PATIENCE: Duration = Duration::from_millis(5);

pub(super) struct Gathering {
    instances: usize,
    /// The requests in calls that are under way.
    under_way: usize,
    latest_start: Instant,
    /// The most requests that have lately been under way or waiting at once.
    crowd: usize,
}

impl Gathering {
    pub(super) fn new(instances: usize) -> Self {
        Self { instances, under_way: 0, latest_start: Instant::now(), crowd: 0 }
    }

    /// Whether to make a call for so many requests now.
    pub(super) fn is_enough(&self, waiting: usize) -> bool {
        self.under_way == 0 || waiting >= self.quorum() || self.latest_start.elapsed() >= PATIENCE
    }

    /// When the latest call stops holding others back, if it can hold any back.
    pub(super) fn patience_ends(&self) -> Option<Instant> {
        (self.instances > 1 && self.quorum() > 1).then(|| self.latest_start + PATIENCE)
    }

    /// Three quarters of an instance's share of the crowd.
    fn quorum(&self) -> usize {
        self.crowd * 3 / (4 * self.instances)
    }

    pub(super) fn begin_call(&mut self, requests: usize, waiting: usize) {
        self.under_way += requests;
        self.latest_start = Instant::now();
        self.crowd = (self.crowd * 15 / 16).max(self.under_way + waiting);
    }

    pub(super) fn end_call(&mut self, requests: usize) {
        self.under_way -= requests;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn few_requests_wait_only_for_a_quick_call_under_way_in_a_crowd() {
        let mut gathering = Gathering::new(2);
        gathering.begin_call(1, 0);
        assert!(gathering.is_enough(1));
        gathering.end_call(1);

        gathering.begin_call(60, 4);
        assert!(!gathering.is_enough(23) && gathering.is_enough(24));
        gathering.end_call(60);
        assert!(gathering.is_enough(1));

        gathering.begin_call(4, 0);
        assert!(!gathering.is_enough(1));
        tokio::time::advance(PATIENCE).await;
        assert!(gathering.is_enough(1));
    }
}
