// SPDX-License-Identifier: BSD-3-Clause
//! Why a request has no result.

use velocity_engine::Failure;

use crate::rules::{Refusal, Sha256};

/// What keeps a request from its result.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The rules say no.
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// The request is malformed.
    #[error("{field} {rule}")]
    Invalid {
        /// The field, header or part of the path at fault.
        field: &'static str,
        /// What it breaks, reading on from its name.
        rule: String,
    },
    /// The bytes are not those that the client announced.
    #[error("the body's SHA-256 is {}, not the one given", hex::encode(.0))]
    ChecksumMismatch(Sha256),
    /// The component is larger than the snapshot backend allows.
    #[error("a component has at most {0} bytes")]
    TooLarge(u64),
    /// The client stopped sending.
    #[error("the body stalled, so nothing was stored")]
    Stalled,
    /// Other transfers hold all the memory that is set aside for them.
    #[error("too many snapshot transfers are under way")]
    Busy,
    /// Other requests took up all the time. Nothing was changed.
    #[error("the deadline passed while other requests went first; nothing was changed")]
    Contended,
    /// The configuration does not allow it, as this text says.
    #[error("{0}")]
    NotOffered(String),
    /// The store failed, and nothing was changed.
    #[error(transparent)]
    Store(#[from] Failure),
    /// The store failed, and the change may have been made.
    #[error("{0}; the change may have been made, so repeat the request with its Idempotency-Key")]
    InDoubt(Failure),
    /// The store lacks what it acknowledged, or holds something else.
    #[error("the store is inconsistent: {0}")]
    Inconsistent(String),
}

impl Error {
    pub(crate) fn invalid(field: &'static str, rule: impl Into<String>) -> Self {
        Self::Invalid { field, rule: rule.into() }
    }
}
