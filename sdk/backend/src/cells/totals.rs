// SPDX-License-Identifier: BSD-3-Clause
//! The history of a count or a sum.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Feed;
use super::paged::{Loaded, try_all};
use super::tree::{Tree, Weighted};
use crate::numbers::compact;
use crate::{Instant, Total};

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct Amount(#[serde(with = "compact")] Total);

impl Weighted for Amount {
    fn weight(&self) -> Total {
        self.0
    }
}

/// Amounts by time. Seeded ones are kept apart, since seeding again replaces them.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Totals {
    pub(super) recorded: Tree<Instant, Amount>,
    pub(super) seeded: Tree<Instant, Amount>,
}

impl Totals {
    pub(super) fn add(&mut self, slot: Instant, amount: Total) -> Loaded<()> {
        let add = |held: Option<Amount>| Some(Amount(held.map_or(amount, |held| held.0 + amount)));
        self.recorded.update(slot, add).map(drop)
    }

    pub(super) fn seed(&mut self, at: Instant, amount: Total) -> Loaded<()> {
        self.seeded.update(at, |_| Some(Amount(amount))).map(drop)
    }

    pub(super) fn since(&mut self, first: Instant) -> Loaded<Total> {
        let (recorded, seeded) = (self.recorded.weight_from(first), self.seeded.weight_from(first));
        Ok(recorded? + seeded?)
    }

    /// Folds the buckets that left their own windows between two slots into the coarser buckets
    /// around them, so that windows of a minute and a day need two entries, not 1,440.
    pub(super) fn fold(&mut self, feed: &Feed, from: Instant, to: Instant) -> Loaded<()> {
        for (_, track) in &feed.tracks {
            let left = track.horizon(from) + 1..track.horizon(to) + 1;
            for (at, Amount(amount)) in self.recorded.list(left, usize::MAX)? {
                self.recorded.remove(at)?;
                if let Some(coarser) = feed.live_slot(at, to) {
                    self.add(coarser, amount)?;
                }
            }
        }
        Ok(())
    }

    /// The first `limit` times of `range`, recorded or seeded, each with its whole amount.
    pub(super) fn list(
        &mut self,
        range: Range<Instant>,
        limit: usize,
    ) -> Loaded<Vec<(Instant, Total)>> {
        let recorded = self.recorded.list(range.clone(), limit);
        let seeded = self.seeded.list(range, limit);
        let mut merged = BTreeMap::<Instant, Total>::new();
        for (at, Amount(amount)) in recorded?.into_iter().chain(seeded?) {
            *merged.entry(at).or_default() += amount;
        }
        Ok(merged.into_iter().take(limit).collect())
    }

    /// Removes up to `limit` of the times before `first`, and says how many.
    pub(super) fn trim(&mut self, first: Instant, limit: usize) -> Loaded<usize> {
        let expired = self.list(Instant::MIN..first, limit)?;
        try_all(expired.iter().map(|(at, _)| {
            self.recorded.remove(*at)?;
            self.seeded.remove(*at).map(drop)
        }))?;
        Ok(expired.len())
    }

    pub(super) fn oldest(&mut self) -> Loaded<Option<Instant>> {
        Ok(self.list(Instant::MIN..Instant::MAX, 1)?.first().map(|(at, _)| *at))
    }
}
