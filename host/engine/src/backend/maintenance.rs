// SPDX-License-Identifier: BSD-3-Clause
//! A backend's upkeep: health, activation and sweeping, one background call at a time.
//!
//! Only this task activates plans, so a superseded plan is never activated after its successor.

use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use tokio::time::{Instant, timeout_at};
use velocity_sandbox::Fault;

use super::pool::{Pool, Setback, Tenancy};
use crate::failure::Failure;
use crate::readiness::Cause;

const PAUSE: Duration = Duration::from_secs(1);
const PAUSE_WHILE_UNHEALTHY: Duration = Duration::from_millis(200);
/// How long one round may go on sweeping, before health is checked again.
const SWEEP_TIME: Duration = Duration::from_secs(1);

impl Pool {
    pub(crate) async fn maintain(self: Arc<Self>) {
        let mut was_healthy = true;
        loop {
            let health = self.check_health().await;
            let pause = match &health {
                Ok(()) => {
                    if !was_healthy {
                        tracing::info!(backend = self.name(), "the backend is healthy again");
                    }
                    self.activate_all().await;
                    self.sweep().await
                }
                Err(fault) => {
                    if was_healthy {
                        tracing::warn!(backend = self.name(), %fault, "the backend is unhealthy");
                    }
                    self.suffer(fault).await;
                    PAUSE_WHILE_UNHEALTHY
                }
            };
            was_healthy = health.is_ok();

            let next_round = Instant::now() + pause;
            while timeout_at(next_round, self.plans_changed.notified()).await.is_ok() && was_healthy
            {
                self.activate_new_plans().await;
            }
        }
    }

    async fn check_health(&self) -> Result<(), Fault> {
        let capabilities = self.queue.run(|session| {
            Box::pin(async {
                session.instance.check_health().await?;
                session.instance.capabilities().await
            })
        });
        self.declare(capabilities.await?);
        Ok(())
    }

    /// A full store can still be read, and sweeping is what makes room in it.
    async fn suffer(&self, fault: &Fault) {
        let is_full = Cause::of(fault) == Cause::Full;
        for tenancy in &self.tenancies {
            if is_full {
                self.activate(tenancy).await;
            } else {
                self.set_back(tenancy, fault);
                tenancy.plan.load().iter().for_each(|plan| plan.stop_waiting());
            }
        }
        if is_full {
            self.sweep().await;
        }
    }

    async fn activate_all(&self) {
        for tenancy in &self.tenancies {
            // A round over many namespaces takes a while, and a reload should not wait for it.
            if self.plans_changed.notified().now_or_never().is_some() {
                self.activate_new_plans().await;
            }
            // Each further try could take a whole timeout if the store has just gone away.
            if self.activate(tenancy).await == Some(Cause::Down)
                && let Err(fault) = self.check_health().await
            {
                return self.suffer(&fault).await;
            }
        }
    }

    async fn activate_new_plans(&self) {
        for tenancy in &self.tenancies {
            if tenancy.plan.load().as_ref().is_some_and(|plan| !plan.offered.initialized()) {
                self.activate(tenancy).await;
            }
        }
    }

    /// Gives the cause if it fails.
    async fn activate(&self, tenancy: &Tenancy) -> Option<Cause> {
        let plan = tenancy.plan.load_full()?;
        let current = plan.clone();
        let activated = self.queue.run(|session| {
            Box::pin(async move {
                session.prepare(&current).await?;
                session.instance.activate(current.id, None).await
            })
        });
        let fault = activated.await.err();
        match &fault {
            None => tenancy.setback.store(None),
            Some(fault) => {
                if self.set_back(tenancy, fault) {
                    let (backend, namespace) = (self.name(), &plan.contract.namespace);
                    tracing::error!(backend, namespace, %fault, "cannot activate the features");
                }
            }
        }
        plan.stop_waiting();
        fault.as_ref().map(Cause::of)
    }

    /// Tells whether the cause is a new one.
    fn set_back(&self, tenancy: &Tenancy, fault: &Fault) -> bool {
        let cause = Cause::of(fault);
        let before = tenancy.setback.load_full();
        let bars_requests = match cause {
            Cause::Down => before.as_ref().is_some_and(|before| before.bars_requests),
            Cause::Full => false,
            Cause::Unchecked | Cause::Misconfigured | Cause::SecretMismatch | Cause::NotLoaded => {
                true
            }
        };
        let failure = Failure::of_fault(self.name(), fault);
        tenancy.setback.store(Some(Arc::new(Setback { cause, failure, bars_requests })));
        before.is_none_or(|before| before.cause != cause)
    }

    /// Gives the pause before the next round, which is none while expired data is left.
    async fn sweep(&self) -> Duration {
        let end = Instant::now() + SWEEP_TIME;
        while Instant::now() < end {
            match self.queue.run(|session| Box::pin(session.instance.sweep(None))).await {
                Ok(true) => {}
                Ok(false) => return PAUSE,
                Err(fault) => {
                    tracing::warn!(backend = self.name(), %fault, "cannot sweep expired data");
                    return PAUSE;
                }
            }
        }
        Duration::ZERO
    }
}
