// SPDX-License-Identifier: BSD-3-Clause
//! One cell's values as a batch goes by.

use foldhash::HashMap;
use smallvec::SmallVec;

use crate::{
    Aggregation, Bounds, Catalog, Change, Hash, Instant, Int128, Precision, Reading, Result,
    Series, Total, Window,
};

/// The values of one cell at one moment.
///
/// A backend fills it with what the store held before the batch, either entry by entry
/// ([`add_past`](Self::add_past), [`add_past_member`](Self::add_past_member)) or window by window
/// ([`windows_mut`](Self::windows_mut), [`note_member`](Self::note_member)). Then, for each touch in
/// turn, it [`apply`](Self::apply)s the change and takes the [`readings`](Self::readings). So one
/// read and one write of the store give every event of a batch its own values.
///
/// ```
/// use velocity_backend_sdk::{Aggregation, Catalog, Change, Series, Tally, Window};
///
/// let windows = vec![Window::Sliding(1_000), Window::Sliding(60_000)];
/// let series = Series { id: 1.into(), aggregation: Aggregation::Sum, windows, exact_limit: 0 };
/// # let catalog = Catalog::new(7.into());
/// let mut tally = Tally::new(&series, &catalog, 100_000, 0)?;
/// let values = |tally: &Tally| Vec::from_iter(tally.readings().map(|one| i128::from(one.value)));
///
/// tally.add_past(70_000, 500.into());
/// tally.apply(&Change::Amount(25.into()));
/// assert_eq!(values(&tally), [25, 525]);
/// tally.apply(&Change::Amount((-5).into()));
/// assert_eq!(values(&tally), [20, 520]);
/// # Ok::<(), velocity_backend_sdk::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Tally {
    now: Instant,
    limit: Limit,
    windows: SmallVec<[WindowTally; 3]>,
    members: HashMap<Hash, Presence>,
}

/// One window of a [`Tally`].
#[derive(Debug, Clone, Copy)]
pub struct WindowTally {
    /// Where the window is.
    pub bounds: Bounds,
    /// The count, the sum or the number of members.
    pub total: Total,
    /// How many members the current bucket has, for a tumbling distinct count.
    pub bucket_members: u32,
    /// `total` is a sketch's estimate that already covers the batch's members.
    pub estimated: bool,
    /// `total` includes seeded data.
    pub seeded: bool,
    partial: bool,
}

#[derive(Debug, Clone, Copy)]
enum Limit {
    None,
    Cap(u64),
    ExactMembers(u32),
}

/// One bit for each window.
#[derive(Debug, Clone, Copy, Default)]
struct Presence {
    in_window: u64,
    in_bucket: u64,
}

impl Tally {
    /// The most windows that a series can have.
    pub const MAX_WINDOWS: usize = u64::BITS as usize;

    /// An empty cell of `series` at `now`. `distinct_cap` is the backend's cap for sliding windows.
    pub fn new(
        series: &Series,
        catalog: &Catalog,
        now: Instant,
        distinct_cap: u64,
    ) -> Result<Self> {
        let known = catalog.get(series.id);
        let mut windows = SmallVec::new();
        for window in &series.windows {
            let bounds = window.bounds(now)?;
            let complete_since = known.and_then(|known| known.complete_since(window));
            windows.push(WindowTally {
                bounds,
                total: Total::ZERO,
                bucket_members: 0,
                estimated: false,
                seeded: false,
                partial: complete_since.is_none_or(|since| bounds.start < since),
            });
        }
        let limit = match (series.aggregation, series.windows.first()) {
            (Aggregation::Distinct, Some(Window::Sliding(_))) => Limit::Cap(distinct_cap),
            (Aggregation::Distinct, _) => Limit::ExactMembers(series.exact_limit),
            _ => Limit::None,
        };
        Ok(Self { now, limit, windows, members: HashMap::default() })
    }

    /// The cell's time.
    pub fn now(&self) -> Instant {
        self.now
    }

    /// The windows, in the order of the series.
    pub fn windows_mut(&mut self) -> &mut [WindowTally] {
        &mut self.windows
    }

    /// Makes the windows that reach back before `lost_at` partial, for a loss that the catalog does
    /// not hold because it concerns only one shard.
    pub fn mark_loss(&mut self, lost_at: Instant) {
        self.windows.iter_mut().for_each(|window| window.partial |= window.bounds.start < lost_at);
    }

    /// Adds an earlier amount to every window that reaches back to `at`.
    pub fn add_past(&mut self, at: Instant, amount: Total) {
        for window in self.windows.iter_mut().filter(|window| window.bounds.first <= at) {
            window.total += amount;
        }
    }

    /// Counts a member, seen at `at`, in every window that reaches back so far and lacks it.
    pub fn add_past_member(&mut self, at: Instant, member: Hash) {
        let presence = self.members.entry(member).or_default();
        for (index, window) in self.windows.iter_mut().enumerate() {
            let (joins_window, joins_bucket) = presence.admit(index, &window.bounds, at);
            if joins_window && !window.estimated {
                window.total += 1;
            }
            window.bucket_members += u32::from(joins_bucket);
        }
    }

    /// Tells when the store last saw a member that one window's totals already account for, so
    /// that the batch does not count it again.
    pub fn note_member(&mut self, window: usize, member: Hash, last_seen: Instant) {
        let bounds = &self.windows[window].bounds;
        self.members.entry(member).or_default().admit(window, bounds, last_seen);
    }

    /// Makes a change, now.
    pub fn apply(&mut self, change: &Change) {
        if let Change::Member(member) = change {
            self.add_past_member(self.now, *member);
        } else if let Some(amount) = change.amount() {
            self.add_past(self.now, amount.into());
        }
    }

    /// The values as they stand, one for each window.
    pub fn readings(&self) -> impl Iterator<Item = Reading> {
        self.windows.iter().map(|window| window.reading(self.limit))
    }
}

impl WindowTally {
    fn reading(&self, limit: Limit) -> Reading {
        let (value, precision) = match (Int128::from_total(self.total), limit) {
            (None, _) => (0.into(), Precision::Overflow),
            (Some(value), _) if self.estimated => (value, Precision::Approximate),
            (Some(value), Limit::ExactMembers(most)) if self.bucket_members > most => {
                (value, Precision::Approximate)
            }
            (Some(value), Limit::Cap(cap)) if value.low > cap => {
                ((i128::from(cap) + 1).into(), Precision::AtLeast)
            }
            (Some(value), _) => (value, Precision::Exact),
        };
        let Bounds { start, end, .. } = self.bounds;
        Reading { value, precision, start, end, partial: self.partial, seeded: self.seeded }
    }
}

impl Presence {
    /// Notes a sighting, and says whether it is the first in the window, and in its current bucket.
    fn admit(&mut self, index: usize, bounds: &Bounds, at: Instant) -> (bool, bool) {
        let join = |set: &mut u64, is_inside: bool| {
            let before = *set;
            *set |= u64::from(is_inside) << index;
            *set != before
        };
        (
            join(&mut self.in_window, bounds.first <= at),
            join(&mut self.in_bucket, bounds.slot <= at),
        )
    }
}
