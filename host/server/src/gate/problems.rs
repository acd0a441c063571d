// SPDX-License-Identifier: BSD-3-Clause
//! The code and the status of each of the gate's errors.

use http::StatusCode;
use serde_json::{Value, json};
use velocity_gate::{Error, Kind, Refusal};

use super::views;
use crate::problem::{Code, Problem};
use crate::reply::Json;

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        let code = match &error {
            Error::Refused(refusal) => return refusal.clone().into(),
            Error::Invalid { field, rule } => return Self::invalid(field, rule),
            Error::ChecksumMismatch(_) => {
                Code::Gate("CHECKSUM_MISMATCH", StatusCode::UNPROCESSABLE_ENTITY)
            }
            Error::TooLarge(_) => Code::TooLarge,
            Error::Stalled | Error::Contended => Code::DeadlineExceeded,
            Error::Busy => Code::Overloaded,
            Error::NotOffered(_) => Code::Gate("NOT_OFFERED", StatusCode::NOT_IMPLEMENTED),
            Error::Store(failure) | Error::InDoubt(failure) => failure.code.into(),
            Error::Inconsistent(_) => Code::Unavailable,
        };
        Self::new(code, error.to_string())
    }
}

impl From<Refusal> for Problem {
    fn from(refusal: Refusal) -> Self {
        let problem = Self::new(code(&refusal), refusal.to_string());
        let Some((name, value)) = member(&refusal) else { return problem };
        let mut members = Json::default();
        members.string(name).raw(":").append(&Json::of(&value));
        problem.with_members(members)
    }
}

fn code(refusal: &Refusal) -> Code {
    let absent = |name| Code::Gate(name, StatusCode::NOT_FOUND);
    let conflict = |name| Code::Gate(name, StatusCode::CONFLICT);
    match refusal {
        Refusal::ResourceNotFound => absent("RESOURCE_NOT_FOUND"),
        Refusal::SessionNotFound => absent("SESSION_NOT_FOUND"),
        Refusal::SnapshotNotFound => absent("SNAPSHOT_NOT_FOUND"),
        Refusal::ComponentNotFound => absent("COMPONENT_NOT_FOUND"),
        Refusal::PolicyConflict => conflict("POLICY_CONFLICT"),
        Refusal::IdempotencyConflict => Code::IdempotencyConflict,
        Refusal::RecoveryRequired(_) => conflict("RECOVERY_REQUIRED"),
        Refusal::RecoveryNotRequired => conflict("RECOVERY_NOT_REQUIRED"),
        Refusal::Blocked(holder) => conflict(match holder.kind {
            Kind::Write => "WRITE_ACTIVE",
            Kind::Read => "READ_ACTIVE",
            Kind::Snapshot => "SNAPSHOT_ACTIVE",
            Kind::Recovery => "RECOVERY_ACTIVE",
        }),
        Refusal::TooManyReads(_) => conflict("TOO_MANY_READS"),
        Refusal::BaseMismatch(_) => conflict("BASE_MISMATCH"),
        Refusal::NoActiveVersion => conflict("NO_ACTIVE_VERSION"),
        Refusal::SnapshotsDisabled => conflict("SNAPSHOTS_DISABLED"),
        Refusal::SnapshotRequired(_) => conflict("SNAPSHOT_REQUIRED"),
        Refusal::SnapshotExists(_) => conflict("SNAPSHOT_EXISTS"),
        Refusal::CurrentSnapshotUnavailable(_) => conflict("CURRENT_SNAPSHOT_UNAVAILABLE"),
        Refusal::SessionEnded(_) => conflict("SESSION_ENDED"),
        Refusal::InvalidTransition(_) => conflict("INVALID_TRANSITION"),
        Refusal::CapturePending => conflict("CAPTURE_PENDING"),
        Refusal::NotRenewable => conflict("NOT_RENEWABLE"),
        Refusal::SnapshotConflict => conflict("SNAPSHOT_CONFLICT"),
        Refusal::TooManyComponents => conflict("TOO_MANY_COMPONENTS"),
        Refusal::StaleFencingToken => {
            Code::Gate("STALE_FENCING_TOKEN", StatusCode::PRECONDITION_FAILED)
        }
        Refusal::ComponentsMissing(_) => {
            Code::Gate("COMPONENTS_MISSING", StatusCode::UNPROCESSABLE_ENTITY)
        }
        Refusal::ParticipantFailed(_) => Code::Gate("PARTICIPANT_FAILED", StatusCode::BAD_GATEWAY),
    }
}

/// What a program needs to act on the refusal.
fn member(refusal: &Refusal) -> Option<(&'static str, Value)> {
    match refusal {
        Refusal::Blocked(holder) => Some(("blockedBy", views::holder(holder))),
        Refusal::BaseMismatch(active) => Some(("activeVersion", views::version(*active))),
        Refusal::SessionEnded(state) => Some(("state", json!(state))),
        Refusal::ComponentsMissing(names) => Some(("missing", json!(names))),
        _ => None,
    }
}
