// SPDX-License-Identifier: BSD-3-Clause
//! One feature that a seed writes to, on the backend that takes its entries.

use std::collections::BTreeMap;
use std::mem::take;
use std::ops::Range;
use std::sync::Arc;

use velocity_features::Feature;
use velocity_sandbox::contract::{self, Batch, Change, Entry, Mark, Reading, Touch};

use super::seed_guard::Standing;
use super::transfer::{Series, shape};
use crate::backend::{Plan, Pool};
use crate::failure::Failure;

/// A store that began to count this soon after an export was made carries on from it, as in a move
/// with traffic stopped. After longer, events of the time between are taken to be missing.
const MAX_GAP_MS: i64 = 5 * 60_000;

pub(super) struct Target {
    pub(super) feature: Feature,
    pool: Arc<Pool>,
    tenant: usize,
    /// Its only series is the feature's.
    plan: Arc<Plan>,
    pub(super) pending: Vec<Entry>,
    /// What the export under way says of the feature, if that counts the same thing.
    pub(super) exported: Option<Series>,
    /// The time that whole exports cover for each of its windows, by their shapes.
    pub(super) exported_marks: BTreeMap<String, Range<i64>>,
    pub(super) standing: Option<Standing>,
    /// Whether some of its history was rejected or could not move.
    pub(super) has_gap: bool,
}

impl Target {
    pub(super) fn new(feature: Feature, pool: Arc<Pool>, tenant: usize, plan: Arc<Plan>) -> Self {
        Self {
            feature,
            pool,
            tenant,
            plan,
            pending: Vec::new(),
            exported: None,
            exported_marks: BTreeMap::new(),
            standing: None,
            has_gap: false,
        }
    }

    pub(super) fn series(&self) -> &contract::Series {
        &self.plan.contract.series[0]
    }

    /// Stores the pending entries, and gives their number.
    pub(super) async fn flush(&mut self) -> Result<u64, Failure> {
        if self.pending.is_empty() {
            return Ok(0);
        }
        let entries = take(&mut self.pending);
        let count = entries.len() as u64;
        let seeded = self.pool.with_plan(self.tenant, &self.plan, move |instance, plan| {
            Box::pin(async move { instance.seed(plan, &entries, None).await })
        });
        seeded.await?;
        Ok(count)
    }

    /// Whether a cell of a pending entry has a value other than 0 that `counts`.
    pub(super) async fn holds_any(
        &self,
        counts: impl Fn(&Reading) -> bool,
    ) -> Result<bool, Failure> {
        let touch = |entry: &Entry| Touch {
            series: 0,
            subject: entry.subject,
            per: entry.per,
            change: Change::None,
        };
        let touches: Vec<_> = self.pending.iter().map(touch).collect();
        let read = self.pool.with_plan(self.tenant, &self.plan, move |instance, plan| {
            let events = vec![contract::Event { plan, touches: 1, claim: None }; touches.len()];
            Box::pin(async move { instance.read(&Batch { events, touches, now: None }).await })
        });
        let mut holds_any = false;
        for cell in read.await?.touches() {
            if let Some(error) = cell.error {
                return Err(Failure::of_error(self.pool.name(), error));
            }
            holds_any |= cell.readings.iter().any(|one| i128::from(one.value) != 0 && counts(one));
        }
        Ok(holds_any)
    }

    /// Moves marks back to the earlier of `claimed_ms` and the export's. Tells whether any applies.
    pub(super) async fn backdate(&self, claimed_ms: Option<i64>) -> Result<bool, Failure> {
        let mark = |own: Mark| {
            let exported =
                self.exported_marks.get(&shape(&self.series().windows[own.window as usize]));
            let exported = exported.filter(|history| own.since <= history.end + MAX_GAP_MS);
            let since =
                exported.map(|history| history.start).into_iter().chain(claimed_ms).min()?;
            Some(Mark { since, ..own })
        };
        let own_marks = self.pool.marks(self.tenant, &self.plan).await?;
        let marks: Vec<_> = own_marks.into_iter().filter_map(mark).collect();
        if marks.is_empty() {
            return Ok(false);
        }
        let backdated = self.pool.with_plan(self.tenant, &self.plan, move |instance, plan| {
            Box::pin(async move { instance.backdate(plan, &marks, None).await })
        });
        backdated.await.map(|()| true)
    }
}
