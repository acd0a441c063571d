//! One feature that a seed writes to, on the backend that takes its entries.

use std::collections::BTreeMap;
use std::mem::take;
use std::sync::Arc;

use velocity_features::Feature;
use velocity_sandbox::contract::{self, Batch, Change, Entry, Mark, Touch};

use super::OperationError;
use super::transfer::{Series, shape};
use crate::backend::{Plan, Pool};
use crate::failure::Failure;

pub(super) struct Target {
    pub(super) feature: Feature,
    pool: Arc<Pool>,
    tenant: usize,
    /// Its only series is the feature's.
    plan: Arc<Plan>,
    pub(super) pending: Vec<Entry>,
    /// What the export under way says of the feature, if that counts the same thing.
    pub(super) exported: Option<Series>,
    /// What whole exports said of its windows, by their shapes.
    pub(super) exported_marks: BTreeMap<String, i64>,
    /// Whether the store may be the very one that the export came from. `None` until it is asked.
    pub(super) may_be_source: Option<bool>,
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
            may_be_source: None,
            has_gap: false,
        }
    }

    pub(super) fn series(&self) -> &contract::Series {
        &self.plan.contract.series[0]
    }

    /// Stores the pending entries, and gives their number.
    pub(super) async fn flush(&mut self) -> Result<u64, OperationError> {
        if self.pending.is_empty() {
            return Ok(0);
        }
        if self.is_source().await? {
            let rule = format!(
                "comes from backend '{}' itself, which still has the counts of '{}', \
                 so seeding it would double them",
                self.pool.name(),
                self.feature.name
            );
            return Err(OperationError::unfit("export", rule));
        }
        let entries = take(&mut self.pending);
        let count = entries.len() as u64;
        let seeded = self.pool.with_plan(self.tenant, &self.plan, move |instance, plan| {
            Box::pin(async move { instance.seed(plan, &entries, None).await })
        });
        seeded.await?;
        Ok(count)
    }

    /// A store that has taken this export before has its marks too, but only seeded data under
    /// them. The one that it came from has recorded data.
    async fn is_source(&mut self) -> Result<bool, Failure> {
        let Some(exported) = &self.exported else { return Ok(false) };
        if self.may_be_source.is_none() {
            let has_same_marks = exported.backend == self.pool.name()
                && self.pool.marks(self.tenant, &self.plan).await?.iter().any(|mark| {
                    let window = shape(&self.series().windows[mark.window as usize]);
                    let since = exported.complete_since.get(&window);
                    since.is_some_and(|since| since.0.as_millisecond() == mark.since)
                });
            self.may_be_source = Some(has_same_marks);
        }
        Ok(self.may_be_source == Some(true) && self.has_only_recorded_cell().await?)
    }

    async fn has_only_recorded_cell(&self) -> Result<bool, Failure> {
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
        let mut is_only_recorded = false;
        for cell in read.await?.touches() {
            if let Some(error) = cell.error {
                return Err(Failure::of_error(self.pool.name(), error));
            }
            is_only_recorded |= cell.readings.iter().all(|reading| !reading.seeded)
                && cell.readings.iter().any(|reading| i128::from(reading.value) != 0);
        }
        Ok(is_only_recorded)
    }

    /// Moves marks back to the earlier of `claimed_ms` and the export's. Tells whether any applies.
    pub(super) async fn backdate(&self, claimed_ms: Option<i64>) -> Result<bool, Failure> {
        let mark = |(window, stored)| {
            let exported = self.exported_marks.get(&shape(stored)).copied();
            Some(Mark { series: 0, window, since: exported.into_iter().chain(claimed_ms).min()? })
        };
        let marks: Vec<_> = (0..).zip(&self.series().windows).filter_map(mark).collect();
        if marks.is_empty() {
            return Ok(false);
        }
        let backdated = self.pool.with_plan(self.tenant, &self.plan, move |instance, plan| {
            Box::pin(async move { instance.backdate(plan, &marks, None).await })
        });
        backdated.await.map(|()| true)
    }
}
