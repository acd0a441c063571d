// SPDX-License-Identifier: BSD-3-Clause
//! What a resource is created with, and keeps.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::Kind;

/// A resource's rules for snapshots.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Policy {
    /// `None` if the resource only coordinates writes and live reads.
    pub snapshots: Option<Snapshots>,
}

/// How snapshots and writes get along.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Snapshots {
    /// Whether a version may go without a snapshot.
    pub missing: MissingSnapshot,
    /// Who gives way when a writer meets a snapshot session.
    pub writer: WriterDuringSnapshot,
    /// What every snapshot must contain.
    pub components: BTreeSet<String>,
    /// Who is called to produce a snapshot, in this order.
    pub participants: Vec<String>,
}

/// Whether a version may go without a snapshot.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum MissingSnapshot {
    /// It may.
    #[default]
    AllowGap,
    /// No write begins until the active version has one.
    RequireCurrent,
}

/// Who gives way when a writer meets a snapshot session.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum WriterDuringSnapshot {
    /// The writer is refused.
    #[default]
    BlockWriter,
    /// The snapshot session ends, and publishes nothing.
    InvalidateSnapshot,
}

impl Snapshots {
    /// A writer that must wait for a snapshot cannot also be allowed to cancel it.
    pub(crate) fn is_contradictory(&self) -> bool {
        self.missing == MissingSnapshot::RequireCurrent
            && self.writer == WriterDuringSnapshot::InvalidateSnapshot
    }
}

impl Policy {
    /// Whether an open session of one kind keeps one of another kind from beginning.
    pub fn blocks(&self, open: Kind, wanted: Kind) -> bool {
        match (open, wanted) {
            (Kind::Recovery, _) => true,
            (_, Kind::Recovery) => false,
            (Kind::Snapshot, Kind::Write) => self
                .snapshots
                .as_ref()
                .is_some_and(|snapshots| snapshots.writer == WriterDuringSnapshot::BlockWriter),
            (Kind::Write, _) | (Kind::Read, Kind::Write) | (Kind::Snapshot, Kind::Snapshot) => true,
            (Kind::Read, _) | (Kind::Snapshot, Kind::Read) => false,
        }
    }

    /// Who is called to produce a snapshot.
    pub(crate) fn participants(&self) -> &[String] {
        self.snapshots.as_ref().map_or(&[], |snapshots| &snapshots.participants)
    }

    /// What every snapshot must contain.
    pub(crate) fn components(&self) -> impl Iterator<Item = &String> {
        self.snapshots.iter().flat_map(|snapshots| &snapshots.components)
    }
}
