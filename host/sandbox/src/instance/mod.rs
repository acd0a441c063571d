// SPDX-License-Identifier: BSD-3-Clause
//! An opened backend, with a method for each function of the contract.

use std::sync::Arc;

use crate::contract::{
    self, Batch, Entry, Instant, Mark, Page, Plan, PlanId, Purged, Reply, Scope,
};
use crate::guest::Guest;
use crate::validate::{self, Access, PlanShape, Plans};
use crate::{Answer, Capabilities, Fault, InvalidCall, InvalidReply, Settings};

/// Calls a function of an exported interface, under the limits.
macro_rules! call {
    ($instance:ident.$interface:ident.$function:ident($($argument:expr),*)) => {{
        let mut guest = $instance.take_guest(|guest| guest.exports.$interface().map(drop))?;
        let Guest { cage, exports } = &mut *guest;
        let interface = exports.$interface()?;
        let (store, watchdog) = cage.enter();
        let ended = watchdog.watch(interface.$function(store, $($argument),*)).await;
        let returned = cage.judge(ended)?;
        $instance.guest = Some(guest);
        returned
    }};
}

// After the macro, which they use.
mod blobs;
mod records;

/// One running copy of a backend. `wit/` says what each function does.
///
/// After a fault that [leaves the outcome unknown](Fault::leaves_outcome_unknown), or if a call's
/// future is dropped before it ends, the instance is [spent](Self::is_spent): its memory is freed
/// and its connections are closed at once.
pub struct Instance {
    /// A call holds the guest and only puts it back on return, so one that ends otherwise drops it.
    guest: Option<Box<Guest>>,
    settings: Arc<Settings>,
    plans: Plans,
}

impl Instance {
    pub(crate) async fn open(guest: Guest, settings: Arc<Settings>) -> Result<Self, Fault> {
        let given = settings.for_guest();
        let mut instance = Self { guest: Some(Box::new(guest)), settings, plans: Plans::new() };
        let opened = call!(instance.lifecycle.call_open(&given));
        instance.own(opened)?;
        Ok(instance)
    }

    /// Whether the instance has ended, so that every call gives [`Fault::Spent`].
    pub fn is_spent(&self) -> bool {
        self.guest.is_none()
    }

    /// Whether this instance has prepared the plan, and not released it.
    pub fn is_prepared(&self, id: PlanId) -> bool {
        self.plans.contains_key(&id)
    }

    /// The plans that this instance has prepared.
    pub fn prepared(&self) -> impl Iterator<Item = PlanId> {
        self.plans.keys().copied()
    }

    /// What the backend declares. It may declare more once [`Self::check_health`] has succeeded.
    pub async fn capabilities(&mut self) -> Result<Capabilities, Fault> {
        let listed = call!(self.lifecycle.call_capabilities());
        self.trust(validate::capabilities(listed))
    }

    /// Reaches the store and checks that it is fit to keep counts.
    pub async fn check_health(&mut self) -> Result<(), Fault> {
        let health = call!(self.lifecycle.call_check_health());
        self.own(health)
    }

    /// Frees a bounded slice of expired data. `true` means that more is waiting.
    pub async fn sweep(&mut self, now: Option<Instant>) -> Result<bool, Fault> {
        let swept = call!(self.lifecycle.call_sweep(now));
        self.own(swept)
    }

    /// Tells the instance a plan, so that later calls can name it by `id`.
    pub async fn prepare(&mut self, id: PlanId, plan: &Plan) -> Result<(), Fault> {
        let prepared = call!(self.counters.call_prepare(id, plan));
        self.own(prepared)?;
        self.plans.insert(id, PlanShape::of(plan));
        Ok(())
    }

    /// Forgets a plan that no later call will name.
    pub async fn release(&mut self, id: PlanId) -> Result<(), Fault> {
        call!(self.counters.call_release(id));
        self.plans.remove(&id);
        Ok(())
    }

    /// Records in the store that this plan is its namespace's current one.
    pub async fn activate(&mut self, id: PlanId, now: Option<Instant>) -> Result<(), Fault> {
        self.shape(id)?;
        let activated = call!(self.counters.call_activate(id, now));
        self.own(activated)
    }

    /// Makes the batch's changes in order, and reads each cell just after its own.
    pub async fn apply(&mut self, batch: &Batch) -> Result<Answer, Fault> {
        validate::batch(batch, Access::Write, &self.plans)?;
        let reply = call!(self.counters.call_apply(batch));
        self.answer(batch, Access::Write, reply)
    }

    /// Reads cells. The batch has no changes and no claims.
    pub async fn read(&mut self, batch: &Batch) -> Result<Answer, Fault> {
        validate::batch(batch, Access::Read, &self.plans)?;
        let reply = call!(self.counters.call_read(batch));
        self.answer(batch, Access::Read, reply)
    }

    /// Erases a bounded slice of a namespace or of a subject.
    pub async fn purge(
        &mut self,
        namespace: &str,
        scope: &Scope,
        cursor: Option<&[u8]>,
    ) -> Result<Purged, Fault> {
        let purged = call!(self.counters.call_purge(namespace, scope, cursor));
        self.own(purged)
    }

    /// Stores entries apart from recorded data, which they add to.
    pub async fn seed(
        &mut self,
        plan: PlanId,
        entries: &[Entry],
        now: Option<Instant>,
    ) -> Result<(), Fault> {
        self.shape(plan)?;
        let seeded = call!(self.seeding.call_seed(plan, entries, now));
        self.own(seeded)
    }

    /// A bounded page, perhaps empty, of the plan's live state.
    pub async fn export_page(
        &mut self,
        plan: PlanId,
        cursor: Option<&[u8]>,
        now: Option<Instant>,
    ) -> Result<Page, Fault> {
        self.shape(plan)?;
        let page = call!(self.seeding.call_export_page(plan, cursor, now));
        let page = self.own(page)?;
        self.trust(validate::page(page, self.shape(plan)?))
    }

    /// Since when each window of the plan is complete: exactly one mark for each.
    pub async fn marks(&mut self, plan: PlanId, now: Option<Instant>) -> Result<Vec<Mark>, Fault> {
        self.shape(plan)?;
        let marks = call!(self.seeding.call_marks(plan, now));
        let marks = self.own(marks)?;
        self.trust(validate::marks(marks, self.shape(plan)?))
    }

    /// Declares windows complete since the given times.
    pub async fn backdate(
        &mut self,
        plan: PlanId,
        marks: &[Mark],
        now: Option<Instant>,
    ) -> Result<(), Fault> {
        self.shape(plan)?;
        let backdated = call!(self.seeding.call_backdate(plan, marks, now));
        self.own(backdated)
    }

    /// Leaves the guest in place if it fails the check.
    fn take_guest(
        &mut self,
        check: impl FnOnce(&Guest) -> Result<(), Fault>,
    ) -> Result<Box<Guest>, Fault> {
        self.guest.as_deref().map(check).transpose()?;
        self.guest.take().ok_or(Fault::Spent)
    }

    fn shape(&self, id: PlanId) -> Result<&PlanShape, InvalidCall> {
        self.plans.get(&id).ok_or(InvalidCall::UnpreparedPlan(id))
    }

    fn answer(
        &mut self,
        batch: &Batch,
        access: Access,
        reply: Result<Reply, contract::Error>,
    ) -> Result<Answer, Fault> {
        let reply = self.own(reply)?;
        let mut answer = self.trust(validate::reply(reply, batch, access, &self.plans))?;
        for error in &mut answer.reply.errors {
            error.message = self.settings.printable(&error.message);
        }
        Ok(answer)
    }

    /// Passes on the backend's own error, without its secrets.
    fn own<T>(&self, result: Result<T, contract::Error>) -> Result<T, Fault> {
        result.map_err(|error| {
            let message = self.settings.printable(&error.message);
            Fault::Backend(contract::Error { message, ..error })
        })
    }

    /// Ends an instance that has broken the contract, since its state cannot be trusted either.
    fn trust<T>(&mut self, validated: Result<T, InvalidReply>) -> Result<T, Fault> {
        if validated.is_err() {
            self.guest = None;
        }
        Ok(validated?)
    }
}

impl std::fmt::Debug for Instance {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter
            .debug_struct("Instance")
            .field("backend", &self.settings.name())
            .field("spent", &self.is_spent())
            .finish_non_exhaustive()
    }
}
