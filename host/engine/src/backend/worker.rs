//! One instance's loop: take a turn from the queue, make the call, hand out the reply.

use std::sync::{Arc, Weak};

use foldhash::HashMap;
use velocity_sandbox::contract::{Batch, PlanId};
use velocity_sandbox::{Component, Fault, Instance, Settings};

use super::job::{Delivery, Job, Plan, Progress, Task};
use super::pool::Pool;
use super::queue::Turn;
use crate::failure::Failure;

/// How many turns pass between two searches for plans to release.
const TURNS_PER_RELEASE: u32 = 64;

pub(super) struct Worker {
    pool: Arc<Pool>,
    component: Component,
    settings: Arc<Settings>,
    session: Option<Session>,
    /// Kept between calls for its buffers.
    batch: Batch,
}

/// An instance, with the plans that it knows.
struct Session {
    instance: Instance,
    prepared: HashMap<PlanId, Weak<Plan>>,
}

impl Worker {
    pub(super) fn new(
        pool: Arc<Pool>,
        component: Component,
        settings: Arc<Settings>,
        instance: Option<Instance>,
    ) -> Self {
        let batch = Batch { events: Vec::new(), touches: Vec::new(), now: None };
        Self { pool, component, settings, session: instance.map(Session::new), batch }
    }

    pub(super) async fn run(mut self) {
        let mut call = Vec::new();
        loop {
            for _ in 0..TURNS_PER_RELEASE {
                match self.pool.queue.next_turn(&mut call).await {
                    Turn::Apply => self.serve(&mut call, true).await,
                    Turn::Read => self.serve(&mut call, false).await,
                    Turn::Chore(chore) => drop(chore.reply.send(self.perform(chore.task).await)),
                }
            }
            if let Some(session) = &mut self.session
                && let Err(fault) = session.release_unheld_plans().await
            {
                tracing::debug!(backend = self.pool.name(), %fault, "cannot release a plan");
            }
        }
    }

    /// Makes one call for all of the jobs, and answers each. Nothing is ever sent twice.
    async fn serve(&mut self, call: &mut Vec<Job>, writes: bool) {
        self.prepare_plans(call).await;
        let Some(session) = self.session.as_mut().filter(|_| !call.is_empty()) else { return };
        self.batch.events.clear();
        self.batch.touches.clear();
        for job in call.iter() {
            self.batch.events.extend_from_slice(&job.parcel.events);
            self.batch.touches.extend_from_slice(&job.parcel.touches);
        }
        let instance = &mut session.instance;
        let result = if writes {
            instance.apply(&self.batch).await
        } else {
            instance.read(&self.batch).await
        };
        match result {
            Ok(reply) => {
                let reply = Arc::new(reply);
                let mut first_touch = 0;
                for job in call.drain(..) {
                    let delivery = Delivery::Answered { reply: reply.clone(), first_touch };
                    first_touch += job.parcel.touches.len();
                    job.finish(delivery);
                }
            }
            Err(fault) => {
                let failure = Failure::of_fault(self.pool.name(), &fault);
                let delivery = if fault.leaves_outcome_unknown() {
                    tracing::warn!(backend = self.pool.name(), %fault, "replacing an instance");
                    Delivery::Unknown(failure)
                } else {
                    Delivery::Failed(failure)
                };
                call.drain(..).for_each(|job| job.finish(delivery.clone()));
            }
        }
    }

    /// Leaves only jobs whose plans the instance knows. A plan that it refuses fails no others.
    async fn prepare_plans(&mut self, call: &mut Vec<Job>) {
        while let Some(plan) = self.unprepared_plan(call) {
            let prepared = async { self.session().await?.prepare(&plan).await }.await;
            if let Err(fault) = prepared {
                let failure = Failure::of_fault(self.pool.name(), &fault);
                for job in call.extract_if(.., |job| job.plan.id == plan.id) {
                    job.finish(Delivery::Failed(failure.clone()));
                }
            }
        }
    }

    fn unprepared_plan(&self, call: &[Job]) -> Option<Arc<Plan>> {
        let session = self.session.as_ref().filter(|session| !session.instance.is_spent());
        let is_known = |id| session.is_some_and(|session| session.prepared.contains_key(&id));
        call.iter().find(|job| !is_known(job.plan.id)).map(|job| job.plan.clone())
    }

    async fn perform(&mut self, task: Task) -> Result<Progress, Fault> {
        let session = self.session().await?;
        match task {
            Task::CheckHealth => {
                session.instance.check_health().await?;
                let capabilities = session.instance.capabilities().await?;
                self.pool.declare(capabilities);
            }
            Task::Activate(plan) => {
                session.prepare(&plan).await?;
                session.instance.activate(plan.id, None).await?;
            }
            Task::Sweep => {
                if session.instance.sweep(None).await? {
                    return Ok(Progress::MoreIsWaiting);
                }
            }
        }
        Ok(Progress::Done)
    }

    /// The live session, with a new instance if there is none or the last one is spent.
    async fn session(&mut self) -> Result<&mut Session, Fault> {
        let session = match self.session.take().filter(|session| !session.instance.is_spent()) {
            Some(session) => session,
            None => Session::new(self.component.open(&self.settings).await?),
        };
        Ok(self.session.insert(session))
    }
}

impl Session {
    fn new(instance: Instance) -> Self {
        Self { instance, prepared: HashMap::default() }
    }

    async fn prepare(&mut self, plan: &Arc<Plan>) -> Result<(), Fault> {
        if !self.prepared.contains_key(&plan.id) {
            self.instance.prepare(plan.id, &plan.contract).await?;
            self.prepared.insert(plan.id, Arc::downgrade(plan));
        }
        Ok(())
    }

    async fn release_unheld_plans(&mut self) -> Result<(), Fault> {
        let unheld = self.prepared.extract_if(|_, plan| plan.strong_count() == 0);
        for id in unheld.map(|(id, _)| id).collect::<Vec<_>>() {
            self.instance.release(id).await?;
        }
        Ok(())
    }
}
