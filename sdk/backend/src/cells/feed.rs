// SPDX-License-Identifier: BSD-3-Clause
//! What the cells of one series must keep.

use crate::{Aggregation, Instant, Track, Window};

/// What the cells of one series must keep, to serve all of its windows.
///
/// A cell has one history for all tracks. An event is filed under the latest of the tracks' slots,
/// which is on the same side of every boundary as the event itself.
#[derive(Debug, Clone)]
pub struct Feed {
    pub(super) aggregation: Aggregation,
    pub(super) exact_limit: u32,
    /// Each with its name.
    pub(super) tracks: Vec<(String, Track)>,
    pub(super) span_ms: i64,
}

impl Feed {
    pub(super) fn new<'a>(
        aggregation: Aggregation,
        exact_limit: u32,
        windows: impl IntoIterator<Item = &'a Window>,
    ) -> Self {
        let tracks = Track::serving(windows);
        let span_ms = tracks.iter().map(|track| track.span_ms as i64).max().unwrap_or(0);
        let tracks = tracks.into_iter().map(|track| (track.name(), track)).collect();
        Self { aggregation, exact_limit, tracks, span_ms }
    }

    /// The longest that an event stays in a window.
    pub fn span_ms(&self) -> i64 {
        self.span_ms
    }

    /// When an event of `at` has left every window.
    pub fn expiry(&self, at: Instant) -> Instant {
        self.slot(at) + self.span_ms
    }

    pub(super) fn is_sliding(&self) -> bool {
        self.tracks.iter().any(|(_, track)| track.grid.is_none())
    }

    /// The time under which an event of `at` is filed.
    pub(super) fn slot(&self, at: Instant) -> Instant {
        self.tracks.iter().filter_map(|(_, track)| track.slot(at)).max().unwrap_or(at)
    }

    /// The tracks whose windows still reach back to `at`, each with its name and its slot there.
    pub(super) fn live_slots(
        &self,
        at: Instant,
        now: Instant,
    ) -> impl Iterator<Item = (&str, &Track, Instant)> {
        self.tracks.iter().filter_map(move |(name, track)| {
            let slot = track.slot(at).filter(|slot| *slot > track.horizon(now))?;
            Some((name.as_str(), track, slot))
        })
    }

    /// The earliest time that no window can tell from `at` any more, unless none reaches so far.
    pub(super) fn live_slot(&self, at: Instant, now: Instant) -> Option<Instant> {
        self.live_slots(at, now).map(|(_, _, slot)| slot).max()
    }

    /// Whether the track of this name is fed, and its windows still reach back to `slot`.
    pub(super) fn is_live(&self, track_name: &str, slot: Instant, now: Instant) -> bool {
        self.tracks.iter().any(|(name, track)| name == track_name && slot > track.horizon(now))
    }

    /// The earliest time that a window may still reach back to.
    pub(super) fn first_live(&self, now: Instant) -> Instant {
        now - self.span_ms + 1
    }
}
