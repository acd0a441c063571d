// SPDX-License-Identifier: BSD-3-Clause
//! What one window of one cell may read.

use std::fmt;

use ethnum::I256;
use velocity_sandbox::contract::{Aggregation, Series, Window};

use super::history::{Fact, Source, fullest_bucket, total};
use super::windows::Edges;

/// The least magnitude that overflows.
pub(crate) const OVERFLOW: i128 = 10i128.pow(38);

/// Under a lower limit, a bucket above it may stay exact.
const TINY_EXACT_LIMIT: u32 = 200;

/// Whether a reading has to have a flag.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Flag {
    Forbidden,
    Allowed,
    Required,
}

impl Flag {
    fn new(allowed: bool, required: bool) -> Self {
        match (allowed, required) {
            (_, true) => Self::Required,
            (true, false) => Self::Allowed,
            (false, false) => Self::Forbidden,
        }
    }

    pub(super) fn permits(self, is_set: bool) -> bool {
        self != if is_set { Self::Forbidden } else { Self::Required }
    }

    fn or(self, other: Self) -> Self {
        if self == other { self } else { Self::Allowed }
    }
}

/// The value is one number unless the window holds facts that the backend was free to drop.
#[derive(Debug, Clone, Copy)]
pub(super) struct Truth {
    pub(super) edges: Edges,
    pub(super) least: I256,
    pub(super) most: I256,
    pub(super) sketch: Flag,
    pub(super) seeded: Flag,
    pub(super) partial: bool,
}

impl Truth {
    /// `all` are the facts inside the window, and `kept` those that the backend has to have.
    pub(super) fn of(
        series: &Series,
        window: &Window,
        edges: Edges,
        all: &[&Fact],
        kept: &[&Fact],
        partial: bool,
    ) -> Self {
        let (least, most) = match series.aggregation {
            _ if kept.len() == all.len() => (total(all), total(all)),
            Aggregation::Sum => (I256::MIN, I256::MAX),
            Aggregation::Count | Aggregation::Distinct => (total(kept), total(all)),
        };
        let is_seeded = |fact: &&Fact| fact.source == Source::Seeded;
        let limit = I256::from(series.exact_limit);
        let sketch = match (series.aggregation, window) {
            (Aggregation::Distinct, Window::Tumbling(tumbling)) if most > limit => {
                let recorded = kept.iter().filter(|fact| !is_seeded(fact));
                Flag::new(
                    fullest_bucket(all, &tumbling.grid) > limit,
                    series.exact_limit >= TINY_EXACT_LIMIT
                        && fullest_bucket(recorded, &tumbling.grid) > limit,
                )
            }
            _ => Flag::Forbidden,
        };
        let seeded = Flag::new(all.iter().any(is_seeded), kept.iter().any(is_seeded));
        Self { edges, least, most, sketch, seeded, partial }
    }

    /// Allows what either allows, and what lies between.
    pub(super) fn or(self, other: &Self) -> Self {
        Self {
            least: self.least.min(other.least),
            most: self.most.max(other.most),
            sketch: self.sketch.or(other.sketch),
            ..self
        }
    }

    pub(super) fn is(&self, value: i128) -> bool {
        (self.least..=self.most).contains(&I256::from(value))
    }

    pub(super) fn is_about(&self, value: i128) -> bool {
        let nearest = I256::from(value).clamp(self.least, self.most);
        i128::try_from(nearest).is_ok_and(|nearest| is_about(value, nearest))
    }

    pub(super) fn may_overflow(&self) -> bool {
        self.most >= OVERFLOW || self.least <= -OVERFLOW
    }
}

/// Whether an estimate is within 3% of the truth. From ten on, one collision is allowed too.
pub(crate) fn is_about(estimate: i128, truth: i128) -> bool {
    let truth_size = truth.unsigned_abs();
    let tolerance = truth_size / 100 * 3 + (truth_size % 100 * 3).div_ceil(100);
    estimate.abs_diff(truth) <= if truth_size < 10 { 0 } else { tolerance }
}

impl fmt::Display for Truth {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.least {
            I256::MIN => formatter.write_str("any sum")?,
            least if least == self.most => write!(formatter, "{least}")?,
            least => write!(formatter, "{least} to {}", self.most)?,
        }
        match self.sketch {
            Flag::Required => formatter.write_str(", with a bucket above the exact limit"),
            Flag::Allowed | Flag::Forbidden => Ok(()),
        }
    }
}
