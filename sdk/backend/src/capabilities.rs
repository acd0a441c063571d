// SPDX-License-Identifier: BSD-3-Clause
//! What a backend declares, and the check of a series against it.

use crate::bindings::lifecycle::Capability;
use crate::{Aggregation, Error, Grid, Result, Series, Tally, Window};

/// What a backend can do. The default declares nothing; name only what holds, and end with
/// `..Capabilities::default()`.
#[derive(Debug, Clone, Default)]
pub struct Capabilities {
    /// The longest span of any window.
    pub retention_ms: u64,
    /// Sliding windows, if the backend has them.
    pub sliding: Option<SlidingSupport>,
    /// Tumbling windows, if the backend has them.
    pub tumbling: Option<TumblingSupport>,
    /// What an event's values say about its own write.
    pub read_your_write: ReadYourWrite,
    /// Claims are honoured.
    pub idempotency: bool,
    /// The most subjects that one event writes in one atomic step.
    pub atomic_fan_out: Option<u64>,
    /// What survives a crash. `None`: the state lives in the instance and ends with it.
    pub durability: Option<Durability>,
    /// Time comes from the store, not from the instance.
    pub store_clock: bool,
    /// How many instances serve best; 1 if absent.
    pub instances: Option<u64>,
    /// The most instances that may run. A backend whose state lives in the instance says 1.
    pub max_instances: Option<u64>,
    /// A default deadline for callers, if the usual second is too short.
    pub deadline_ms: Option<u64>,
    /// The sizes of payloads, if the backend keeps them.
    pub blobs: Option<BlobSupport>,
    /// How many instances serve best where it keeps the gate's payloads, if not `instances`.
    pub blob_instances: Option<u64>,
}

/// A backend's payloads.
#[derive(Debug, Clone)]
pub struct BlobSupport {
    /// The size of every chunk but a payload's last; at most 16 MiB.
    pub chunk_bytes: u64,
    /// The largest payload.
    pub max_bytes: u64,
}

/// A backend's sliding windows.
#[derive(Debug, Clone)]
pub struct SlidingSupport {
    /// What they can hold.
    pub aggregations: &'static [Aggregation],
    /// A window's length is a multiple of this.
    pub granularity_ms: u64,
    /// The most members that a window counts.
    pub distinct_cap: u64,
}

/// A backend's tumbling windows.
#[derive(Debug, Clone)]
pub struct TumblingSupport {
    /// What they can hold.
    pub aggregations: &'static [Aggregation],
    /// A fixed bucket's length is a multiple of this.
    pub granularity_ms: u64,
    /// The most buckets in one window.
    pub max_buckets: u64,
    /// Calendar grids work.
    pub calendar: bool,
    /// The members that a bucket keeps exactly, unless the feature says otherwise.
    pub exact_limit_default: u64,
    /// The most that a feature may ask for.
    pub exact_limit_max: u64,
}

/// What an event's values say about its own write.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum ReadYourWrite {
    /// They may lag it.
    #[default]
    BestEffort = 1,
    /// They include it, and perhaps later writes.
    Snapshot = 2,
    /// They are the values just after it: N concurrent events get the counts 1 to N.
    Atomic = 3,
}

/// What survives a crash of the store.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Durability {
    /// All but, perhaps, the last writes.
    MayLoseLastWrites = 1,
    /// Every write that was acknowledged.
    LosesNothing = 2,
}

impl Aggregation {
    /// Every aggregation.
    pub const ALL: &'static [Self] = &[Self::Count, Self::Sum, Self::Distinct];

    fn name(self) -> &'static str {
        match self {
            Self::Count => "count",
            Self::Sum => "sum",
            Self::Distinct => "distinct",
        }
    }
}

impl Capabilities {
    /// The contract's open list, in which 0 and absence mean the same.
    pub(crate) fn to_list(&self) -> Vec<Capability> {
        let mut list = Vec::new();
        let mut declare = |name: &str, value: u64| {
            list.extend((value != 0).then(|| Capability { name: name.to_owned(), value }));
        };
        declare("retention-ms", self.retention_ms);
        if let Some(sliding) = &self.sliding {
            for aggregation in sliding.aggregations {
                declare(&format!("sliding.{}", aggregation.name()), 1);
            }
            declare("sliding.granularity-ms", sliding.granularity_ms);
            declare("sliding.distinct-cap", sliding.distinct_cap);
        }
        if let Some(tumbling) = &self.tumbling {
            for aggregation in tumbling.aggregations {
                declare(&format!("tumbling.{}", aggregation.name()), 1);
            }
            declare("tumbling.granularity-ms", tumbling.granularity_ms);
            declare("tumbling.max-buckets", tumbling.max_buckets);
            declare("tumbling.calendar", tumbling.calendar.into());
            declare("tumbling.exact-limit-default", tumbling.exact_limit_default);
            declare("tumbling.exact-limit-max", tumbling.exact_limit_max);
        }
        declare("read-your-write", self.read_your_write as u64);
        declare("idempotency", self.idempotency.into());
        declare("atomic-fan-out", self.atomic_fan_out.unwrap_or(0));
        declare("durability", self.durability.map_or(0, |durability| durability as u64));
        declare("store-clock", self.store_clock.into());
        declare("instances", self.instances.unwrap_or(0));
        declare("max-instances", self.max_instances.unwrap_or(0));
        declare("deadline-ms", self.deadline_ms.unwrap_or(0));
        declare("blobs.instances", self.blob_instances.unwrap_or(0));
        if let Some(blobs) = &self.blobs {
            declare("blobs.chunk-bytes", blobs.chunk_bytes);
            declare("blobs.max-bytes", blobs.max_bytes);
        }
        list
    }

    pub(crate) fn check(&self, series: &Series) -> Result<()> {
        let windows = series.windows.len();
        require((1..=Tally::MAX_WINDOWS).contains(&windows), "this many windows in a series")?;
        series.windows.iter().try_for_each(|window| self.check_window(series, window))
    }

    fn check_window(&self, series: &Series, window: &Window) -> Result<()> {
        let is_multiple = |length: u64, unit: u64| length > 0 && length.is_multiple_of(unit.max(1));
        match window {
            Window::Sliding(length_ms) => {
                let support = self.sliding.as_ref().ok_or_else(|| lacks("sliding windows"))?;
                require(support.aggregations.contains(&series.aggregation), "this aggregation")?;
                require(is_multiple(*length_ms, support.granularity_ms), "this window length")?;
            }
            Window::Tumbling(tumbling) => {
                let support = self.tumbling.as_ref().ok_or_else(|| lacks("tumbling windows"))?;
                require(support.aggregations.contains(&series.aggregation), "this aggregation")?;
                let buckets = u64::from(tumbling.buckets);
                require((1..=support.max_buckets).contains(&buckets), "this many buckets")?;
                match &tumbling.grid {
                    Grid::Fixed(length_ms) => {
                        require(is_multiple(*length_ms, support.granularity_ms), "this bucket")?;
                    }
                    Grid::Calendar(_) => require(support.calendar, "calendar windows")?,
                }
                let is_distinct = series.aggregation == Aggregation::Distinct;
                let fits = u64::from(series.exact_limit) <= support.exact_limit_max;
                require(fits || !is_distinct, "an exact limit this high")?;
            }
        }
        require(window.shortest_span_ms() <= self.retention_ms, "a window this long")
    }
}

fn require(holds: bool, what: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(lacks(what)) }
}

fn lacks(what: &str) -> Error {
    Error::unsupported(format!("this backend does not support {what}"))
}
