// SPDX-License-Identifier: BSD-3-Clause
//! Time zones, from the database inside the binary, so that replicas agree whatever their systems hold.

use std::sync::LazyLock;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::{TimeZone, TimeZoneDatabase};
use serde::{Serialize, Serializer};
use velocity_document::{Value, nearest};

static DATABASE: LazyLock<TimeZoneDatabase> = LazyLock::new(TimeZoneDatabase::bundled);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Zone(TimeZone);

impl Zone {
    pub(crate) const UTC: Self = Self(TimeZone::UTC);

    /// The zone with this IANA name, in any letter case. All the names of UTC give one zone.
    pub(crate) fn named(name: &str) -> Option<Self> {
        let zone = DATABASE.get(name).ok().filter(|zone| !zone.is_unknown())?;
        let never_changes = zone.following(Timestamp::MIN).next().is_none();
        let is_utc = never_changes && zone.to_offset(Timestamp::UNIX_EPOCH).is_zero();
        Some(if is_utc { Self::UTC } else { Self(zone) })
    }

    pub(crate) fn read(value: &Value) -> Option<Self> {
        let name = value.text()?;
        Self::named(&name).or_else(|| {
            let like = nearest_zone(&name).unwrap_or_else(|| "Europe/Berlin".to_owned());
            let typed = value.quoted();
            value.reject(format!("unknown time zone {typed}; write an IANA name, such as '{like}'"))
        })
    }

    pub(crate) fn name(&self) -> &str {
        self.0.iana_name().unwrap_or("UTC")
    }

    pub(crate) fn is_utc(&self) -> bool {
        *self == Self::UTC
    }

    /// The date's first instant, also where midnight is skipped or comes twice. A date that is
    /// skipped whole begins with the next one.
    pub(crate) fn start_ms(&self, date: Date) -> Option<i64> {
        Some(date.to_zoned_datetime(self.0.clone()).ok()?.timestamp().as_millisecond())
    }
}

/// Goes by the city, since the region is what people leave out or get wrong.
fn nearest_zone(typed: &str) -> Option<String> {
    fn city(zone: &str) -> &str {
        zone.rsplit('/').next().unwrap_or(zone)
    }
    let initial = city(typed).chars().next()?.to_ascii_uppercase();
    let zones: Vec<_> =
        DATABASE.available().filter(|zone| city(zone.as_str()).starts_with(initial)).collect();
    let like = nearest(city(typed), zones.iter().map(|zone| city(zone.as_str())))?;
    zones.iter().find(|zone| city(zone.as_str()) == like).map(ToString::to_string)
}

impl Serialize for Zone {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}
