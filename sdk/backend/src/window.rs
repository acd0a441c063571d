// SPDX-License-Identifier: BSD-3-Clause
//! Where windows and buckets begin and end.

use std::ops::Range;

use crate::{Error, Grid, Instant, Result, Tumbling, Window};

/// A window at one moment.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Bounds {
    /// The start that a reading reports. A sliding window excludes it.
    pub start: Instant,
    /// The end that a reading reports.
    pub end: Instant,
    /// The earliest time inside the window. Everything from here on counts.
    pub first: Instant,
    /// The start of the current bucket, or now for a sliding window.
    pub slot: Instant,
}

impl Window {
    /// The window at `now`. It fails only for a calendar that does not cover `now`.
    pub fn bounds(&self, now: Instant) -> Result<Bounds> {
        match self {
            Window::Sliding(length_ms) => {
                let start = now - *length_ms as i64;
                Ok(Bounds { start, end: now, first: start + 1, slot: now })
            }
            Window::Tumbling(tumbling) => tumbling.bounds(now).ok_or_else(|| {
                Error::unavailable("the store's clock is outside the calendar; check both clocks")
            }),
        }
    }

    /// The longest that an event can stay in the window.
    pub fn span_ms(&self) -> u64 {
        self.span_with(|lengths| lengths.max())
    }

    /// Months and daylight-saving days vary, and only their shortest is held against a retention.
    pub(crate) fn shortest_span_ms(&self) -> u64 {
        self.span_with(|lengths| lengths.min())
    }

    fn span_with(&self, pick: fn(&mut dyn Iterator<Item = u64>) -> Option<u64>) -> u64 {
        let Tumbling { grid, buckets } = match self {
            Window::Sliding(length_ms) => return *length_ms,
            Window::Tumbling(tumbling) => tumbling,
        };
        let bucket_ms = match grid {
            Grid::Fixed(length_ms) => *length_ms,
            Grid::Calendar(calendar) => {
                let mut lengths = calendar.starts.windows(2).map(|pair| pair[1].abs_diff(pair[0]));
                pick(&mut lengths).unwrap_or(0)
            }
        };
        bucket_ms.saturating_mul(u64::from(*buckets))
    }

    /// The times at which a calendar window has [bounds](Self::bounds). Other windows always do.
    pub fn calendar_cover(&self) -> Option<Range<Instant>> {
        let Window::Tumbling(Tumbling { grid: Grid::Calendar(calendar), buckets }) = self else {
            return None;
        };
        let ends = calendar.starts.get(*buckets as usize - 1).zip(calendar.starts.last());
        Some(ends.map_or(0..0, |(first, last)| *first..*last))
    }

    /// The grid of a tumbling window.
    pub fn grid(&self) -> Option<&Grid> {
        match self {
            Window::Sliding(_) => None,
            Window::Tumbling(tumbling) => Some(&tumbling.grid),
        }
    }

    /// Whether both are one window, though their calendars may list different ranges.
    pub fn is_same(&self, other: &Window) -> bool {
        match (self, other) {
            (Window::Tumbling(one), Window::Tumbling(other)) => {
                one.buckets == other.buckets && one.grid.is_same(&other.grid)
            }
            _ => self == other,
        }
    }
}

impl Tumbling {
    fn bounds(&self, now: Instant) -> Option<Bounds> {
        let earlier = self.buckets.checked_sub(1)?;
        let (start, slot, end) = match &self.grid {
            Grid::Fixed(length_ms) => {
                let (slot, length) = (self.grid.bucket_start(now)?, *length_ms as i64);
                (slot - i64::from(earlier) * length, slot, slot + length)
            }
            Grid::Calendar(calendar) => {
                let starts = &calendar.starts;
                let current = starts.partition_point(|&start| start <= now).checked_sub(1)?;
                let oldest = current.checked_sub(earlier as usize)?;
                (starts[oldest], starts[current], *starts.get(current + 1)?)
            }
        };
        Some(Bounds { start, end, first: start, slot })
    }
}

impl Grid {
    /// The start of the bucket that holds `at`, unless it is outside a calendar.
    pub fn bucket_start(&self, at: Instant) -> Option<Instant> {
        match self {
            Grid::Fixed(length_ms) => Some(at - at.rem_euclid(*length_ms as i64)),
            Grid::Calendar(calendar) => {
                let next = calendar.starts.partition_point(|&start| start <= at);
                calendar.starts.get(next)?;
                Some(calendar.starts[next.checked_sub(1)?])
            }
        }
    }

    /// The end of the bucket that holds `at`, unless it is beyond a calendar.
    pub fn bucket_end(&self, at: Instant) -> Option<Instant> {
        match self {
            Grid::Fixed(length_ms) => Some(self.bucket_start(at)? + *length_ms as i64),
            Grid::Calendar(calendar) => {
                calendar.starts.get(calendar.starts.partition_point(|&start| start <= at)).copied()
            }
        }
    }

    /// Whether both have the same boundaries, though calendars may list different ranges.
    pub fn is_same(&self, other: &Grid) -> bool {
        match (self, other) {
            (Grid::Calendar(one), Grid::Calendar(other)) => one.name == other.name,
            _ => self == other,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Calendar;

    fn edges(window: &Window, now: Instant) -> Option<(Instant, Instant, Instant)> {
        window.bounds(now).ok().map(|bounds| (bounds.first, bounds.slot, bounds.end))
    }

    #[test]
    fn a_sliding_window_excludes_its_start() {
        let bounds = Window::Sliding(100).bounds(1000).unwrap();
        assert_eq!(bounds, Bounds { start: 900, end: 1000, first: 901, slot: 1000 });
    }

    #[test]
    fn a_fixed_window_turns_over_on_its_boundary() {
        let window = Window::Tumbling(Tumbling { grid: Grid::Fixed(100), buckets: 3 });
        assert_eq!(edges(&window, 999), Some((700, 900, 1000)));
        assert_eq!(edges(&window, 1000), Some((800, 1000, 1100)));
    }

    #[test]
    fn a_calendar_window_fails_outside_its_boundaries() {
        let grid = Grid::Calendar(Calendar { name: "uneven".into(), starts: vec![0, 24, 47, 72] });
        let window = Window::Tumbling(Tumbling { grid, buckets: 2 });
        assert_eq!(edges(&window, 23), None);
        assert_eq!(edges(&window, 24), Some((0, 24, 47)));
        assert_eq!(edges(&window, 71), Some((24, 47, 72)));
        assert_eq!(edges(&window, 72), None);
        assert_eq!(window.calendar_cover(), Some(24..72));
        assert_eq!((window.shortest_span_ms(), window.span_ms()), (46, 50));
    }
}
