// SPDX-License-Identifier: BSD-3-Clause
//! Published snapshots, and which one a reader gets.

use serde::{Deserialize, Serialize};

use super::{Component, Kind, Refusal, Resource, Session, State, Time, Version};

/// A published snapshot. It never changes.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Manifest {
    /// The version that it holds.
    pub version: Version,
    /// When its session completed.
    pub published_at: Time,
    /// By name.
    pub components: Vec<Component>,
}

/// Which snapshot a reader wants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Selector {
    /// This version's.
    Version(Version),
    /// The active version's.
    Current {
        /// Whether an open write is a reason to refuse.
        reject_during_write: bool,
    },
    /// The highest that is stored.
    Latest {
        /// Whether an open write is a reason to refuse.
        reject_during_write: bool,
    },
}

impl Manifest {
    pub(super) fn published_by(session: &Session) -> Option<Self> {
        let ending = session.ending.filter(|ending| ending.state == State::Completed)?;
        let components = session.components.clone();
        Some(Self { version: session.version, published_at: ending.at, components })
    }
}

impl Resource {
    /// The version whose manifest answers. Below the latest snapshot, it may turn out to be a gap.
    pub(crate) fn select(&self, selector: Selector) -> Result<Version, Refusal> {
        self.require_snapshots()?;
        let active_version = |reject_during_write| {
            let active = self.active_version.ok_or(Refusal::NoActiveVersion)?;
            if reject_during_write {
                self.require_none(Kind::Write)?;
            }
            Ok(active)
        };
        match selector {
            Selector::Version(version) if Some(version) <= self.latest_snapshot => Ok(version),
            Selector::Version(_) => Err(Refusal::SnapshotNotFound),
            Selector::Current { reject_during_write } => {
                let active = active_version(reject_during_write)?;
                let current = self.latest_snapshot.filter(|latest| *latest == active);
                current.ok_or(Refusal::CurrentSnapshotUnavailable(active))
            }
            Selector::Latest { reject_during_write } => {
                active_version(reject_during_write)?;
                self.latest_snapshot.ok_or(Refusal::SnapshotNotFound)
            }
        }
    }
}
