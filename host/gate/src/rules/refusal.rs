// SPDX-License-Identifier: BSD-3-Clause
//! Why the rules say no.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Kind, MAX_COMPONENTS, SessionId, State, Time, Version};

/// An open session that stands in the way.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Holder {
    /// Its name.
    pub id: SessionId,
    /// What it is for.
    pub kind: Kind,
    /// Who asked for it.
    pub owner: String,
    /// When its lease runs out, unless it is renewed.
    pub expires_at: Time,
}

/// A request that changed nothing. Recorded replies hold these, so new cases go last.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, thiserror::Error)]
#[allow(missing_docs, reason = "each message says it")]
pub enum Refusal {
    #[error("there is no such resource")]
    ResourceNotFound,
    #[error("the resource has no such session, or it ended too long ago")]
    SessionNotFound,
    #[error("there is no such snapshot")]
    SnapshotNotFound,
    #[error("the snapshot has no such component")]
    ComponentNotFound,
    #[error("the resource exists with another policy, which cannot be changed")]
    PolicyConflict,
    #[error("the idempotency key was used for another request")]
    IdempotencyConflict,
    #[error("the write of version {0} is uncertain, so only a recovery may begin")]
    RecoveryRequired(Version),
    #[error("no write is uncertain, so there is nothing to recover")]
    RecoveryNotRequired,
    #[error("{0} is open")]
    Blocked(Holder),
    #[error("the resource has {0} live reads, and may have no more")]
    TooManyReads(usize),
    #[error("baseVersion is not the active version, which is {}", or_none(.0))]
    BaseMismatch(Option<Version>),
    #[error("no write has completed yet")]
    NoActiveVersion,
    #[error("the resource was created without snapshots")]
    SnapshotsDisabled,
    #[error("version {0} needs a snapshot before the next write")]
    SnapshotRequired(Version),
    #[error("version {0} has a snapshot already")]
    SnapshotExists(Version),
    #[error("the active version, {0}, has no snapshot")]
    CurrentSnapshotUnavailable(Version),
    #[error("the fencing token is not this session's")]
    StaleFencingToken,
    #[error("the session has ended as {0}")]
    SessionEnded(State),
    #[error("that cannot be done to a {0}")]
    InvalidTransition(Kind),
    #[error("participants release themselves when the lease ends, so it cannot be renewed")]
    NotRenewable,
    #[error("the session has a different component of this name")]
    SnapshotConflict,
    #[error("a snapshot has at most {MAX_COMPONENTS} components, with those that it requires")]
    TooManyComponents,
    #[error("the snapshot still lacks {}", .0.join(", "))]
    ComponentsMissing(Vec<String>),
    #[error("{0}, so the session was aborted")]
    ParticipantFailed(String),
    #[error("the participants have not all captured yet")]
    CapturePending,
}

fn or_none(version: &Option<Version>) -> String {
    version.map_or_else(|| "none".to_owned(), |version| version.to_string())
}

impl fmt::Display for Holder {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "a {} by {:?}", self.kind, self.owner)
    }
}
