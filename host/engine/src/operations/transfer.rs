// SPDX-License-Identifier: BSD-3-Clause
//! The lines of an export, which a seed reads back.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use velocity_sandbox::contract::{Grid, Hash, Tumbling, Window};

/// The version of these lines.
pub(super) const FORMAT: u32 = 1;

/// One line of an export: an object with one member, whose name is the line's kind.
#[derive(Serialize, Deserialize)]
#[serde(transparent)]
pub struct ExportLine(pub(super) Line);

impl ExportLine {
    /// The names of the kinds.
    pub const KINDS: &[&str] = &["export", "series", "entry", "unmovable", "end"];
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase", deny_unknown_fields)]
pub(super) enum Line {
    /// The first line. `audit_id` and `at` are those of the export's entry in the audit log.
    Export {
        format: u32,
        namespace: String,
        fingerprint: Hex,
        version: String,
        audit_id: u64,
        at: String,
    },
    /// Comes before a feature's entries.
    Series(Series),
    Entry(Entry),
    Unmovable(Unmovable),
    /// The last line, without which the export is cut short.
    End {
        entries: u64,
        unmovable: u64,
    },
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Series {
    pub(super) feature: String,
    pub(super) id: Hex,
    pub(super) backend: String,
    /// By the [`shape`] of each window.
    pub(super) complete_since: BTreeMap<String, Text<jiff::Timestamp>>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Entry {
    pub(super) feature: String,
    pub(super) subject_hash: Hex,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) per_hash: Option<Hex>,
    pub(super) start: Text<jiff::Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) value: Option<Text<i128>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) member_hashes: Option<Vec<Hex>>,
}

/// State that an export does not carry.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Unmovable {
    /// Whose state it is.
    pub feature: String,
    /// How much of it, and why.
    pub reason: String,
}

/// Names a window whatever its spelling, and tells it from one with other buckets or another zone.
pub(super) fn shape(window: &Window) -> String {
    match window {
        Window::Sliding(length_ms) => format!("last {length_ms}ms"),
        Window::Tumbling(Tumbling { grid: Grid::Fixed(bucket_ms), buckets }) => {
            format!("{buckets} of {bucket_ms}ms")
        }
        Window::Tumbling(Tumbling { grid: Grid::Calendar(calendar), buckets }) => {
            format!("{buckets} of {}", calendar.name)
        }
    }
}

/// A value that is written as a string.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Text<T>(pub(super) T);

impl<T: Display> Serialize for Text<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&self.0)
    }
}

impl<'de, T: FromStr> Deserialize<'de> for Text<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let parsed = String::deserialize(deserializer)?.parse();
        parsed.map(Self).map_err(|_| serde::de::Error::custom("a malformed value"))
    }
}

/// A hash as 32 hex digits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Hex(pub(super) Hash);

impl Serialize for Hex {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("{:032x}", u128::from(self.0)))
    }
}

impl<'de> Deserialize<'de> for Hex {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut bytes = [0; 16];
        hex::decode_to_slice(String::deserialize(deserializer)?, &mut bytes)
            .map_err(serde::de::Error::custom)?;
        Ok(Self(u128::from_be_bytes(bytes).into()))
    }
}
