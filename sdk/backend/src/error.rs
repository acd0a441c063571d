// SPDX-License-Identifier: BSD-3-Clause
//! Short ways to make the contract's errors.

use std::fmt::Display;

use crate::{Error, ErrorKind};

/// The result of anything that a backend does.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// An error whose message names the cause and, where there is one, the fix.
    pub fn new(kind: ErrorKind, message: impl Display) -> Self {
        Self { kind, message: message.to_string() }
    }

    /// The store cannot be reached, or cannot serve now.
    pub fn unavailable(message: impl Display) -> Self {
        Self::new(ErrorKind::Unavailable, message)
    }

    /// The store has no room for the write.
    pub fn full(message: impl Display) -> Self {
        Self::new(ErrorKind::Full, message)
    }

    /// The settings are wrong, or the store is set up in a way that would lose counts.
    pub fn misconfigured(message: impl Display) -> Self {
        Self::new(ErrorKind::Misconfigured, message)
    }

    /// The call needs something that the backend does not declare.
    pub fn unsupported(message: impl Display) -> Self {
        Self::new(ErrorKind::Unsupported, message)
    }

    /// Anything else, such as stored data that cannot be read.
    pub fn other(message: impl Display) -> Self {
        Self::new(ErrorKind::Other, message)
    }
}
