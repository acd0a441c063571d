// SPDX-License-Identifier: BSD-3-Clause
//! What an answer says about one feature.

use velocity_features::{Feature, Length};
use velocity_sandbox::ReadYourWrite;
use velocity_sandbox::contract::{Precision, Reading};

use crate::failure::Failure;
use crate::skip::SkipReason;

/// One feature of an [`Answer`](crate::Answer).
#[derive(Clone, Debug)]
pub struct FeatureAnswer<'a> {
    /// The feature's position in its set.
    pub index: usize,
    /// The definition that the values were computed under.
    pub feature: &'a Feature,
    /// What became of the event.
    pub outcome: Outcome<'a>,
}

/// What became of an event for one feature.
#[derive(Clone, Debug)]
pub enum Outcome<'a> {
    /// It was counted.
    Applied(Values<'a>),
    /// It was counted before, under its idempotency key.
    Duplicate(Values<'a>),
    /// It was a query.
    Read(Values<'a>),
    /// It does not count. There are values if it says whose they are.
    Skipped(SkipReason<'a>, Option<Values<'a>>),
    /// It was certainly not counted.
    Failed(Failure),
    /// It may have been counted.
    Unknown(Failure),
}

impl<'a> Outcome<'a> {
    /// The current values, where there are any.
    pub fn values(&self) -> Option<&Values<'a>> {
        match self {
            Self::Applied(values) | Self::Duplicate(values) | Self::Read(values) => Some(values),
            Self::Skipped(_, values) => values.as_ref(),
            Self::Failed(_) | Self::Unknown(_) => None,
        }
    }

    /// What went wrong, if anything did.
    pub fn failure(&self) -> Option<&Failure> {
        match self {
            Self::Failed(failure) | Self::Unknown(failure) => Some(failure),
            _ => None,
        }
    }
}

/// A feature's windows, as its backend read them.
#[derive(Clone, Copy, Debug)]
pub struct Values<'a> {
    /// The backend's time at the reading, in milliseconds since the epoch.
    pub as_of_ms: i64,
    /// What the values show of the event's own write.
    pub read_your_write: ReadYourWrite,
    /// The event had an idempotency key, but this backend cannot keep one: a retry counts again.
    pub key_ignored: bool,
    pub(crate) feature: &'a Feature,
    pub(crate) readings: &'a [Reading],
    pub(crate) wanted: Option<&'a [Length]>,
}

impl<'a> Values<'a> {
    /// The windows that the caller asked for, in the file's order.
    pub fn windows(&self) -> impl Iterator<Item = WindowValue> + use<'a> {
        let Self { feature, wanted, .. } = *self;
        let is_wanted = move |index: usize| {
            wanted.is_none_or(|wanted| wanted.contains(&feature.windows[index].length))
        };
        let readings = self.readings.iter().enumerate().filter(move |(index, _)| is_wanted(*index));
        readings.map(|(index, reading)| WindowValue::new(index, reading))
    }
}

/// One window of one feature.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WindowValue {
    /// The window's position in its feature.
    pub index: usize,
    /// The count or the sum.
    pub value: Result<i128, WindowFailure>,
    /// False for an estimate.
    pub exact: bool,
    /// The window reaches back before the time since which its data is complete.
    pub partial: bool,
    /// The value includes seeded data.
    pub seeded: bool,
    /// Where the window begins, in milliseconds since the epoch.
    pub start_ms: i64,
    /// Where it ends.
    pub end_ms: i64,
}

/// Why one window has no value, although the event was counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum WindowFailure {
    /// A sliding window holds more distinct members than its backend counts.
    #[error("the window holds more members than its backend counts")]
    CardinalityCapExceeded {
        /// A lower bound.
        at_least: i128,
    },
    /// The sum is too large to be kept exactly.
    #[error("the sum has more than 38 digits")]
    Overflow,
}

impl WindowValue {
    fn new(index: usize, reading: &Reading) -> Self {
        let number = i128::from(reading.value);
        Self {
            index,
            value: match reading.precision {
                Precision::Exact | Precision::Approximate => Ok(number),
                Precision::AtLeast => {
                    Err(WindowFailure::CardinalityCapExceeded { at_least: number })
                }
                Precision::Overflow => Err(WindowFailure::Overflow),
            },
            exact: reading.precision == Precision::Exact,
            partial: reading.partial,
            seeded: reading.seeded,
            start_ms: reading.start,
            end_ms: reading.end,
        }
    }
}
