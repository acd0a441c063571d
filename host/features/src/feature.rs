// SPDX-License-Identifier: BSD-3-Clause
//! One feature: what it counts, over which windows, and where.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Serialize, Serializer};
use velocity_sandbox::WindowType;
use velocity_sandbox::contract::{self, Aggregation};

use crate::buckets::Buckets;
use crate::keyword;
use crate::length::Length;
use crate::zone::Zone;

/// A window or a bucket, as the file gives it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Window {
    /// The file's own text, which replies use.
    pub spelling: String,
    /// What the text means.
    pub length: Length,
}

impl Window {
    /// Whether a caller's spelling, such as `60s` or `PT1M`, names this window.
    pub fn is_named(&self, spelling: &str) -> bool {
        self.spelling == spelling || spelling.parse() == Ok(self.length)
    }
}

impl Serialize for Window {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.spelling)
    }
}

/// A feature's `where`: an event counts if each dimension named here has one of its values.
pub type Filter = BTreeMap<String, BTreeSet<String>>;

/// A definition that its backend can serve. It serializes as an entry of a feature file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Feature {
    /// Unique in its set.
    pub name: String,
    /// The subject type.
    pub subject: String,
    /// The dimension that gives the subject's value, if that is not the event's own subject.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    /// The dimensions that split the value. Sorted, so that the file's order changes no hash.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub per: Vec<String>,
    /// Which events count. If it is empty, all do.
    #[serde(rename = "where", skip_serializing_if = "Filter::is_empty")]
    pub filter: Filter,
    /// What the feature makes of its events.
    #[serde(serialize_with = "keyword::serialize")]
    pub aggregation: Aggregation,
    /// The dimension whose values are counted. Only a distinct feature has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dimension: Option<String>,
    /// How the windows move.
    #[serde(serialize_with = "keyword::serialize")]
    pub window_type: WindowType,
    /// In the file's order, which is also that of the series. At least one, and no two alike.
    pub windows: Vec<Window>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) bucket: Option<Window>,
    #[serde(skip_serializing_if = "Zone::is_utc")]
    pub(crate) timezone: Zone,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) distinct_threshold: Option<u64>,
    /// The backend's name, also where the file leaves it out.
    pub backend: String,
    /// Where a tumbling distinct bucket becomes a sketch, clamped by the backend. Otherwise 0.
    #[serde(skip)]
    pub exact_limit: u32,
    /// 12 hex characters that change with any part of the definition.
    #[serde(skip)]
    pub definition: String,
    /// Names the stored data. It covers the name and what is counted, but not the windows, their
    /// buckets and time zone, the threshold or the backend.
    #[serde(skip)]
    pub series_id: [u8; 16],
}

impl Feature {
    /// The index of the window that a caller's spelling, such as `60s` or `PT1M`, names.
    pub fn window_index(&self, spelling: &str) -> Option<usize> {
        self.windows.iter().position(|window| window.is_named(spelling))
    }

    /// How far back its longest window can reach.
    pub fn span_ms(&self) -> i64 {
        self.windows.iter().map(|window| window.length.longest_ms()).max().unwrap_or(0) as i64
    }

    /// What the backend stores for this feature.
    ///
    /// Calendars reach at least five weeks past `now_ms`, so a process that runs for longer must
    /// ask again before then.
    pub fn series(&self, now_ms: i64) -> contract::Series {
        contract::Series {
            id: u128::from_be_bytes(self.series_id).into(),
            aggregation: self.aggregation,
            windows: self.windows.iter().map(|window| self.stored(window, now_ms)).collect(),
            exact_limit: self.exact_limit,
        }
    }

    fn stored(&self, window: &Window, now_ms: i64) -> contract::Window {
        match self.window_type {
            WindowType::Sliding => contract::Window::Sliding(window.length.longest_ms()),
            WindowType::Tumbling => {
                let bucket = self.bucket.as_ref().unwrap_or(window);
                let buckets = Buckets::of(window.length, bucket.length, &self.timezone)
                    .expect("parsing checked that the bucket divides every window");
                contract::Window::Tumbling(buckets.around(now_ms))
            }
        }
    }
}
