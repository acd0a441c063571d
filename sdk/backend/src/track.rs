// SPDX-License-Identifier: BSD-3-Clause
//! The runs of history that a series needs.

use crate::{Grid, Instant, Window};

/// One run of a cell's history, at one resolution. All the sliding windows of a series read one
/// track, and so do all its tumbling windows on one grid.
///
/// ```
/// use velocity_backend_sdk::{Grid, Track, Tumbling, Window};
///
/// let minutes = |buckets| Window::Tumbling(Tumbling { grid: Grid::Fixed(60_000), buckets });
/// let tracks = Track::serving(&[minutes(1), minutes(5)]);
/// assert_eq!(tracks.len(), 1);
/// assert_eq!((tracks[0].slot(125_000), tracks[0].span_ms), (Some(120_000), 300_000));
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Track {
    /// Its buckets, or `None` if it keeps each millisecond.
    pub grid: Option<Grid>,
    /// A slot is in no window once this long has passed since it began.
    pub span_ms: u64,
}

impl Track {
    /// The tracks that serve `windows`.
    pub fn serving<'a>(windows: impl IntoIterator<Item = &'a Window>) -> Vec<Track> {
        let mut tracks: Vec<Track> = Vec::new();
        for window in windows {
            match tracks.iter_mut().find(|track| track.serves(window)) {
                Some(track) => track.extend_to(window),
                None => {
                    tracks.push(Track { grid: window.grid().cloned(), span_ms: window.span_ms() });
                }
            }
        }
        tracks
    }

    /// Whether `window` reads this track.
    pub fn serves(&self, window: &Window) -> bool {
        match (&self.grid, window.grid()) {
            (Some(own), Some(other)) => own.is_same(other),
            (own, other) => own.is_none() && other.is_none(),
        }
    }

    /// Tells the track from the others of its series, and never changes, so it can be stored.
    pub fn name(&self) -> String {
        match &self.grid {
            None => "ms".to_owned(),
            Some(Grid::Fixed(length_ms)) => length_ms.to_string(),
            Some(Grid::Calendar(calendar)) => format!("@{}", calendar.name),
        }
    }

    /// The time under which the track keeps an event of `at`, unless it is outside a calendar.
    pub fn slot(&self, at: Instant) -> Option<Instant> {
        self.grid.as_ref().map_or(Some(at), |grid| grid.bucket_start(at))
    }

    /// Slots at or before this time can be freed.
    pub fn horizon(&self, now: Instant) -> Instant {
        now - self.span_ms as i64
    }

    fn extend_to(&mut self, window: &Window) {
        self.span_ms = self.span_ms.max(window.span_ms());
        if let (Some(Grid::Calendar(own)), Some(Grid::Calendar(other))) =
            (&mut self.grid, window.grid())
        {
            own.starts.extend(&other.starts);
            own.starts.sort_unstable();
            own.starts.dedup();
        }
    }
}
