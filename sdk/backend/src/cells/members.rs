// SPDX-License-Identifier: BSD-3-Clause
//! The exact part of a distinct count.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::paged::{Loaded, try_all};
use super::tree::{Tree, Weighted};
use crate::{Hash, Instant, Sketch, Total};

/// When a member was last seen, and which.
pub(super) type Sighting = (Instant, Hash);

impl Weighted for () {}
impl Weighted for Instant {}

/// Each member with the slot in which it was last seen. Every window runs up to now, so its
/// members are those last seen in it.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Members {
    pub(super) last_seen: Tree<Hash, Instant>,
    pub(super) by_time: Tree<Sighting, ()>,
}

/// Sorts before every sighting of `at`.
pub(super) fn start_of(at: Instant) -> Sighting {
    (at, Hash::from(0))
}

impl Members {
    /// Notes a sighting, and says whether it is the member's latest yet.
    pub(super) fn see(&mut self, member: Hash, at: Instant) -> Loaded<bool> {
        let before = self.last_seen.update(member, |before| before.max(Some(at)))?;
        if before >= Some(at) {
            return Ok(false);
        }
        let removal = before.map(|before| self.by_time.remove((before, member)));
        self.by_time.update((at, member), |_| Some(()))?;
        removal.transpose()?;
        Ok(true)
    }

    pub(super) fn since(&mut self, first: Instant) -> Loaded<Total> {
        self.by_time.weight_from(start_of(first))
    }

    /// The first `limit` sightings from `from` on and before `end`.
    pub(super) fn list(
        &mut self,
        from: Sighting,
        end: Instant,
        limit: usize,
    ) -> Loaded<Vec<Sighting>> {
        let entries = self.by_time.list(from..start_of(end), limit)?;
        Ok(entries.into_iter().map(|(sighting, ())| sighting).collect())
    }

    pub(super) fn oldest_since(&mut self, first: Instant) -> Loaded<Option<Sighting>> {
        Ok(self.list(start_of(first), Instant::MAX, 1)?.pop())
    }

    /// A sketch of the members last seen in `range`.
    pub(super) fn sketch(&mut self, range: Range<Instant>) -> Loaded<Sketch> {
        let (mut sketch, mut room) = (Sketch::default(), usize::MAX);
        let range = start_of(range.start)..start_of(range.end);
        self.by_time.visit(&range, &mut room, &mut |((_, member), ())| sketch.insert(member))?;
        Ok(sketch)
    }

    pub(super) fn forget(&mut self, sighting: Sighting) -> Loaded<()> {
        self.by_time.remove(sighting)?;
        self.last_seen.remove(sighting.1).map(drop)
    }

    /// Forgets up to `limit` of the members last seen before `first`, and says how many.
    pub(super) fn trim(&mut self, first: Instant, limit: usize) -> Loaded<usize> {
        let expired = self.list(start_of(Instant::MIN), first, limit)?;
        try_all(expired.iter().map(|sighting| self.forget(*sighting)))?;
        Ok(expired.len())
    }
}
