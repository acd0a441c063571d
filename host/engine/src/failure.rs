// SPDX-License-Identifier: BSD-3-Clause
//! Why a feature has no values.

use std::fmt::Display;
use std::sync::Arc;

use velocity_sandbox::Fault;
use velocity_sandbox::contract::{self, ErrorKind};

/// The kind of a [`Failure`]. Where one must stand for several, the greatest does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FailureCode {
    /// The namespace's queue for the backend is full. Nothing was sent.
    Overloaded,
    /// The backend or its store cannot serve.
    Unavailable,
    /// The caller's deadline passed first.
    DeadlineExceeded,
    /// The idempotency key was used before, for other dimensions or another value.
    IdempotencyConflict,
}

/// A typed failure, which stands where a value would have been.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{detail}")]
pub struct Failure {
    /// What kind it is.
    pub code: FailureCode,
    /// The cause, for people. It names the backend and holds no personal data.
    pub detail: Arc<str>,
}

impl Failure {
    #[cold]
    pub(crate) fn new(code: FailureCode, backend: &str, predicate: impl Display) -> Self {
        Self { code, detail: format!("backend '{backend}' {predicate}").into() }
    }

    #[cold]
    pub(crate) fn of_error(backend: &str, error: &contract::Error) -> Self {
        let predicate = match error.kind {
            ErrorKind::Unavailable => "is unavailable",
            ErrorKind::Full => "is full",
            ErrorKind::Misconfigured => "is misconfigured",
            ErrorKind::SecretMismatch => "holds this namespace's data under another secret",
            ErrorKind::Unsupported => "does not support this",
            ErrorKind::Other => "failed",
        };
        Self::new(FailureCode::Unavailable, backend, format_args!("{predicate}: {}", error.message))
    }

    #[cold]
    pub(crate) fn of_fault(backend: &str, fault: &Fault) -> Self {
        match fault {
            Fault::Backend(error) => Self::of_error(backend, error),
            fault => Self::new(FailureCode::Unavailable, backend, format_args!("failed: {fault}")),
        }
    }
}

/// A write that has no answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Miss {
    /// It was certainly not made.
    #[error(transparent)]
    Failed(Failure),
    /// It may have been made.
    #[error(transparent)]
    Unknown(Failure),
}

impl Miss {
    pub(crate) fn of_fault(backend: &str, fault: &Fault) -> Self {
        let failure = Failure::of_fault(backend, fault);
        if fault.leaves_outcome_unknown() { Self::Unknown(failure) } else { Self::Failed(failure) }
    }
}

impl From<Miss> for Failure {
    fn from(miss: Miss) -> Self {
        let (Miss::Failed(failure) | Miss::Unknown(failure)) = miss;
        failure
    }
}
