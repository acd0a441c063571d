// SPDX-License-Identifier: BSD-3-Clause
//! Checks replies against the calls that they answer, so that no caller has to.

pub(crate) mod blobs;
mod counters;
pub(crate) mod records;
mod seeding;

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

pub(crate) use self::counters::{Access, batch, reply};
pub(crate) use self::seeding::{marks, page};
use crate::bindings::exports::velocity::backend::lifecycle::Capability;
use crate::contract::{Aggregation, Instant, Int128, Plan, PlanId, Window};
use crate::{Capabilities, InvalidReply};

/// What RFC 3339 can print in any time zone: 0000-01-01T00:00:00Z to 9999-12-30T22:00:00Z.
const INSTANTS: RangeInclusive<Instant> = -62_167_219_200_000..=253_402_207_200_000;
const MAGNITUDE_BOUND: u128 = 10_u128.pow(38);

/// The plans that an instance has prepared.
pub(crate) type Plans = BTreeMap<PlanId, PlanShape>;

/// As much of a plan as it takes to check replies.
pub(crate) struct PlanShape(Vec<SeriesShape>);

#[derive(Clone, Copy)]
struct SeriesShape {
    aggregation: Aggregation,
    is_sliding: bool,
    windows: usize,
}

impl PlanShape {
    pub(crate) fn of(plan: &Plan) -> Self {
        let shapes = plan.series.iter().map(|series| SeriesShape {
            aggregation: series.aggregation,
            is_sliding: matches!(series.windows.first(), Some(Window::Sliding(_))),
            windows: series.windows.len(),
        });
        Self(shapes.collect())
    }

    fn series(&self, index: u32) -> Result<SeriesShape, InvalidReply> {
        self.0.get(index as usize).copied().ok_or(InvalidReply::Index { item: "series", index })
    }
}

pub(crate) fn capabilities(listed: Vec<Capability>) -> Result<Capabilities, InvalidReply> {
    let count = listed.len();
    let declared: Capabilities =
        listed.into_iter().map(|entry| (entry.name, entry.value)).collect();
    require(declared.iter().count() == count, InvalidReply::Repeated("capability"))?;
    Ok(declared)
}

fn require<Breach>(holds: bool, breach: Breach) -> Result<(), Breach> {
    if holds { Ok(()) } else { Err(breach) }
}

fn count(items: &'static str, expected: usize, found: usize) -> Result<(), InvalidReply> {
    require(expected == found, InvalidReply::Count { items, expected, found })
}

fn instant(instant: Instant) -> Result<(), InvalidReply> {
    require(INSTANTS.contains(&instant), InvalidReply::Instant(instant))
}

fn value(value: Int128, aggregation: Aggregation) -> Result<(), InvalidReply> {
    let value = i128::from(value);
    let sign_fits = value >= 0 || aggregation == Aggregation::Sum;
    require(sign_fits && value.unsigned_abs() < MAGNITUDE_BOUND, InvalidReply::Value(value))
}

#[cfg(test)]
mod tests;
