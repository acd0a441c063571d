//! What goes into a backend's queue, and what comes back.

use std::sync::Arc;

use smallvec::SmallVec;
use tokio::sync::{SetOnce, oneshot};
use tokio::time::Instant;
use velocity_sandbox::contract::{self, PlanId, Touch};
use velocity_sandbox::{Answer, Fault};

use crate::failure::Failure;

/// One namespace's series on one backend. Instances release it once nothing here holds it.
pub(crate) struct Plan {
    pub(crate) id: PlanId,
    pub(crate) contract: contract::Plan,
    pub(crate) max_call_touches: usize,
    /// Set once maintenance has activated it, or has found that it cannot, or it is superseded.
    pub(crate) offered: SetOnce<()>,
}

impl Plan {
    pub(super) fn stop_waiting(&self) {
        // Only the first time matters.
        let _ = self.offered.set(());
    }
}

/// Events of one request that go to one backend in one call.
pub(crate) struct Parcel {
    pub(crate) backend: usize,
    pub(crate) events: SmallVec<[contract::Event; 1]>,
    pub(crate) touches: SmallVec<[Touch; 4]>,
    /// Whether any touch has a change. If none has, it is read, which works on a full store too.
    pub(crate) writes: bool,
}

impl Parcel {
    pub(crate) fn new(backend: usize) -> Self {
        Self { backend, events: SmallVec::new(), touches: SmallVec::new(), writes: false }
    }
}

/// What became of a parcel.
#[derive(Clone)]
pub(crate) enum Delivery {
    /// The reply is the whole call's, in which the parcel's touches begin at `first_touch`.
    Answered { reply: Arc<Answer>, first_touch: usize },
    /// Nothing was changed.
    Failed(Failure),
    /// Anything in it may have been changed.
    Unknown(Failure),
}

/// A parcel whose caller is waiting.
pub(super) struct Job {
    pub(super) plan: Arc<Plan>,
    pub(super) parcel: Parcel,
    pub(super) deadline: Instant,
    pub(super) reply: oneshot::Sender<Delivery>,
}

impl Job {
    pub(super) fn finish(self, delivery: Delivery) {
        // A caller who has left changes nothing for the rest of the call.
        let _ = self.reply.send(delivery);
    }
}

/// Work in the background lane. Each is one bounded call, so live traffic never waits long.
pub(super) enum Task {
    CheckHealth,
    Activate(Arc<Plan>),
    Sweep,
}

/// How a task ended well.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Progress {
    Done,
    MoreIsWaiting,
}

/// A task whose result is awaited.
pub(super) struct Chore {
    pub(super) task: Task,
    pub(super) reply: oneshot::Sender<Result<Progress, Fault>>,
}
