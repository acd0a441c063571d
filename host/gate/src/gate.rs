// SPDX-License-Identifier: BSD-3-Clause
//! What a namespace's clients can ask of the gate.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::try_join_all;
use tokio::sync::Notify;
use tokio::time::{Instant, timeout_at};
use velocity_engine::{Failure, Store};
use velocity_sandbox::contract::records::{Commit, Condition, Lookup, Span};

use crate::error::Error;
use crate::ledger::Ledger;
use crate::participants::Participants;
use crate::rules::{
    Action, Begin, Command, Manifest, Outcome, Policy, Refusal, Resource, Selector, Session,
    SessionId, Token, Version,
};
use crate::settings::Settings;
use crate::storage::Storage;
use crate::transfer::TransferMemory;
use crate::{layout, validation};

const RESOURCES_PER_PAGE: u32 = 100;
/// For the steps of work that has no deadline as a whole.
const STEP_TIMEOUT: Duration = Duration::from_secs(10);

/// What a [`Gate`] is made of.
pub struct Parts<S = Store> {
    /// Whose resources these are.
    pub namespace: String,
    /// Keeps the state.
    pub control: S,
    /// Keeps the payloads. Without it, no resource can be created with snapshots.
    pub snapshots: Option<S>,
    /// Whom resources may name as participants.
    pub participants: Arc<dyn Participants>,
    /// Bounds the transfers of all gates that share it.
    pub memory: TransferMemory,
    /// The limits.
    pub settings: Settings,
}

/// One namespace's Version Gate. Any number of them, on any servers, may share a store.
#[derive(Clone)]
pub struct Gate<S = Store>(pub(crate) Arc<Shared<S>>);

pub(crate) struct Shared<S> {
    pub(crate) ledger: Ledger<S>,
    pub(crate) snapshots: Option<S>,
    pub(crate) participants: Arc<dyn Participants>,
    pub(crate) memory: TransferMemory,
    pub(crate) own_memory: TransferMemory,
    pub(crate) settings: Settings,
    pub(crate) snapshot_ended: Notify,
}

/// What every request to a resource has.
#[derive(Clone, Copy, Debug)]
pub struct Call<'a> {
    /// The resource's name.
    pub resource: &'a str,
    /// Has the reply recorded, and given again to the same request.
    pub idempotency_key: Option<&'a str>,
    /// When to give up on the store.
    pub deadline: Instant,
}

/// What the rules said to a request that can be recorded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Answer<T> {
    /// The reply.
    pub reply: Result<T, Refusal>,
    /// Whether it was recorded for an earlier request with the same key.
    pub is_replay: bool,
}

/// A resource that has the policy which was asked for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Creation {
    /// Its state.
    pub resource: Resource,
    /// Whether this request made it.
    pub is_new: bool,
}

/// A page of resources.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Listing {
    /// By name.
    pub resources: Vec<(String, Resource)>,
    /// What to list after, if more may follow.
    pub next: Option<String>,
}

/// A stored snapshot, with the state of its resource when it was chosen.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Snapshot {
    /// What it holds.
    pub manifest: Manifest,
    /// The state.
    pub resource: Resource,
}

impl<'a> Call<'a> {
    /// One step of a transfer, of callbacks or of a clean-up.
    pub(crate) fn step(resource: &'a str) -> Self {
        Self { resource, idempotency_key: None, deadline: step_deadline() }
    }

    fn unrecorded(self) -> Self {
        Self { idempotency_key: None, ..self }
    }
}

pub(crate) fn step_deadline() -> Instant {
    Instant::now() + STEP_TIMEOUT
}

impl<S: Storage> Gate<S> {
    /// Reaches no store. Run [`Self::keep_clean`] beside it.
    pub fn new(parts: Parts<S>) -> Self {
        let Parts { namespace, control, snapshots, participants, memory, settings } = parts;
        let ledger = Ledger::new(namespace, control, settings);
        let snapshot_ended = Notify::new();
        Self(Arc::new(Shared {
            ledger,
            snapshots,
            participants,
            own_memory: memory.share(),
            memory,
            settings,
            snapshot_ended,
        }))
    }

    /// Creates a resource, unless it exists with this policy.
    pub async fn create(&self, call: Call<'_>, policy: Policy) -> Result<Answer<Creation>, Error> {
        validation::name("resource", call.resource)?;
        if let Some(snapshots) = &policy.snapshots {
            let is_participant = |name: &str| self.0.participants.has(name);
            validation::snapshots(snapshots, &self.0.settings, is_participant)?;
            if self.0.snapshots.is_none() {
                let rule = "needs a `snapshots` backend in the server's configuration";
                return Err(Error::invalid("snapshots", rule));
            }
        }
        self.add_to_list(call).await?;
        self.submit(call, Command::Create(policy), |outcome| match outcome {
            Outcome::Created(resource) => Some(Creation { resource, is_new: true }),
            Outcome::Resource(resource) => Some(Creation { resource, is_new: false }),
            _ => None,
        })
        .await
    }

    /// The name is listed first, so a crash leaves at worst a name that [`Self::list`] passes over.
    async fn add_to_list(&self, call: Call<'_>) -> Result<(), Error> {
        let ledger = &self.0.ledger;
        let (partition, name) = (layout::resources(&ledger.namespace), call.resource.to_owned());
        let lookup = Lookup { partition: partition.clone(), keys: vec![name.clone()] };
        if ledger.get(lookup, call.deadline).await?.items.is_empty() {
            let write = layout::put(name, &(), layout::fresh_revision(), Condition::Any, None);
            let commit = Commit { partition, writes: vec![write], before: None };
            ledger.store.commit(commit, call.deadline).await.map_err(Failure::from)?;
        }
        Ok(())
    }

    /// The first resources whose names sort after this one.
    pub async fn list(&self, after: Option<&str>, deadline: Instant) -> Result<Listing, Error> {
        after.map_or(Ok(()), |after| validation::name("after", after))?;
        let ledger = &self.0.ledger;
        let span = page_after(layout::resources(&ledger.namespace), after, RESOURCES_PER_PAGE);
        let page = timeout_at(deadline, ledger.store.scan(span)).await;
        let page = page.map_err(|_| Error::Contended)??;
        ledger.require_fit_store()?;
        let states = page.items.into_iter().map(|item| async move {
            let call = Call { resource: &item.key, idempotency_key: None, deadline };
            match self.resource(call).await {
                Err(Error::Refused(Refusal::ResourceNotFound)) => Ok(None),
                state => state.map(|state| Some((item.key, state))),
            }
        });
        let resources = try_join_all(states).await?.into_iter().flatten().collect();
        Ok(Listing { resources, next: page.resume })
    }

    /// A resource's state.
    pub async fn resource(&self, call: Call<'_>) -> Result<Resource, Error> {
        let answer = self.submit(call.unrecorded(), Command::Observe, |outcome| match outcome {
            Outcome::Resource(resource) => Some(resource),
            _ => None,
        });
        Ok(answer.await?.reply?)
    }

    /// A session that is open, or ended within the retention.
    pub async fn session(&self, call: Call<'_>, id: SessionId) -> Result<Session, Error> {
        Ok(self.submit_for_session(call.unrecorded(), Command::Find(id)).await?.reply?)
    }

    /// Admits a session or refuses it, at once. Then it calls a snapshot's participants, if any.
    pub async fn begin(&self, call: Call<'_>, begin: Begin) -> Result<Answer<Session>, Error> {
        validation::begin(&begin, &self.0.settings)?;
        let (id, max_reads) = (SessionId(layout::random()), self.0.settings.max_reads);
        let mut answer =
            self.submit_for_session(call, Command::Begin { id, begin, max_reads }).await?;
        if let Ok(session) = &answer.reply
            && session.callbacks.is_some()
            && let Err(refusal) = self.gather(call.resource, session.id).await?
        {
            answer.reply = Err(refusal);
        }
        Ok(answer)
    }

    /// Renews or ends a session.
    pub async fn act(
        &self,
        call: Call<'_>,
        id: SessionId,
        token: Token,
        action: Action,
    ) -> Result<Answer<Session>, Error> {
        if let Action::Renew { lease_seconds } = action {
            validation::lease(lease_seconds, &self.0.settings)?;
        }
        self.submit_for_session(call, Command::Act { id, token, action }).await
    }

    /// A stored snapshot. Asking blocks nothing.
    pub async fn snapshot(&self, call: Call<'_>, selector: Selector) -> Result<Snapshot, Error> {
        let resource = self.resource(call).await?;
        let version = resource.select(selector)?;
        let manifest = self.manifest(call, &resource, version).await?;
        Ok(Snapshot { manifest: manifest.ok_or(Refusal::SnapshotNotFound)?, resource })
    }

    pub(crate) async fn manifest(
        &self,
        call: Call<'_>,
        resource: &Resource,
        version: Version,
    ) -> Result<Option<Manifest>, Error> {
        let key = layout::snapshot(version);
        let partition = layout::resource(&self.0.ledger.namespace, call.resource);
        let lookup = Lookup { partition, keys: vec![key.clone()] };
        match layout::value(&self.0.ledger.get(lookup, call.deadline).await?, &key)? {
            None if resource.latest_snapshot == Some(version) => {
                Err(Error::Inconsistent(format!("the manifest of version {version} is missing")))
            }
            manifest => Ok(manifest),
        }
    }

    pub(crate) async fn submit_for_session(
        &self,
        call: Call<'_>,
        command: Command,
    ) -> Result<Answer<Session>, Error> {
        let answer = self.submit(call, command, |outcome| match outcome {
            Outcome::Session(session) => Some(session),
            _ => None,
        });
        answer.await
    }

    /// Has a command decided and committed, and sets off what follows from the sessions it ended.
    pub(crate) async fn submit<T>(
        &self,
        call: Call<'_>,
        command: Command,
        expected: fn(Outcome) -> Option<T>,
    ) -> Result<Answer<T>, Error> {
        validation::name("resource", call.resource)?;
        let step = self.0.ledger.submit(call, command).await?;
        if let Some(change) = step.change {
            for session in change.ended_snapshots {
                self.0.snapshot_ended.notify_one();
                self.release(call.resource, &change.resource.policy, &session);
            }
        }
        let misfit = || Error::Inconsistent("a recorded reply does not fit its request".to_owned());
        let reply = match step.reply {
            Ok(outcome) => Ok(expected(outcome).ok_or_else(misfit)?),
            Err(refusal) => Err(refusal),
        };
        Ok(Answer { reply, is_replay: step.is_replay })
    }
}

pub(crate) fn page_after(partition: String, after: Option<&str>, limit: u32) -> Span {
    Span { partition, above: after.map(str::to_owned), below: None, descending: false, limit }
}
