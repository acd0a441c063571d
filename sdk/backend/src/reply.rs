// SPDX-License-Identifier: BSD-3-Clause
//! The answer to a batch.

use crate::bindings::counters::{self, Outcome, Status};
use crate::{Batch, Error, Instant, Reading, Tally};

/// What became of a touch that has values.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    /// The change was made.
    Applied,
    /// The change was made before, under the same claim.
    Duplicate,
    /// The touch asked for no change.
    Unchanged,
}

/// The answer to a batch: exactly one push for each touch, in order.
#[derive(Debug, Clone)]
pub struct Reply(pub(crate) counters::Reply);

impl Default for Reply {
    fn default() -> Self {
        Self(counters::Reply { outcomes: Vec::new(), readings: Vec::new(), errors: Vec::new() })
    }
}

impl Reply {
    /// An empty reply with room for `batch`.
    pub fn for_batch(batch: &Batch<'_>) -> Self {
        let (mut touches, mut windows) = (0, 0);
        for event in &batch.events {
            touches += event.touches.len();
            windows +=
                event.touches.iter().map(|one| event.series(one).windows.len()).sum::<usize>();
        }
        Self(counters::Reply {
            outcomes: Vec::with_capacity(touches),
            readings: Vec::with_capacity(windows),
            errors: Vec::new(),
        })
    }

    /// Answers a touch with one reading for each window of its series.
    pub fn push(
        &mut self,
        effect: Effect,
        as_of: Instant,
        readings: impl IntoIterator<Item = Reading>,
    ) {
        let status = match effect {
            Effect::Applied => Status::Applied,
            Effect::Duplicate => Status::Duplicate,
            Effect::Unchanged => Status::Unchanged,
        };
        self.0.outcomes.push(Outcome { status, as_of });
        self.0.readings.extend(readings);
    }

    /// Answers a touch with a tally's values as they stand.
    pub fn push_tally(&mut self, effect: Effect, tally: &Tally) {
        self.push(effect, tally.now(), tally.readings());
    }

    /// Answers a touch whose claim is held with another digest.
    pub fn push_conflict(&mut self) {
        self.push_without_values(Status::Conflict);
    }

    /// Answers a touch that certainly changed nothing.
    pub fn push_failed(&mut self, error: &Error) {
        let index = self.index_of(error);
        self.push_without_values(Status::Failed(index));
    }

    /// Answers a touch whose change may have reached the store.
    pub fn push_unknown(&mut self, error: &Error) {
        let index = self.index_of(error);
        self.push_without_values(Status::Unknown(index));
    }

    /// Answers the next touches as `later` does, for a backend that works on events out of order.
    pub fn append(&mut self, Self(later): Self) {
        for Outcome { status, as_of } in later.outcomes {
            let mut own_index = |index: u32| self.index_of(&later.errors[index as usize]);
            let status = match status {
                Status::Failed(index) => Status::Failed(own_index(index)),
                Status::Unknown(index) => Status::Unknown(own_index(index)),
                other => other,
            };
            self.0.outcomes.push(Outcome { status, as_of });
        }
        self.0.readings.extend(later.readings);
    }

    /// The readings so far, for a backend that wraps another.
    pub fn readings_mut(&mut self) -> &mut [Reading] {
        &mut self.0.readings
    }

    fn push_without_values(&mut self, status: Status) {
        self.0.outcomes.push(Outcome { status, as_of: 0 });
    }

    /// Touches that fail together usually share a cause, which is sent once.
    fn index_of(&mut self, error: &Error) -> u32 {
        let errors = &mut self.0.errors;
        if errors.last() != Some(error) {
            errors.push(error.clone());
        }
        errors.len() as u32 - 1
    }
}
