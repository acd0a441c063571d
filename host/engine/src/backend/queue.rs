//! The bounded, fair queue between callers and a backend's instances.
//!
//! There is no timer: a lone job leaves at once, and jobs that arrive while every instance is busy
//! go into the next call together.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};
use tokio::sync::{Notify, oneshot};
use tokio::time::{Instant, timeout_at};
use velocity_sandbox::Fault;

use super::job::{Chore, Delivery, Job, Parcel, Plan, Progress, Task};
use super::lane::{Lane, LineFull};
use crate::failure::{Failure, FailureCode};
use crate::settings::PoolSettings;

/// Under full load, the background lane gets one call after this many live ones.
pub(super) const LIVE_CALLS_PER_CHORE: u32 = 8;

/// What a worker is to do next.
pub(super) enum Turn {
    Apply,
    Read,
    Chore(Chore),
}

pub(super) struct Queue {
    bounds: PoolSettings,
    lanes: Mutex<Lanes>,
    summons: Notify,
    overloaded: Failure,
    expired_waiting: Failure,
    expired_in_call: Failure,
    abandoned: Failure,
}

struct Lanes {
    writes: Lane,
    reads: Lane,
    chores: VecDeque<Chore>,
    reads_go_next: bool,
    live_calls_since_chore: u32,
    /// A worker is on its way. Waking a second one would only split the batch.
    is_summoned: bool,
}

impl Queue {
    pub(super) fn new(backend: &str, bounds: PoolSettings, tenants: usize) -> Self {
        let failure = |code, predicate: &str| Failure::new(code, backend, predicate);
        Self {
            bounds,
            lanes: Mutex::new(Lanes {
                writes: Lane::new(tenants),
                reads: Lane::new(tenants),
                chores: VecDeque::new(),
                reads_go_next: false,
                live_calls_since_chore: 0,
                is_summoned: false,
            }),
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

    /// Queues the parcel at once. The future gives its fate by the deadline, and dropping the
    /// future does not stop it.
    pub(super) fn send(
        &self,
        tenant: usize,
        plan: Arc<Plan>,
        parcel: Parcel,
        deadline: Instant,
    ) -> impl Future<Output = Delivery> {
        let (reply, mut delivery) = oneshot::channel();
        let writes = parcel.writes;
        let mut lanes = self.lanes.lock();
        let ticket =
            lanes.live(writes).push(tenant, Job { plan, parcel, deadline, reply }, &self.bounds);
        self.summon(lanes);

        async move {
            let ticket = match ticket {
                Ok(ticket) => ticket,
                Err(LineFull) => return Delivery::Failed(self.overloaded.clone()),
            };
            match timeout_at(deadline, &mut delivery).await {
                Ok(answered) => {
                    answered.unwrap_or_else(|_| Delivery::Unknown(self.abandoned.clone()))
                }
                Err(_) => match self.lanes.lock().live(writes).withdraw(tenant, ticket) {
                    Some(_) => Delivery::Failed(self.expired_waiting.clone()),
                    None => delivery
                        .try_recv()
                        .unwrap_or_else(|_| Delivery::Unknown(self.expired_in_call.clone())),
                },
            }
        }
    }

    /// Runs a task in the background lane. Each caller has one at a time, which bounds the lane.
    pub(super) async fn run(&self, task: Task) -> Result<Progress, Fault> {
        let (reply, result) = oneshot::channel();
        {
            let mut lanes = self.lanes.lock();
            lanes.chores.push_back(Chore { task, reply });
            self.summon(lanes);
        }
        result.await.unwrap_or(Err(Fault::Spent))
    }

    /// Waits for work. For a live turn, `call` receives its jobs, none of them expired.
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

    fn take_turn(&self, call: &mut Vec<Job>) -> Option<Turn> {
        let mut lanes = self.lanes.lock();
        let turn = lanes.take_turn(self.bounds.max_call_touches, call);
        // Under the lock, so that a caller who finds its job gone also finds this answer.
        let now = Instant::now();
        for expired in call.extract_if(.., |job| job.deadline <= now) {
            expired.finish(Delivery::Failed(self.expired_waiting.clone()));
        }
        lanes.is_summoned = false;
        self.summon(lanes);
        turn.filter(|turn| matches!(turn, Turn::Chore(_)) || !call.is_empty())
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
    fn live(&mut self, writes: bool) -> &mut Lane {
        if writes { &mut self.writes } else { &mut self.reads }
    }

    fn has_live_work(&self) -> bool {
        self.writes.has_work() || self.reads.has_work()
    }

    fn take_turn(&mut self, max_touches: usize, call: &mut Vec<Job>) -> Option<Turn> {
        let chore_is_due =
            self.live_calls_since_chore >= LIVE_CALLS_PER_CHORE && !self.chores.is_empty();
        if chore_is_due || !self.has_live_work() {
            self.live_calls_since_chore = 0;
            return self.chores.pop_front().map(Turn::Chore);
        }
        self.live_calls_since_chore = self.live_calls_since_chore.saturating_add(1);
        let writes = self.writes.has_work() && !(self.reads_go_next && self.reads.has_work());
        self.reads_go_next = writes;
        self.live(writes).take(max_touches, call);
        Some(if writes { Turn::Apply } else { Turn::Read })
    }
}
