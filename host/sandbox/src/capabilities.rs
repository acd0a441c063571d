// SPDX-License-Identifier: BSD-3-Clause
//! A typed view of the open list that a backend declares.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::contract::{Aggregation, Window};

/// How a series' windows move.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum WindowType {
    /// `(now - length, now]`.
    Sliding,
    /// Whole buckets: `[start, end)`.
    Tumbling,
}

impl From<&Window> for WindowType {
    fn from(window: &Window) -> Self {
        match window {
            Window::Sliding(_) => Self::Sliding,
            Window::Tumbling(_) => Self::Tumbling,
        }
    }
}

/// What an event's own reply shows of its write. Later cases promise more.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ReadYourWrite {
    /// The values may lack the write.
    BestEffort,
    /// The values include the write, and perhaps later ones.
    Snapshot,
    /// The values are those just after the write.
    Atomic,
}

/// What a crash can lose. Later cases lose less.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Durability {
    /// The state lives in the instance and ends with it.
    Instance,
    /// A store's crash can lose its last writes.
    Lossy,
    /// No acknowledged write is lost.
    Durable,
}

/// What a backend says that it can do. `wit/lifecycle.wit` defines each name.
///
/// An accessor gives `None` or `false` for what is not declared.
///
/// ```
/// use velocity_sandbox::{Capabilities, WindowType, contract::Aggregation};
///
/// let declared = Capabilities::from_iter([("sliding.count", 1), ("retention-ms", 60_000)]);
/// assert!(declared.supports(WindowType::Sliding, Aggregation::Count));
/// assert!(!declared.supports(WindowType::Sliding, Aggregation::Sum));
/// assert_eq!(declared.retention_ms(), Some(60_000));
/// ```
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Capabilities {
    declared: BTreeMap<String, u64>,
}

impl<Name: Into<String>> FromIterator<(Name, u64)> for Capabilities {
    fn from_iter<Pairs: IntoIterator<Item = (Name, u64)>>(pairs: Pairs) -> Self {
        let declared = pairs.into_iter().map(|(name, value)| (name.into(), value));
        Self { declared: declared.collect() }
    }
}

impl Capabilities {
    /// The whole list in name order, with the names that this host does not know.
    pub fn iter(&self) -> impl Iterator<Item = (&str, u64)> {
        self.declared.iter().map(|(name, value)| (name.as_str(), *value))
    }

    /// The value declared under any name.
    pub fn get(&self, name: &str) -> Option<u64> {
        self.declared.get(name).copied()
    }

    /// Zero says the same as silence, which also keeps it out of callers' divisions.
    fn positive(&self, name: &str) -> Option<u64> {
        self.get(name).filter(|value| *value > 0)
    }

    fn flag(&self, name: &str) -> bool {
        self.positive(name).is_some()
    }

    /// Whether the backend keeps this kind of series.
    pub fn supports(&self, window_type: WindowType, aggregation: Aggregation) -> bool {
        self.flag(match (window_type, aggregation) {
            (WindowType::Sliding, Aggregation::Count) => "sliding.count",
            (WindowType::Sliding, Aggregation::Sum) => "sliding.sum",
            (WindowType::Sliding, Aggregation::Distinct) => "sliding.distinct",
            (WindowType::Tumbling, Aggregation::Count) => "tumbling.count",
            (WindowType::Tumbling, Aggregation::Sum) => "tumbling.sum",
            (WindowType::Tumbling, Aggregation::Distinct) => "tumbling.distinct",
        })
    }

    /// The longest span of any window.
    pub fn retention_ms(&self) -> Option<u64> {
        self.positive("retention-ms")
    }

    /// A sliding window's length, or a fixed bucket's, is a multiple of this.
    pub fn granularity_ms(&self, window_type: WindowType) -> Option<u64> {
        self.positive(match window_type {
            WindowType::Sliding => "sliding.granularity-ms",
            WindowType::Tumbling => "tumbling.granularity-ms",
        })
    }

    /// The most members that a sliding window counts.
    pub fn distinct_cap(&self) -> Option<u64> {
        self.positive("sliding.distinct-cap")
    }

    /// The most buckets in one tumbling window.
    pub fn max_buckets(&self) -> Option<u64> {
        self.positive("tumbling.max-buckets")
    }

    /// Whether tumbling windows may follow a calendar.
    pub fn calendar(&self) -> bool {
        self.flag("tumbling.calendar")
    }

    /// Where a tumbling distinct bucket becomes a sketch, unless a feature says otherwise.
    pub fn exact_limit_default(&self) -> Option<u64> {
        self.get("tumbling.exact-limit-default")
    }

    /// The highest limit that a feature may ask for.
    pub fn exact_limit_max(&self) -> Option<u64> {
        self.get("tumbling.exact-limit-max")
    }

    /// What a reply shows of its own write. A level that this host does not know promises nothing.
    pub fn read_your_write(&self) -> Option<ReadYourWrite> {
        match self.get("read-your-write")? {
            1 => Some(ReadYourWrite::BestEffort),
            2 => Some(ReadYourWrite::Snapshot),
            3 => Some(ReadYourWrite::Atomic),
            _ => None,
        }
    }

    /// Whether claims are honoured.
    pub fn idempotency(&self) -> bool {
        self.flag("idempotency")
    }

    /// The most subjects that one event writes in one atomic step.
    pub fn atomic_fan_out(&self) -> Option<u64> {
        self.positive("atomic-fan-out")
    }

    /// What a crash can lose. A level that this host does not know promises nothing.
    pub fn durability(&self) -> Durability {
        match self.get("durability") {
            Some(1) => Durability::Lossy,
            Some(2) => Durability::Durable,
            _ => Durability::Instance,
        }
    }

    /// Whether time comes from the store, not from the instance.
    pub fn store_clock(&self) -> bool {
        self.flag("store-clock")
    }

    /// How many instances serve best: at least 1, and at most [`Self::max_instances`].
    pub fn instances(&self) -> u64 {
        let best = self.positive("instances").unwrap_or(1);
        best.min(self.max_instances().unwrap_or(best))
    }

    /// How many instances serve best for the gate's payloads, if not [`Self::instances`].
    pub fn blob_instances(&self) -> Option<u64> {
        self.positive("blobs.instances")
    }

    /// The most instances that may run.
    pub fn max_instances(&self) -> Option<u64> {
        self.positive("max-instances")
    }

    /// The default deadline for callers, if the usual one is too short.
    pub fn deadline(&self) -> Option<Duration> {
        self.positive("deadline-ms").map(Duration::from_millis)
    }

    /// The size of a payload's chunks. One that the contract does not allow promises nothing.
    pub fn blob_chunk_bytes(&self) -> Option<u64> {
        self.positive("blobs.chunk-bytes").filter(|bytes| *bytes <= 16 << 20)
    }

    /// The largest payload.
    pub fn blob_max_bytes(&self) -> Option<u64> {
        self.positive("blobs.max-bytes")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn zeros_and_unknown_levels_promise_nothing_but_stay_listed() {
        let pairs = [("durability", 9), ("idempotency", 0), ("novel", 7), ("read-your-write", 4)];
        let declared = Capabilities::from_iter(pairs);
        assert_eq!(declared.durability(), Durability::Instance);
        assert_eq!(declared.read_your_write(), None);
        assert!(!declared.idempotency());
        assert!(declared.iter().eq(pairs));
    }

    #[test]
    fn the_best_pool_size_respects_the_largest() {
        assert_eq!(Capabilities::default().instances(), 1);
        let declared = Capabilities::from_iter([("instances", 8), ("max-instances", 2)]);
        assert_eq!(declared.instances(), 2);
    }
}
