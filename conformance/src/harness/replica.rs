// SPDX-License-Identifier: BSD-3-Clause
//! An instance of the backend, as one server would run it.

use std::time::Duration;

use tokio::time::{Instant, sleep};
use velocity_sandbox::contract::{PlanId, Scope};
use velocity_sandbox::{Fault, Hooks, Instance, Links};

use crate::Candidate;
use crate::model::Model;
use crate::verdict::{Called, Stop, Verdict};

/// A purge, a sweep or an export of the kit's small data that takes more slices will never end.
pub(super) const MOST_SLICES: usize = 100_000;

/// How long a backend may back off before it reaches its store again.
const RECOVERY_TIME: Duration = Duration::from_secs(10);

pub(crate) struct Replica {
    pub(crate) instance: Instance,
    pub(crate) links: Links,
}

impl Replica {
    /// Opens an instance, which has not reached its store yet.
    pub(crate) async fn open(candidate: &Candidate, clock_skew_ms: i64) -> Result<Self, Fault> {
        let links = Links::default();
        let hooks = Hooks { clock_skew_ms, links: Some(links.clone()) };
        Ok(Self { instance: candidate.open(&hooks).await?, links })
    }

    /// Opens an instance and has it reach its store.
    pub(crate) async fn start(candidate: &Candidate, clock_skew_ms: i64) -> Verdict<Self> {
        let mut replica = Self::open(candidate, clock_skew_ms).await.called("open")?;
        replica.instance.check_health().await.called("check-health")?;
        Ok(replica)
    }

    /// The instance, once it knows these plans of the model.
    pub(crate) async fn knowing(
        &mut self,
        model: &Model,
        plans: impl IntoIterator<Item = PlanId>,
    ) -> Verdict<&mut Instance> {
        for id in plans {
            if !self.instance.is_prepared(id) {
                self.instance.prepare(id, model.plan(id)).await.called("prepare")?;
            }
        }
        Ok(&mut self.instance)
    }

    /// Mends the links and waits for health. Only an instance that the sandbox ended is replaced.
    pub(crate) async fn recover(&mut self, candidate: &Candidate) -> Verdict {
        self.links.heal();
        if self.instance.is_spent() {
            *self = Self::open(candidate, 0).await.called("open")?;
        }
        let give_up = Instant::now() + RECOVERY_TIME;
        while let Err(fault) = self.instance.check_health().await {
            if self.instance.is_spent() || Instant::now() > give_up {
                return Err(Stop::Fail(format!(
                    "the links are whole again, but the backend did not recover: {fault}"
                )));
            }
            sleep(Duration::from_millis(20)).await;
        }
        Ok(())
    }

    /// Deletes slice after slice.
    pub(crate) async fn delete_payload(&mut self, name: &str) -> Verdict {
        for _ in 0..MOST_SLICES {
            if !self.instance.delete_payload(name).await.called("delete")? {
                return Ok(());
            }
        }
        Err(Stop::Fail(format!("a delete did not end within {MOST_SLICES} slices")))
    }

    /// Purges slice after slice, and tells how much was erased.
    pub(crate) async fn purge(&mut self, namespace: &str, scope: &Scope) -> Verdict<u64> {
        let (mut erased, mut cursor) = (0u64, None);
        for _ in 0..MOST_SLICES {
            let slice =
                self.instance.purge(namespace, scope, cursor.as_deref()).await.called("purge")?;
            (erased, cursor) = (erased.saturating_add(slice.erased), slice.cursor);
            if cursor.is_none() {
                return Ok(erased);
            }
        }
        Err(Stop::Fail(format!("a purge did not end within {MOST_SLICES} slices")))
    }
}
