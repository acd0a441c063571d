// SPDX-License-Identifier: BSD-3-Clause
//! What goes into a backend's queue, and what comes back.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use smallvec::SmallVec;
use tokio::sync::{SetOnce, oneshot};
use tokio::time::Instant;
use velocity_sandbox::contract::records::{Commit, Found, Lookup, Verdict};
use velocity_sandbox::contract::{self, PlanId, Touch};
use velocity_sandbox::{Answer, Fault};

use super::lane::Queued;
use super::session::Session;
use crate::failure::{Failure, Miss};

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

impl Queued for Job {
    type Fate = Delivery;

    fn weight(&self) -> usize {
        self.parcel.touches.len()
    }

    fn deadline(&self) -> Instant {
        self.deadline
    }

    fn into_reply(self) -> oneshot::Sender<Delivery> {
        self.reply
    }

    fn missed(miss: Miss) -> Delivery {
        match miss {
            Miss::Failed(failure) => Delivery::Failed(failure),
            Miss::Unknown(failure) => Delivery::Unknown(failure),
        }
    }
}

/// A lookup or a commit of records whose caller is waiting.
pub(super) struct Request<Asked: Question> {
    pub(super) asked: Asked,
    pub(super) deadline: Instant,
    pub(super) reply: oneshot::Sender<Result<Asked::Answer, Miss>>,
}

/// What a call of `records` takes many of.
pub(super) trait Question {
    type Answer;

    /// At least 1, and more for more bytes, so that a call's weight bounds its size.
    fn weight(&self) -> usize;
}

impl Question for Lookup {
    type Answer = Found;

    fn weight(&self) -> usize {
        1 + self.keys.len()
    }
}

impl Question for Commit {
    type Answer = Verdict;

    fn weight(&self) -> usize {
        1 + self.value_bytes() / (32 << 10)
    }
}

impl<Asked: Question> Queued for Request<Asked> {
    type Fate = Result<Asked::Answer, Miss>;

    fn weight(&self) -> usize {
        self.asked.weight()
    }

    fn deadline(&self) -> Instant {
        self.deadline
    }

    fn into_reply(self) -> oneshot::Sender<Self::Fate> {
        self.reply
    }

    fn missed(miss: Miss) -> Self::Fate {
        Err(miss)
    }
}

/// Work in the background lane. Each is one bounded call, so live traffic never waits long.
pub(super) type Chore =
    Box<dyn for<'a> FnOnce(Result<&'a mut Session, Fault>) -> BoxFuture<'a, ()> + Send>;
