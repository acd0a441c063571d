// SPDX-License-Identifier: BSD-3-Clause
//! All of counting, for a store that only has to keep values by key.
//!
//! A [`Cell`] is the history of one series for one subject, with every rule about windows, caps,
//! sketches, seeds and expiry. A [`Rulebook`] applies events to the cells and claims of any
//! [`CellStore`]. An operation reads a number of entries that is logarithmic in the cell's size.
//!
//! A cell can live in memory whole. To be stored, it goes into a [`Bundle`].

mod bundle;
mod cell;
mod distinct;
mod export;
mod feed;
mod members;
mod paged;
mod rulebook;
mod totals;
mod tree;

pub use bundle::{Bundle, ClosedBundle, Pages};
pub use cell::{Cell, CellKey};
pub use export::Export;
pub use feed::Feed;
pub use rulebook::{CellStore, Rulebook};

use crate::{Aggregation, Capabilities, ReadYourWrite, SlidingSupport, TumblingSupport};

/// The most members that a sliding window counts.
const DISTINCT_CAP: u64 = 10_000;

const DAY_MS: u64 = 86_400_000;

/// What cells can do. A backend adds what depends on its store.
pub fn capabilities() -> Capabilities {
    Capabilities {
        retention_ms: 3660 * DAY_MS,
        sliding: Some(SlidingSupport {
            aggregations: Aggregation::ALL,
            granularity_ms: 1,
            distinct_cap: DISTINCT_CAP,
        }),
        tumbling: Some(TumblingSupport {
            aggregations: Aggregation::ALL,
            granularity_ms: 1,
            max_buckets: 1_000,
            calendar: true,
            exact_limit_default: 10_000,
            exact_limit_max: 100_000,
        }),
        read_your_write: ReadYourWrite::Atomic,
        idempotency: true,
        atomic_fan_out: Some(u32::MAX.into()),
        ..Capabilities::default()
    }
}
