// SPDX-License-Identifier: BSD-3-Clause
//! What a backend's callers, workers and maintenance share.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use arc_swap::{ArcSwap, ArcSwapOption};
use futures_util::future::{BoxFuture, Either, FutureExt, ready};
use tokio::sync::{Notify, Semaphore, SetOnce};
use velocity_sandbox::contract::{Mark, PlanId};
use velocity_sandbox::{
    Capabilities, Component, Fault, Instance, Interface, ReadYourWrite, contract,
};

use super::job::{Delivery, Parcel, Plan};
use super::queue::Queue;
use super::session::Session;
use crate::deadline::Deadline;
use crate::failure::{Failure, FailureCode};
use crate::readiness::{Cause, Trouble};
use crate::settings::PoolSettings;

/// A parcel's fate, with the promises that its backend made.
#[derive(Clone)]
pub(crate) struct Receipt {
    pub(crate) delivery: Delivery,
    pub(crate) read_your_write: ReadYourWrite,
    pub(crate) honours_claims: bool,
}

pub(crate) struct Pool {
    name: String,
    interfaces: Vec<Interface>,
    pub(super) queue: Queue,
    /// Keeps bulk work to half of the instances, so that live calls find the others free.
    bulk_permits: Arc<Semaphore>,
    declared: ArcSwap<Declared>,
    /// By the namespace's number.
    pub(super) tenancies: Vec<Tenancy>,
    pub(super) plans_changed: Notify,
    plans_made: AtomicU32,
}

/// The capabilities, with those that every request needs looked up once.
struct Declared {
    capabilities: Capabilities,
    read_your_write: ReadYourWrite,
    honours_claims: bool,
    deadline: Duration,
}

/// One namespace on this backend.
pub(super) struct Tenancy {
    pub(super) plan: ArcSwapOption<Plan>,
    pub(super) setback: ArcSwapOption<Setback>,
}

/// What maintenance last found wrong.
pub(super) struct Setback {
    pub(super) cause: Cause,
    pub(super) failure: Failure,
    /// Whether requests fail without a try. They do while it is not known that the store is fit
    /// and holds this secret's data. A mere outage lets them try, so that they notice its end.
    pub(super) bars_requests: bool,
}

impl Pool {
    pub(super) fn new(
        name: &str,
        component: &Component,
        capabilities: Capabilities,
        instances: usize,
        settings: PoolSettings,
        tenants: usize,
    ) -> Self {
        let unchecked = Arc::new(Setback {
            cause: Cause::Unchecked,
            failure: Failure::new(FailureCode::Unavailable, name, "has not answered yet"),
            bars_requests: true,
        });
        let tenancy = |_| Tenancy { plan: None.into(), setback: Some(unchecked.clone()).into() };
        Self {
            name: name.to_owned(),
            interfaces: component.interfaces().collect(),
            queue: Queue::new(name, settings, instances, tenants),
            bulk_permits: Arc::new(Semaphore::new((instances / 2).max(1))),
            declared: ArcSwap::from_pointee(capabilities.into()),
            tenancies: (0..tenants).map(tenancy).collect(),
            plans_changed: Notify::new(),
            plans_made: AtomicU32::new(0),
        }
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn waiting(&self) -> usize {
        self.queue.waiting()
    }

    pub(crate) fn has(&self, interface: Interface) -> bool {
        self.interfaces.contains(&interface)
    }

    /// Makes one bounded call in the background lane, first come, first served.
    pub(crate) async fn in_background<T: Send + 'static>(
        &self,
        call: impl for<'a> FnOnce(&'a mut Session) -> BoxFuture<'a, Result<T, Fault>> + Send + 'static,
    ) -> Result<T, Failure> {
        let permit = self.bulk_permits.clone().acquire_owned().await;
        // The call holds the permit, since it goes on if its caller leaves.
        let result = self.queue.run(|session| Box::pin(call(session).inspect(|_| drop(permit))));
        result.await.map_err(|fault| Failure::of_fault(&self.name, &fault))
    }

    /// Makes a background call that names one of a namespace's plans.
    pub(crate) async fn with_plan<T: Send + 'static>(
        &self,
        tenant: usize,
        plan: &Arc<Plan>,
        call: impl for<'a> FnOnce(&'a mut Instance, PlanId) -> BoxFuture<'a, Result<T, Fault>>
        + Send
        + 'static,
    ) -> Result<T, Failure> {
        self.admits(tenant)?;
        let plan = plan.clone();
        let result = self.in_background(move |session| {
            Box::pin(async move {
                session.prepare(&plan).await?;
                call(&mut session.instance, plan.id).await
            })
        });
        result.await
    }

    /// Since when each window of the plan is complete.
    pub(crate) async fn marks(
        &self,
        tenant: usize,
        plan: &Arc<Plan>,
    ) -> Result<Vec<Mark>, Failure> {
        self.with_plan(tenant, plan, |instance, plan| Box::pin(instance.marks(plan, None))).await
    }

    /// Fails while the namespace's requests are barred.
    pub(crate) fn admits(&self, tenant: usize) -> Result<(), Failure> {
        match &*self.tenancies[tenant].setback.load() {
            Some(setback) if setback.bars_requests => Err(setback.failure.clone()),
            _ => Ok(()),
        }
    }

    /// Grows while any namespace records or queries.
    pub(crate) fn live_calls(&self) -> u64 {
        self.queue.counting_calls()
    }

    pub(crate) fn honours_claims(&self) -> bool {
        self.declared.load().honours_claims
    }

    pub(crate) fn capabilities(&self) -> Capabilities {
        self.declared.load().capabilities.clone()
    }

    pub(super) fn declare(&self, capabilities: Capabilities) {
        self.declared.store(Arc::new(capabilities.into()));
    }

    pub(crate) fn new_plan(&self, contract: contract::Plan) -> Arc<Plan> {
        let id = self.plans_made.fetch_add(1, Ordering::Relaxed);
        let max_call_touches = self.queue.max_call_touches();
        Arc::new(Plan { id, contract, max_call_touches, offered: SetOnce::new() })
    }

    /// Has maintenance activate the plan, at once and from then on.
    pub(crate) fn set_current_plan(&self, tenant: usize, plan: Arc<Plan>) {
        if let Some(superseded) = self.tenancies[tenant].plan.swap(Some(plan)) {
            superseded.stop_waiting();
        }
        self.plans_changed.notify_one();
    }

    pub(crate) fn trouble(&self, tenant: usize, namespace: &str) -> Option<Trouble> {
        let setback = self.tenancies[tenant].setback.load_full()?;
        Some(Trouble {
            namespace: namespace.to_owned(),
            backend: self.name.clone(),
            cause: setback.cause,
            failure: setback.failure.clone(),
        })
    }

    /// Not an `async fn`, so that the parcel goes into the queue and not into the future.
    pub(crate) fn send(
        &self,
        tenant: usize,
        plan: Arc<Plan>,
        mut parcel: Parcel,
        deadline: Deadline,
        default_deadline: Duration,
    ) -> impl Future<Output = Receipt> {
        let setback = self.tenancies[tenant].setback.load();
        let Declared { read_your_write, honours_claims, deadline: declared_deadline, .. } =
            **self.declared.load();
        if !honours_claims {
            parcel.events.iter_mut().for_each(|event| event.claim = None);
        }
        let deadline = deadline.or(default_deadline.max(declared_deadline));
        let sent = match &*setback {
            Some(setback) if setback.bars_requests => {
                Either::Left(ready(Delivery::Failed(setback.failure.clone())))
            }
            _ => Either::Right(self.queue.send(tenant, plan, parcel, deadline)),
        };
        sent.map(move |delivery| Receipt { delivery, read_your_write, honours_claims })
    }
}

impl From<Capabilities> for Declared {
    fn from(capabilities: Capabilities) -> Self {
        Self {
            read_your_write: capabilities.read_your_write().unwrap_or(ReadYourWrite::BestEffort),
            honours_claims: capabilities.idempotency(),
            deadline: capabilities.deadline().unwrap_or_default(),
            capabilities,
        }
    }
}
