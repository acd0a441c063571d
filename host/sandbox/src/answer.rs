// SPDX-License-Identifier: BSD-3-Clause
//! A validated reply to a batch.

use crate::contract::{Error, Instant, Reading, Reply, Status};

/// A [`Reply`] that fits its batch, and so can be walked touch by touch.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Answer {
    pub(crate) reply: Reply,
    /// For each touch, where its readings end.
    pub(crate) reading_ends: Vec<usize>,
}

/// What became of one touch.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Touched<'a> {
    /// Whether the change was made.
    pub status: Status,
    /// The cell's time. It is only meaningful, and only validated, where there are readings.
    pub as_of: Instant,
    /// One for each window of the series, or none if the status has no readings.
    pub readings: &'a [Reading],
    /// The reason, exactly when the status is `Failed` or `Unknown`.
    pub error: Option<&'a Error>,
}

impl Answer {
    /// Each of the batch's touches, in order. Nothing is allocated.
    pub fn touches(&self) -> impl ExactSizeIterator<Item = Touched<'_>> + Clone {
        (0..self.reading_ends.len()).map(|index| self.touch(index))
    }

    /// The touch at this index of the batch.
    ///
    /// # Panics
    ///
    /// If the batch had no such touch.
    pub fn touch(&self, index: usize) -> Touched<'_> {
        let outcome = &self.reply.outcomes[index];
        let start = index.checked_sub(1).map_or(0, |previous| self.reading_ends[previous]);
        Touched {
            status: outcome.status,
            as_of: outcome.as_of,
            readings: &self.reply.readings[start..self.reading_ends[index]],
            error: match outcome.status {
                Status::Failed(reason) | Status::Unknown(reason) => {
                    Some(&self.reply.errors[reason as usize])
                }
                _ => None,
            },
        }
    }

    /// The flat lists, as the backend gave them but for the removal of secrets.
    pub fn reply(&self) -> &Reply {
        &self.reply
    }
}
