// SPDX-License-Identifier: BSD-3-Clause
//! Where a tumbling window's buckets begin.
//!
//! Buckets of several days, weeks or months are counted from a fixed date, never from when a
//! feature was added, so that every replica finds the same boundaries.

use jiff::civil::{Date, date};
use jiff::{SignedDuration, Span};
use velocity_sandbox::contract::{Calendar, Grid, Tumbling};

use crate::length::{DAY_MS, Length, WEEK_MS};
use crate::zone::Zone;

const EPOCH: Date = date(1970, 1, 1);
/// Days from the epoch to a Monday.
const FIRST_MONDAY: i64 = 4;
/// Months are counted from year 0, so that `3mo` gives quarters and `10y` gives decades.
const FIRST_JANUARY: Date = date(0, 1, 1);
/// Covers a store whose clock is behind, a zone's offset, and a day that a zone skips.
const DAYS_BEHIND: i64 = 7;
/// Five weeks, and a zone's offset.
const DAYS_AHEAD: i64 = 37;

/// A tumbling window as a number of equal buckets.
pub(crate) struct Buckets<'a> {
    pub(crate) count: u64,
    bucket: Length,
    zone: &'a Zone,
}

impl<'a> Buckets<'a> {
    /// `None` unless the bucket divides the window.
    pub(crate) fn of(window: Length, bucket: Length, zone: &'a Zone) -> Option<Self> {
        Some(Self { count: window.divided_by(bucket)?, bucket, zone })
    }

    /// The bucket's length, if buckets begin at its multiples since the epoch.
    pub(crate) fn fixed_ms(&self) -> Option<u64> {
        let Length::Millis(millis) = self.bucket else { return None };
        let follows_calendar = millis.is_multiple_of(WEEK_MS)
            || (millis.is_multiple_of(DAY_MS) && !self.zone.is_utc());
        (!follows_calendar).then_some(millis)
    }

    pub(crate) fn around(&self, now_ms: i64) -> Tumbling {
        let buckets = u32::try_from(self.count).expect("parsing bounded the number of buckets");
        let grid = match self.fixed_ms() {
            Some(millis) => Grid::Fixed(millis),
            None => Grid::Calendar(Calendar {
                name: format!("{}@{}", self.bucket, self.zone.name()),
                starts: self.starts(now_ms.div_euclid(DAY_MS as i64), buckets.into()),
            }),
        };
        Tumbling { grid, buckets }
    }

    fn starts(&self, today: i64, buckets: i64) -> Vec<i64> {
        let first = self.index_of(today - DAYS_BEHIND) - buckets;
        let last = self.index_of(today + DAYS_AHEAD) + 1;
        let mut starts: Vec<_> = (first..=last)
            .filter_map(|index| self.zone.start_ms(self.first_date(index)?))
            .collect();
        starts.dedup();
        starts
    }

    /// The number of the bucket that holds a day, counted from the epoch.
    fn index_of(&self, day: i64) -> i64 {
        match self.bucket {
            Length::Millis(millis) => (day - anchor_day(millis)).div_euclid(days(millis)),
            Length::Months(months) => {
                let date = EPOCH.saturating_add(SignedDuration::from_hours(day * 24));
                let month = i64::from(date.year()) * 12 + i64::from(date.month() - 1);
                month.div_euclid(months.into())
            }
        }
    }

    /// `None` past the year 9999.
    fn first_date(&self, index: i64) -> Option<Date> {
        let (origin, span) = match self.bucket {
            Length::Millis(millis) => {
                (EPOCH, Span::new().try_days(anchor_day(millis) + index * days(millis)))
            }
            Length::Months(months) => {
                (FIRST_JANUARY, Span::new().try_months(index * i64::from(months)))
            }
        };
        origin.checked_add(span.ok()?).ok()
    }
}

fn days(millis: u64) -> i64 {
    (millis / DAY_MS) as i64
}

fn anchor_day(bucket_ms: u64) -> i64 {
    if bucket_ms.is_multiple_of(WEEK_MS) { FIRST_MONDAY } else { 0 }
}
