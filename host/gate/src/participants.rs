// SPDX-License-Identifier: BSD-3-Clause
//! Calls the services that produce a snapshot together.

use futures_util::future::BoxFuture;
use tokio::time::timeout;
use velocity_engine::{Failure, FailureCode, joined};

use crate::error::Error;
use crate::gate::{Call, Gate};
use crate::rules::{
    Callbacks, Command, Policy, Refusal, Session, SessionId, State, Time, Token, Version,
};
use crate::storage::Storage;

/// The cause of a failure is kept with the session.
const MAX_CAUSE_BYTES: usize = 512;

/// The services that a namespace's resources may name.
pub trait Participants: Send + Sync {
    /// Whether there is one of this name.
    fn has(&self, name: &str) -> bool;

    /// Makes one callback. An error reads on from the participant's name.
    fn call(&self, name: &str, callback: &Callback) -> BoxFuture<'static, Result<(), String>>;
}

/// What a participant is asked to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// Stop changing the data.
    Quiesce,
    /// Upload its components.
    Capture,
    /// Go on: the snapshot has been published.
    Resume,
    /// Go on: nothing will be published.
    Abort,
}

/// One request to a participant. It is the same however often it is made.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Callback {
    /// What to do.
    pub phase: Phase,
    /// The resource's name.
    pub resource: String,
    /// The session to upload to.
    pub session: SessionId,
    /// The session's fencing token.
    pub token: Token,
    /// The version being copied.
    pub version: Version,
    /// When the participant releases itself, if it has heard nothing more.
    pub expires_at: Time,
}

impl Phase {
    /// In lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Quiesce => "quiesce",
            Self::Capture => "capture",
            Self::Resume => "resume",
            Self::Abort => "abort",
        }
    }
}

impl Callback {
    fn new(phase: Phase, resource: &str, session: &Session) -> Self {
        let Session { id, token, version, expires_at, .. } = *session;
        Self { phase, resource: resource.to_owned(), session: id, token, version, expires_at }
    }
}

impl<S: Storage> Gate<S> {
    /// Has the participants quiesce and capture, unless that is settled. So a replayed begin gives
    /// the first one's result, or finishes what a server that died left undone.
    pub(crate) async fn gather(
        &self,
        resource: &str,
        id: SessionId,
    ) -> Result<Result<Session, Refusal>, Error> {
        let (gate, resource) = (self.clone(), resource.to_owned());
        // A task, so that a client that leaves does not leave participants half called.
        let gathered = tokio::spawn(async move {
            let callbacks = gate.quiesce_and_capture(&resource, id).await?;
            let called = Command::Called { id, callbacks };
            Ok(gate.submit_for_session(Call::step(&resource), called).await?.reply)
        });
        // The session has begun, whatever fails here.
        joined(gathered).await.map_err(|error| match error {
            Error::Store(failure) => Error::InDoubt(failure),
            Error::Contended => Error::InDoubt(Failure {
                code: FailureCode::DeadlineExceeded,
                detail: "the callbacks could not be noted in time".into(),
            }),
            error => error,
        })
    }

    /// Stops, with `Pending`, once the session has ended or another run has settled the matter.
    async fn quiesce_and_capture(&self, resource: &str, id: SessionId) -> Result<Callbacks, Error> {
        let policy = self.resource(Call::step(resource)).await?.policy;
        let mut session = self.session(Call::step(resource), id).await?;
        for phase in [Phase::Quiesce, Phase::Capture] {
            for name in policy.participants() {
                if !session.is_open() || session.callbacks != Some(Callbacks::Pending) {
                    return Ok(Callbacks::Pending);
                }
                let answered = self.call(name, &Callback::new(phase, resource, &session)).await;
                session = self.session(Call::step(resource), id).await?;
                if !session.is_open() {
                    // The release for that ending may have overtaken this callback.
                    self.release(resource, &policy, &session);
                }
                if let Err(cause) = answered {
                    return Ok(Callbacks::Failed(cause));
                }
            }
        }
        Ok(Callbacks::Answered)
    }

    /// Tells the participants of an ended session to go on, without waiting for them.
    pub(crate) fn release(&self, resource: &str, policy: &Policy, session: &Session) {
        let phase = if session.state() == State::Completed { Phase::Resume } else { Phase::Abort };
        for name in policy.participants() {
            let (gate, name) = (self.clone(), name.clone());
            let callback = Callback::new(phase, resource, session);
            tokio::spawn(async move { gate.call(&name, &callback).await });
        }
    }

    async fn call(&self, name: &str, callback: &Callback) -> Result<(), String> {
        let limit = self.0.settings.callback_timeout;
        let answered = timeout(limit, self.0.participants.call(name, callback)).await;
        let answered = answered.unwrap_or_else(|_| Err(format!("did not answer in {limit:?}")));
        answered.map_err(|cause| {
            let cause = &cause[..cause.floor_char_boundary(MAX_CAUSE_BYTES)];
            let (namespace, phase) = (&self.0.ledger.namespace, callback.phase.name());
            let resource = &callback.resource;
            tracing::warn!(
                namespace,
                resource,
                participant = name,
                phase,
                cause,
                "a callback failed"
            );
            format!("asked to {phase}, participant '{name}' {cause}")
        })
    }
}
