// SPDX-License-Identifier: BSD-3-Clause
//! One instance's loop: take a turn from the queue, make the call, hand out the reply.

use std::sync::Arc;

use tokio::sync::oneshot;
use tokio::time::Instant;
use velocity_sandbox::contract::Batch;
use velocity_sandbox::{Component, Fault, Instance, Settings};

use super::job::{Delivery, Job, Plan, Question, Request};
use super::lane::Queued;
use super::pool::Pool;
use super::queue::Turn;
use super::session::Session;
use crate::failure::{Failure, Miss};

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
        let (pool, mut call) = (self.pool.clone(), Vec::new());
        loop {
            for _ in 0..TURNS_PER_RELEASE {
                match self.pool.queue.next_turn(&mut call).await {
                    Turn::Apply => {
                        pool.queue.writing(call.len(), self.serve(&mut call, true)).await
                    }
                    Turn::Read => self.serve(&mut call, false).await,
                    Turn::Get(requests) => {
                        let (lookups, replies) = split(requests);
                        let found = async {
                            self.session().await?.instance.get_records(&lookups, None).await
                        }
                        .await;
                        self.hand_out(found, replies);
                    }
                    Turn::Commit(requests) => {
                        let (commits, replies) = split(requests);
                        let verdicts = async {
                            self.session().await?.instance.commit_records(&commits, None).await
                        }
                        .await;
                        self.hand_out(verdicts, replies);
                    }
                    Turn::Chore(chore) => chore(self.session().await).await,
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
        let started = Instant::now();
        let result = if writes {
            instance.apply(&self.batch).await
        } else {
            instance.read(&self.batch).await
        };
        self.pool.queue.pace.note_call(started.elapsed());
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
                let delivery = Job::missed(self.miss(&fault));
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

    fn hand_out<Answer>(&self, answers: Result<Vec<Answer>, Fault>, replies: Vec<Reply<Answer>>) {
        match answers.map_err(|fault| self.miss(&fault)) {
            Ok(answers) => {
                replies
                    .into_iter()
                    .zip(answers)
                    .for_each(|(reply, answer)| drop(reply.send(Ok(answer))));
            }
            Err(miss) => replies.into_iter().for_each(|reply| drop(reply.send(Err(miss.clone())))),
        }
    }

    fn miss(&self, fault: &Fault) -> Miss {
        if fault.leaves_outcome_unknown() {
            tracing::warn!(backend = self.pool.name(), %fault, "replacing an instance");
        }
        Miss::of_fault(self.pool.name(), fault)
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

type Reply<Answer> = oneshot::Sender<Result<Answer, Miss>>;

fn split<Asked: Question>(
    requests: Vec<Request<Asked>>,
) -> (Vec<Asked>, Vec<Reply<Asked::Answer>>) {
    requests.into_iter().map(|request| (request.asked, request.reply)).unzip()
}
