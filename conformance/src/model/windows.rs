// SPDX-License-Identifier: BSD-3-Clause
//! Where the contract puts a window. This shares no code with any backend or with the host.

use velocity_sandbox::contract::{Grid, Instant, Tumbling, Window};

/// A window at one moment.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Edges {
    pub(crate) start: Instant,
    pub(crate) end: Instant,
    /// The first millisecond inside.
    pub(crate) first: Instant,
}

/// Absent if the window's calendar does not cover `now`.
pub(crate) fn edges(window: &Window, now: Instant) -> Option<Edges> {
    match window {
        Window::Sliding(length_ms) => {
            let start = now - *length_ms as i64;
            Some(Edges { start, end: now, first: start + 1 })
        }
        Window::Tumbling(Tumbling { grid, buckets }) => {
            let (mut start, end) = bucket(grid, now)?;
            for _ in 1..*buckets {
                (start, _) = bucket(grid, start - 1)?;
            }
            Some(Edges { start, end, first: start })
        }
    }
}

/// The start and the end of the bucket that holds `at`.
pub(super) fn bucket(grid: &Grid, at: Instant) -> Option<(Instant, Instant)> {
    match grid {
        Grid::Fixed(length_ms) => {
            let length_ms = *length_ms as i64;
            let number = at.div_euclid(length_ms);
            Some((number * length_ms, (number + 1) * length_ms))
        }
        Grid::Calendar(calendar) => {
            let mut buckets = calendar.starts.array_windows().map(|&[start, end]| (start, end));
            buckets.find(|&(start, end)| (start..end).contains(&at))
        }
    }
}

/// The least that "one span" can mean for this window.
pub(super) fn shortest_span_ms(window: &Window) -> i64 {
    match window {
        Window::Sliding(length_ms) => *length_ms as i64,
        Window::Tumbling(Tumbling { grid, buckets }) => {
            let bucket_ms = match grid {
                Grid::Fixed(length_ms) => *length_ms as i64,
                Grid::Calendar(calendar) => {
                    let lengths = calendar.starts.array_windows().map(|[start, end]| end - start);
                    lengths.min().unwrap_or(0)
                }
            };
            bucket_ms * i64::from(*buckets)
        }
    }
}

/// Names the window for people, and is equal exactly for the same windows.
pub(crate) fn describe(window: &Window) -> String {
    match window {
        Window::Sliding(length_ms) => format!("sliding {length_ms} ms"),
        Window::Tumbling(Tumbling { grid: Grid::Fixed(length_ms), buckets }) => {
            format!("tumbling {buckets} x {length_ms} ms")
        }
        Window::Tumbling(Tumbling { grid: Grid::Calendar(calendar), buckets }) => {
            format!("tumbling {buckets} x {}", calendar.name)
        }
    }
}
