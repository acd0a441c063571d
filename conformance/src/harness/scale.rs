// SPDX-License-Identifier: BSD-3-Clause
//! Windows and series that fit what a backend declares.

use velocity_sandbox::contract::{Aggregation, Calendar, Grid, Instant, Series, Tumbling, Window};
use velocity_sandbox::{Capabilities, WindowType};

use crate::events::hash_of;
use crate::verdict::{Verdict, require};

pub(crate) const WINDOW_TYPES: [WindowType; 2] = [WindowType::Sliding, WindowType::Tumbling];
pub(crate) const AGGREGATIONS: [Aggregation; 3] =
    [Aggregation::Count, Aggregation::Sum, Aggregation::Distinct];

/// Long enough that a store which expires keys by its own clock keeps them through a scenario.
const PREFERRED_UNIT_MS: u64 = 60_000;

/// No scenario's window is longer.
const LONGEST_WINDOW_UNITS: u64 = 12;

/// Every length of bucket that scenarios use divides this.
const COMMON_BOUNDARY_UNITS: i64 = 60;

/// Scenarios measure in *units*: a minute, or the nearest length that the backend allows.
#[derive(Debug, Clone)]
pub(crate) struct Scale {
    pub(crate) capabilities: Capabilities,
    pub(crate) window_type: WindowType,
    pub(crate) unit_ms: u64,
}

impl Scale {
    pub(crate) fn new(capabilities: Capabilities, window_type: WindowType) -> Self {
        let [sliding_ms, tumbling_ms] =
            WINDOW_TYPES.map(|window_type| capabilities.granularity_ms(window_type).unwrap_or(1));
        let step_ms = least_common_multiple(sliding_ms, tumbling_ms);
        let longest_ms = capabilities.retention_ms().unwrap_or(u64::MAX) / LONGEST_WINDOW_UNITS;
        let unit_ms = (PREFERRED_UNIT_MS.min(longest_ms) / step_ms).max(1) * step_ms;
        Self { capabilities, window_type, unit_ms }
    }

    pub(crate) fn of_type(&self, window_type: WindowType) -> Self {
        Self { window_type, ..self.clone() }
    }

    pub(crate) fn ms(&self, units: i64) -> i64 {
        units * self.unit_ms as i64
    }

    /// The next instant at which every bucket that scenarios use begins.
    pub(super) fn common_boundary_after(&self, instant: Instant) -> Instant {
        let period_ms = self.ms(COMMON_BOUNDARY_UNITS);
        (instant / period_ms + 1) * period_ms
    }

    /// The aggregations that the backend has for this type of window.
    pub(crate) fn aggregations(&self) -> impl Iterator<Item = Aggregation> {
        AGGREGATIONS
            .into_iter()
            .filter(|aggregation| self.capabilities.supports(self.window_type, *aggregation))
    }

    /// Holds an event that falls on a whole unit for this many units, whichever its type.
    pub(crate) fn window(&self, units: u64) -> Verdict<Window> {
        match self.window_type {
            WindowType::Sliding => Ok(Window::Sliding(self.retained(units * self.unit_ms)?)),
            WindowType::Tumbling => self.tumbling(Grid::Fixed(self.unit_ms), self.unit_ms, units),
        }
    }

    /// A tumbling window of one bucket, on a grid of its own.
    pub(crate) fn bucket(&self, units: u64) -> Verdict<Window> {
        self.tumbling(Grid::Fixed(units * self.unit_ms), units * self.unit_ms, 1)
    }

    pub(crate) fn calendar(&self, name: &str, starts: &[Instant], buckets: u64) -> Verdict<Window> {
        require(self.capabilities.calendar(), "the backend does not declare `tumbling.calendar`")?;
        let longest_ms = starts.array_windows().map(|[start, end]| end.abs_diff(*start)).max();
        let calendar = Calendar { name: name.to_owned(), starts: starts.to_vec() };
        self.tumbling(Grid::Calendar(calendar), longest_ms.unwrap_or(0), buckets)
    }

    /// A calendar around `origin` whose buckets last 1, 2 and 3 units in turn.
    pub(crate) fn uneven_calendar(&self, origin: Instant, buckets: u64) -> Verdict<Window> {
        let cycle = |number: i64| [0, 1, 3].map(|units| origin + self.ms(6 * number + units));
        self.calendar("uneven", &(-3..60).flat_map(cycle).collect::<Vec<_>>(), buckets)
    }

    /// One series for each aggregation, with windows of these many units.
    pub(crate) fn features(&self, name: &str, lengths: &[u64]) -> Verdict<Vec<Series>> {
        let windows =
            lengths.iter().map(|units| self.window(*units)).collect::<Verdict<Vec<_>>>()?;
        Ok(self.features_over(name, &windows))
    }

    pub(crate) fn features_over(&self, name: &str, windows: &[Window]) -> Vec<Series> {
        self.aggregations().map(|aggregation| self.series(name, aggregation, windows)).collect()
    }

    pub(crate) fn series(
        &self,
        name: &str,
        aggregation: Aggregation,
        windows: &[Window],
    ) -> Series {
        let has_limit =
            (self.window_type, aggregation) == (WindowType::Tumbling, Aggregation::Distinct);
        let exact_limit =
            self.capabilities.exact_limit_default().filter(|_| has_limit).unwrap_or(0);
        Series {
            id: hash_of(&format!("{name}/{:?}/{aggregation:?}", self.window_type)),
            aggregation,
            windows: windows.to_vec(),
            exact_limit: exact_limit.try_into().unwrap_or(u32::MAX),
        }
    }

    /// How many members a window counts exactly: the cap, or the default threshold.
    pub(crate) fn exact_members(&self) -> u64 {
        let declared = match self.window_type {
            WindowType::Sliding => self.capabilities.distinct_cap(),
            WindowType::Tumbling => self.capabilities.exact_limit_default(),
        };
        declared.unwrap_or(0)
    }

    fn tumbling(&self, grid: Grid, bucket_ms: u64, buckets: u64) -> Verdict<Window> {
        let most = self.capabilities.max_buckets().unwrap_or(0);
        require(
            buckets <= most,
            &format!("it needs {buckets} buckets, above `tumbling.max-buckets`"),
        )?;
        self.retained(bucket_ms * buckets)?;
        Ok(Window::Tumbling(Tumbling { grid, buckets: buckets as u32 }))
    }

    fn retained(&self, span_ms: u64) -> Verdict<u64> {
        let retention_ms = self.capabilities.retention_ms().unwrap_or(0);
        require(
            span_ms <= retention_ms,
            &format!("it needs a window of {span_ms} ms, above `retention-ms`"),
        )?;
        Ok(span_ms)
    }
}

fn least_common_multiple(one: u64, other: u64) -> u64 {
    let (mut divisor, mut rest) = (one, other);
    while rest != 0 {
        (divisor, rest) = (rest, divisor % rest);
    }
    (one / divisor).saturating_mul(other)
}
