// SPDX-License-Identifier: BSD-3-Clause
//! What can be served, and why the rest cannot.

use velocity_sandbox::Fault;
use velocity_sandbox::contract::ErrorKind;

use crate::failure::Failure;

/// Why a namespace's features on one backend cannot be served.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum Cause {
    /// The first health check has not ended.
    #[error("its store has not answered yet")]
    Unchecked,
    /// The store cannot be reached, or the component fails.
    #[error("its store is down or unreachable")]
    Down,
    /// The store has no room. It may still be read.
    #[error("its store is full")]
    Full,
    /// The settings are wrong, or the store is set up in a way that would lose counts.
    #[error("it is misconfigured")]
    Misconfigured,
    /// The data was written under another secret, so this replica would read zeros.
    #[error("its data was written under another secret")]
    SecretMismatch,
    /// It is the control backend, and has not given features that this replica can serve.
    #[error("the features have not been loaded from it")]
    NotLoaded,
}

impl Cause {
    pub(crate) fn of(fault: &Fault) -> Self {
        let Fault::Backend(error) = fault else { return Self::Down };
        match error.kind {
            ErrorKind::Unavailable | ErrorKind::Other => Self::Down,
            ErrorKind::Full => Self::Full,
            ErrorKind::Misconfigured | ErrorKind::Unsupported => Self::Misconfigured,
            ErrorKind::SecretMismatch => Self::SecretMismatch,
        }
    }
}

/// One namespace's features on one backend are out of service.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trouble {
    /// The namespace.
    pub namespace: String,
    /// The backend.
    pub backend: String,
    /// The kind of trouble, which is safe to show to anybody.
    pub cause: Cause,
    /// What the backend said.
    pub failure: Failure,
}

/// The state of every pair of a namespace and a backend on which it has features.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Readiness {
    /// How many pairs are in service.
    pub serving: usize,
    /// The others.
    pub troubles: Vec<Trouble>,
}

impl Readiness {
    /// Whether the engine is of use. Trouble in one pair does not count against the others.
    pub fn is_ready(&self) -> bool {
        self.serving > 0 || self.troubles.is_empty()
    }
}
