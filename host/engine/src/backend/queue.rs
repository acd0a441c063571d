// SPDX-License-Identifier: BSD-3-Clause
//! The bounded, fair queue between callers and a backend's instances.
//!
//! A lone job leaves at once, and jobs that arrive while every instance is busy go into the next
//! call together.

use std::collections::VecDeque;
use std::pin::pin;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use parking_lot::{Mutex, MutexGuard};
use tokio::sync::{Notify, oneshot};
use tokio::time::{Instant, timeout_at};
use velocity_sandbox::Fault;
use velocity_sandbox::contract::records::{self, Commit, Found, Lookup, Verdict};

use super::gathering::Gathering;
use super::job::{Chore, Delivery, Job, Parcel, Plan, Request};
use super::lane::{Lane, LineFull, Queued};
use super::pace::Pace;
use super::session::Session;
use crate::failure::{Failure, FailureCode, Miss};
use crate::settings::PoolSettings;

/// Under full load, the background lane gets one call after this many live ones.
pub(super) const LIVE_CALLS_PER_CHORE: u32 = 8;

/// What a worker is to do next.
pub(super) enum Turn {
    Apply,
    Read,
    Get(Vec<Request<Lookup>>),
    Commit(Vec<Request<Commit>>),
    Chore(Chore),
}

pub(super) struct Queue {
    bounds: PoolSettings,
    lanes: Mutex<Lanes>,
    pub(super) pace: Pace,
    summons: Notify,
    overloaded: Failure,
    expired_waiting: Failure,
    expired_in_call: Failure,
    abandoned: Failure,
}

struct Lanes {
    writes: Lane<Job>,
    gathering: Gathering,
    reads: Lane<Job>,
    lookups: Lane<Request<Lookup>>,
    commits: Lane<Request<Commit>>,
    chores: VecDeque<Chore>,
    /// The live lanes take turns, from this one of [`Lanes::live_work`] on.
    next_live_lane: usize,
    live_calls_since_chore: u32,
    /// How many calls of counters there have been.
    counting_calls: u64,
    /// A worker is on its way. Waking a second one would only split the batch.
    is_summoned: bool,
}

type LaneOf<Job> = fn(&mut Lanes) -> &mut Lane<Job>;

impl Queue {
    pub(super) fn new(
        backend: &str,
        bounds: PoolSettings,
        instances: usize,
        tenants: usize,
    ) -> Self {
        let failure = |code, predicate: &str| Failure::new(code, backend, predicate);
        Self {
            bounds,
            lanes: Mutex::new(Lanes {
                writes: Lane::new(tenants),
                gathering: Gathering::new(instances),
                reads: Lane::new(tenants),
                lookups: Lane::new(tenants),
                commits: Lane::new(tenants),
                chores: VecDeque::new(),
                next_live_lane: 0,
                live_calls_since_chore: 0,
                counting_calls: 0,
                is_summoned: false,
            }),
            pace: Pace::new(instances, bounds.max_call_touches),
            summons: Notify::new(),
            overloaded: failure(
                FailureCode::Overloaded,
                "has too many of this namespace's requests waiting",
            ),
            expired_waiting: failure(
                FailureCode::DeadlineExceeded,
                "was not reached before the deadline",
            ),
            expired_in_call: failure(
                FailureCode::DeadlineExceeded,
                "did not answer before the deadline",
            ),
            abandoned: failure(FailureCode::Unavailable, "stopped during the call"),
        }
    }

    pub(super) fn max_call_touches(&self) -> usize {
        self.bounds.max_call_touches
    }

    pub(super) fn waiting(&self) -> usize {
        let Lanes { writes, reads, lookups, commits, .. } = &*self.lanes.lock();
        writes.waiting() + reads.waiting() + lookups.waiting() + commits.waiting()
    }

    pub(super) fn counting_calls(&self) -> u64 {
        self.lanes.lock().counting_calls
    }

    pub(super) fn send(
        &self,
        tenant: usize,
        plan: Arc<Plan>,
        parcel: Parcel,
        deadline: Instant,
    ) -> impl Future<Output = Delivery> {
        let lane: LaneOf<Job> =
            if parcel.writes { |lanes| &mut lanes.writes } else { |lanes| &mut lanes.reads };
        self.enqueue(lane, tenant, move |reply| Job { plan, parcel, deadline, reply })
    }

    pub(super) async fn get(
        &self,
        tenant: usize,
        asked: Lookup,
        deadline: Instant,
    ) -> Result<Found, Miss> {
        self.enqueue(|lanes| &mut lanes.lookups, tenant, |reply| Request { asked, deadline, reply })
            .await
    }

    pub(super) async fn commit(
        &self,
        tenant: usize,
        asked: Commit,
        deadline: Instant,
    ) -> Result<Verdict, Miss> {
        self.enqueue(|lanes| &mut lanes.commits, tenant, |reply| Request { asked, deadline, reply })
            .await
    }

    /// Queues a job at once. The future gives its fate by the deadline, and dropping the future
    /// does not stop it.
    fn enqueue<Job: Queued>(
        &self,
        lane: LaneOf<Job>,
        tenant: usize,
        job: impl FnOnce(oneshot::Sender<Job::Fate>) -> Job,
    ) -> impl Future<Output = Job::Fate> {
        let (reply, mut fate) = oneshot::channel();
        let job = job(reply);
        let deadline = job.deadline();
        let mut lanes = self.lanes.lock();
        let ticket = lane(&mut lanes).push(tenant, job, &self.bounds, &self.pace);
        self.summon(lanes);

        async move {
            let failed = |failure: &Failure| Job::missed(Miss::Failed(failure.clone()));
            let unknown = |failure: &Failure| Job::missed(Miss::Unknown(failure.clone()));
            let ticket = match ticket {
                Ok(ticket) => ticket,
                Err(LineFull) => return failed(&self.overloaded),
            };
            match timeout_at(deadline, &mut fate).await {
                Ok(answered) => answered.unwrap_or_else(|_| unknown(&self.abandoned)),
                Err(_) => match lane(&mut self.lanes.lock()).withdraw(tenant, ticket) {
                    Some(_) => failed(&self.expired_waiting),
                    None => fate.try_recv().unwrap_or_else(|_| unknown(&self.expired_in_call)),
                },
            }
        }
    }

    /// Makes one call in the background lane. Its callers bound how many of them wait.
    pub(super) async fn run<T: Send + 'static>(
        &self,
        call: impl for<'a> FnOnce(&'a mut Session) -> BoxFuture<'a, Result<T, Fault>> + Send + 'static,
    ) -> Result<T, Fault> {
        let (reply, result) = oneshot::channel();
        let chore: Chore = Box::new(|session| {
            Box::pin(async move {
                let _ = reply.send(async { call(session?).await }.await);
            })
        });
        {
            let mut lanes = self.lanes.lock();
            lanes.chores.push_back(chore);
            self.summon(lanes);
        }
        result.await.unwrap_or(Err(Fault::Spent))
    }

    /// Waits for work. For a turn of counters, `call` receives its jobs, none of them expired.
    pub(super) async fn next_turn(&self, call: &mut Vec<Job>) -> Turn {
        loop {
            self.summons.notified().await;
            // Requests that are ready to run get to join this call.
            tokio::task::yield_now().await;
            if let Some(turn) = self.take_turn(call) {
                return turn;
            }
        }
    }

    /// Runs a call that writes for so many requests. Meanwhile, later ones may be left to gather.
    pub(super) async fn writing(&self, requests: usize, call: impl Future<Output = ()>) {
        let patience_ends = {
            let mut lanes = self.lanes.lock();
            let waiting = lanes.writes.waiting();
            lanes.gathering.begin_call(requests, waiting);
            lanes.gathering.patience_ends()
        };
        let mut call = pin!(call);
        match patience_ends {
            None => call.await,
            Some(patience_ends) => {
                if timeout_at(patience_ends, &mut call).await.is_err() {
                    self.summon(self.lanes.lock());
                    call.await;
                }
            }
        }
        let mut lanes = self.lanes.lock();
        lanes.gathering.end_call(requests);
        self.summon(lanes);
    }

    fn take_turn(&self, call: &mut Vec<Job>) -> Option<Turn> {
        let mut lanes = self.lanes.lock();
        let turn = lanes.take_turn(self.bounds.max_call_touches, call);
        // Under the lock, so that a caller who finds its job gone also finds its answer.
        let turn = turn.and_then(|mut turn| {
            let has_work = match &mut turn {
                Turn::Apply | Turn::Read => self.keep_unexpired(call),
                Turn::Get(lookups) => self.keep_unexpired(lookups),
                Turn::Commit(commits) => self.keep_unexpired(commits),
                Turn::Chore(_) => true,
            };
            has_work.then_some(turn)
        });
        lanes.is_summoned = false;
        self.summon(lanes);
        turn
    }

    /// Tells whether any job is left.
    fn keep_unexpired<Job: Queued>(&self, call: &mut Vec<Job>) -> bool {
        let now = Instant::now();
        for expired in call.extract_if(.., |job| job.deadline() <= now) {
            let _ =
                expired.into_reply().send(Job::missed(Miss::Failed(self.expired_waiting.clone())));
        }
        !call.is_empty()
    }

    fn summon(&self, mut lanes: MutexGuard<'_, Lanes>) {
        if !lanes.is_summoned && (lanes.has_live_work() || !lanes.chores.is_empty()) {
            lanes.is_summoned = true;
            drop(lanes);
            self.summons.notify_one();
        }
    }
}

impl Lanes {
    fn live_work(&self) -> [bool; 4] {
        [
            self.writes.has_work() && self.gathering.is_enough(self.writes.waiting()),
            self.reads.has_work(),
            self.lookups.has_work(),
            self.commits.has_work(),
        ]
    }

    fn has_live_work(&self) -> bool {
        self.live_work().contains(&true)
    }

    fn take_turn(&mut self, max_touches: usize, call: &mut Vec<Job>) -> Option<Turn> {
        let work = self.live_work();
        let mut rotation = (0..work.len()).map(|step| (self.next_live_lane + step) % work.len());
        let chore_is_due =
            self.live_calls_since_chore >= LIVE_CALLS_PER_CHORE && !self.chores.is_empty();
        let Some(lane) = rotation.find(|lane| work[*lane]).filter(|_| !chore_is_due) else {
            self.live_calls_since_chore = 0;
            return self.chores.pop_front().map(Turn::Chore);
        };
        self.live_calls_since_chore = self.live_calls_since_chore.saturating_add(1);
        self.next_live_lane = lane + 1;
        self.counting_calls += u64::from(lane < 2);
        Some(match lane {
            0 => {
                self.writes.take(max_touches, call);
                Turn::Apply
            }
            1 => {
                self.reads.take(max_touches, call);
                Turn::Read
            }
            2 => Turn::Get(take_requests(&mut self.lookups)),
            _ => Turn::Commit(take_requests(&mut self.commits)),
        })
    }
}

fn take_requests<Job: Queued>(lane: &mut Lane<Job>) -> Vec<Job> {
    let mut requests = Vec::new();
    lane.take(records::MAX_BATCH, &mut requests);
    requests
}
