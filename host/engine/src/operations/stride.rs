// SPDX-License-Identifier: BSD-3-Clause
//! How much bulk work goes into one batch.
//!
//! A live request may wait for a whole call, so batches are short while there is live traffic.

use std::time::Duration;

use tokio::time::Instant;

use crate::namespace::Namespace;

const ITEMS_ALONE: usize = 1_024;
const ITEMS_BESIDE_LIVE_TRAFFIC: usize = 32;
/// Between those batches, so that most live requests meet none.
const PAUSE_BESIDE_LIVE_TRAFFIC: Duration = Duration::from_micros(100);
/// Live traffic counts as gone once there has been none for this long.
const QUIET_TIME: Duration = Duration::from_secs(2);

pub(super) struct Stride {
    /// Touches, totals or members in the batch under way.
    items: usize,
    max_items: usize,
    /// How many live calls the backends had made when that number last grew, and when that was.
    live_traffic: (u64, Instant),
}

impl Stride {
    pub(super) fn new() -> Self {
        let long_ago = Instant::now().checked_sub(QUIET_TIME).unwrap_or_else(Instant::now);
        Self { items: 0, max_items: ITEMS_BESIDE_LIVE_TRAFFIC, live_traffic: (0, long_ago) }
    }

    /// Something that holds no item counts as one, so that a batch of such things is bounded too.
    pub(super) fn add(&mut self, items: usize) {
        self.items += items.max(1);
    }

    pub(super) fn is_full(&self) -> bool {
        self.items >= self.max_items
    }

    pub(super) async fn begin_batch(&mut self, namespace: &Namespace) {
        let live_calls = namespace.pools.iter().map(|pool| pool.live_calls()).sum();
        if live_calls != self.live_traffic.0 {
            self.live_traffic = (live_calls, Instant::now());
        }
        let is_alone = self.live_traffic.1.elapsed() >= QUIET_TIME;
        self.max_items = if is_alone { ITEMS_ALONE } else { ITEMS_BESIDE_LIVE_TRAFFIC };
        self.items = 0;
        if !is_alone {
            tokio::time::sleep(PAUSE_BESIDE_LIVE_TRAFFIC).await;
        }
    }
}
