// SPDX-License-Identifier: BSD-3-Clause
//! What the rules are asked, and what they answer.

use serde::{Deserialize, Serialize};
use sha2::Digest;

use super::{
    Callbacks, Component, Kind, Policy, Refusal, Resource, Session, SessionId, Sha256, Token,
    Version,
};

/// Asks for a session.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Begin {
    /// What it is for.
    pub kind: Kind,
    /// Who asks, for people to read.
    pub owner: String,
    /// How long it lasts unless it is renewed.
    pub lease_seconds: u32,
    /// What a write or a snapshot takes to be the active version.
    pub base: Base,
}

/// What a client takes to be the active version.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub enum Base {
    /// It does not say. A write must.
    Unstated,
    /// This one, or none.
    Stated(Option<Version>),
}

/// What the holder of a session can do with it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub enum Action {
    /// Makes the lease last at least this long from now.
    Renew {
        /// From now.
        lease_seconds: u32,
    },
    /// Activates a write's version, publishes a snapshot, or ends a read.
    Complete,
    /// Says that nothing has changed.
    Abort,
    /// Says that a write may have changed some of the data.
    Uncertain,
    /// Ends a recovery.
    Resolve(Resolution),
}

/// What the data holds after a recovery.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Resolution {
    /// The active version, as before the uncertain write.
    RestorePrevious,
    /// All of the uncertain write.
    AcceptWrite,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Command {
    Create(Policy),
    Observe,
    Find(SessionId),
    Begin {
        id: SessionId,
        begin: Begin,
        max_reads: usize,
    },
    Act {
        id: SessionId,
        token: Token,
        action: Action,
    },
    Register {
        id: SessionId,
        token: Token,
        component: Component,
    },
    /// The gate's own report on calling a session's participants.
    Called {
        id: SessionId,
        callbacks: Callbacks,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Request {
    pub(crate) command: Command,
    /// Given if the request has an idempotency key.
    pub(crate) fingerprint: Option<Sha256>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Outcome {
    Created(Resource),
    Resource(Resource),
    Session(Session),
    Component(Component),
}

pub(crate) type Reply = Result<Outcome, Refusal>;

/// What is kept under an idempotency key.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Recorded {
    pub(crate) fingerprint: Sha256,
    pub(crate) reply: Reply,
}

impl Command {
    pub(crate) fn session(&self) -> Option<SessionId> {
        match self {
            Self::Create(_) | Self::Observe => None,
            Self::Find(id)
            | Self::Begin { id, .. }
            | Self::Act { id, .. }
            | Self::Register { id, .. }
            | Self::Called { id, .. } => Some(*id),
        }
    }

    /// A digest of what the client sent, without what a server chose for this one try.
    pub(crate) fn fingerprint(&self) -> Sha256 {
        fn digest(asked: impl Serialize) -> Sha256 {
            let bytes = postcard::to_allocvec(&asked).expect("plain data can be encoded");
            sha2::Sha256::digest(bytes).into()
        }
        match self {
            Self::Create(policy) => digest(("create", policy)),
            Self::Observe => digest("observe"),
            Self::Find(id) => digest(("find", id)),
            Self::Begin { begin, .. } => digest(("begin", begin)),
            Self::Act { id, token, action } => digest(("act", id, token, action)),
            Self::Register { id, token, component } => {
                digest(("register", id, token, &component.identity))
            }
            Self::Called { id, callbacks } => digest(("called", id, callbacks)),
        }
    }
}
