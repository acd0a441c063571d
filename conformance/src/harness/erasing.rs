// SPDX-License-Identifier: BSD-3-Clause
//! A trial's purges and sweeps.

use velocity_sandbox::Durability;
use velocity_sandbox::contract::{Hash, Scope, SubjectScope};

use super::replica::MOST_SLICES;
use super::{Cells, Definitions, Trial, real_clock};
use crate::verdict::{Called, Stop, Verdict};

/// Each purge tells how much it erased.
impl Trial<'_> {
    /// Purges the cells' subject altogether.
    pub(crate) async fn purge_subject(&mut self, cells: &Cells) -> Verdict<u64> {
        self.purge_within(cells, None).await
    }

    /// Purges the cells' subject from their series only.
    pub(crate) async fn purge_series(&mut self, cells: &Cells) -> Verdict<u64> {
        let ids = cells
            .look()
            .touches
            .into_iter()
            .map(|touch| self.model.series(cells.plan, touch.cell).id);
        self.purge_within(cells, Some(ids.collect())).await
    }

    pub(crate) async fn purge_namespace(&mut self, plan: &Definitions) -> Verdict<u64> {
        self.model.purge_namespace(plan.id);
        self.replica.purge(&self.model.plan(plan.id).namespace, &Scope::Namespace).await
    }

    /// Sweeps until nothing is waiting.
    pub(crate) async fn sweep(&mut self) -> Verdict {
        // A sweep covers every namespace, so one at a future time would erase other people's data.
        let now = match self.capabilities().durability() {
            Durability::Instance => self.now(),
            Durability::Lossy | Durability::Durable => self.now().min(real_clock()),
        };
        for _ in 0..MOST_SLICES {
            if !self.replica.instance.sweep(Some(now)).await.called("sweep")? {
                return Ok(());
            }
        }
        Err(Stop::Fail(format!("a sweep still had more waiting after {MOST_SLICES} slices")))
    }

    /// Erases all that the trial wrote, whatever state its links and its instance are in.
    pub(crate) async fn clean_up(&mut self) -> Verdict {
        let has_counted = self.model.namespaces().next().is_some();
        if has_counted || !self.partitions.is_empty() || !self.payloads.is_empty() {
            self.recover().await?;
        }
        for namespace in self.model.namespaces() {
            self.replica.purge(namespace, &Scope::Namespace).await?;
        }
        self.delete_records().await?;
        self.delete_payloads().await
    }

    async fn purge_within(&mut self, cells: &Cells, series: Option<Vec<Hash>>) -> Verdict<u64> {
        self.model.purge_subject(cells.plan, cells.subject, series.as_deref());
        let scope = Scope::Subject(SubjectScope { subject: cells.subject.hash(), series });
        self.replica.purge(&self.model.plan(cells.plan).namespace, &scope).await
    }
}
