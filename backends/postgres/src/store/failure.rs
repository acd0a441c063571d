// SPDX-License-Identifier: BSD-3-Clause
//! What PostgreSQL's errors mean to the host.

use std::error::Error as _;

use tokio_postgres::error::{DbError, Severity, SqlState};
use velocity_backend_sdk::{Error, ErrorKind};

/// Why a write was not acknowledged.
#[derive(Debug)]
pub(crate) enum WriteFailure {
    /// Nothing was changed.
    Certain(Error),
    /// It may have been committed.
    Unknown(Error),
}

impl From<Error> for WriteFailure {
    fn from(error: Error) -> Self {
        Self::Certain(error)
    }
}

/// For writes that are safe to repeat, where the difference does not matter.
impl From<WriteFailure> for Error {
    fn from((WriteFailure::Certain(error) | WriteFailure::Unknown(error)): WriteFailure) -> Self {
        error
    }
}

impl WriteFailure {
    /// Only a plain error from the server proves a rollback. A fatal one can follow the commit, and
    /// a pooler reports its own broken link as an error of class 08.
    pub(super) fn of_sent(error: tokio_postgres::Error) -> Self {
        let is_rollback = error.as_db_error().is_some_and(|refusal| {
            refusal.parsed_severity() == Some(Severity::Error) && class(refusal) != "08"
        });
        if is_rollback { Self::Certain(explain(error)) } else { Self::Unknown(explain(error)) }
    }
}

/// The server's detail is left out, since it may quote stored values.
pub(super) fn explain(error: tokio_postgres::Error) -> Error {
    let Some(refusal) = error.as_db_error() else {
        let cause = error.source().map(|cause| format!(": {cause}")).unwrap_or_default();
        let is_io = error.source().is_some_and(|cause| cause.is::<std::io::Error>());
        let kind =
            if is_io || error.is_closed() { ErrorKind::Unavailable } else { ErrorKind::Other };
        return Error::new(kind, format!("PostgreSQL: {error}{cause}"));
    };
    let hint = refusal.hint().map(|hint| format!("; {hint}")).unwrap_or_default();
    Error::new(kind_of(refusal), format!("PostgreSQL: {}{hint}", refusal.message()))
}

fn kind_of(refusal: &DbError) -> ErrorKind {
    match (refusal.code(), class(refusal)) {
        (&SqlState::DISK_FULL, _) => ErrorKind::Full,
        // A refused login, a missing database or privilege, or a setting that the schema refuses.
        (&SqlState::INSUFFICIENT_PRIVILEGE, _) | (_, "28" | "3D" | "F0") => {
            ErrorKind::Misconfigured
        }
        // Connections, standbys, rollbacks, resources, locks, shutdowns and the operating system.
        (_, "08" | "25" | "40" | "53" | "55" | "57" | "58") => ErrorKind::Unavailable,
        _ => ErrorKind::Other,
    }
}

fn class(refusal: &DbError) -> &str {
    refusal.code().code().get(..2).unwrap_or_default()
}
