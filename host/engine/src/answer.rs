// SPDX-License-Identifier: BSD-3-Clause
//! What one event came to, as a view of the replies that its whole batch shares.

use std::fmt;
use std::sync::Arc;

use smallvec::SmallVec;
use velocity_features::{Feature, FeatureSet};
use velocity_sandbox::contract::Status;

use crate::backend::{Delivery, Receipt};
use crate::definitions::Definitions;
use crate::failure::{Failure, FailureCode};
use crate::matching::{Intent, Match, Place, Selection};
use crate::outcome::{FeatureAnswer, Outcome, Values};
use crate::skip::SkipReason;

/// The result of an event that was not rejected: a value or a typed failure for each feature.
pub struct Answer {
    definitions: Arc<Definitions>,
    selection: Selection,
    has_key: bool,
    /// By the number of the parcel, of which the event has at most one for each backend.
    receipts: SmallVec<[(u32, Receipt); 1]>,
    has_conflict: bool,
    is_unanswered: bool,
}

impl Answer {
    pub(crate) fn pending(
        definitions: Arc<Definitions>,
        selection: Selection,
        has_key: bool,
    ) -> Self {
        let receipts = SmallVec::new();
        Self {
            definitions,
            selection,
            has_key,
            receipts,
            has_conflict: false,
            is_unanswered: false,
        }
    }

    /// Takes its share of the request's receipts, which are in the order of the parcels.
    pub(crate) fn settle(&mut self, receipts: &[Receipt]) {
        let mut has_values = false;
        for place in self.selection.matches.iter().filter_map(|matched| matched.place) {
            let receipt = &receipts[place.parcel as usize];
            if self.receipts.iter().all(|(parcel, _)| *parcel != place.parcel) {
                self.receipts.push((place.parcel, receipt.clone()));
            }
            if let Delivery::Answered { reply, first_touch } = &receipt.delivery {
                let status = reply.touch(first_touch + place.touch as usize).status;
                has_values |= status.has_readings();
                self.has_conflict |= status == Status::Conflict;
            }
        }
        self.is_unanswered = !has_values && !self.receipts.is_empty();
    }

    /// The version of the definitions that every feature here comes from.
    pub fn feature_set(&self) -> &Arc<FeatureSet> {
        &self.definitions.set
    }

    /// How many features the event concerned, which bounds what [`Self::features`] lists.
    pub fn matched(&self) -> usize {
        self.selection.matches.len()
    }

    /// The features that the caller asked for.
    ///
    /// One that it left out is listed too if its write went wrong, or if there is a conflict, so
    /// that the caller always knows what was counted.
    pub fn features(&self) -> impl Iterator<Item = FeatureAnswer<'_>> {
        self.selection.matches.iter().filter_map(|matched| {
            let feature = self.definitions.feature(matched.feature);
            let outcome = self.outcome(matched, feature);
            let is_listed = matched.shown || self.has_conflict || outcome.failure().is_some();
            is_listed.then_some(FeatureAnswer { index: matched.feature, feature, outcome })
        })
    }

    /// The names in `features` or `only` that this version of the definitions lacks.
    pub fn unknown_features(&self) -> &[String] {
        &self.selection.unknown
    }

    /// Why the event as a whole went wrong: its key conflicts, or no backend answered for it.
    pub fn failure(&self) -> Option<Failure> {
        if !self.has_conflict && !self.is_unanswered {
            return None;
        }
        let failures = self.features().filter_map(|answer| answer.outcome.failure().cloned());
        failures.max_by_key(|failure| failure.code)
    }

    /// One window's number, if it has one. [`Self::features`] tells why it has not.
    pub fn value(&self, feature: &str, window: &str) -> Option<i128> {
        let answer = self.features().find(|answer| answer.feature.name == feature)?;
        let index = answer.feature.window_index(window)?;
        answer.outcome.values()?.windows().find(|window| window.index == index)?.value.ok()
    }

    fn outcome<'a>(&'a self, matched: &Match, feature: &'a Feature) -> Outcome<'a> {
        let reason = |skip| SkipReason { skip, feature };
        if let Intent::Nothing(skip) = matched.intent {
            return Outcome::Skipped(reason(skip), None);
        }
        let (place, receipt) = self.receipt(matched);
        let changes = matched.intent == Intent::Change;
        // Where no change was asked for, none was made, whatever became of the call.
        let perhaps = if changes { Outcome::Unknown } else { Outcome::Failed };
        let touched = match &receipt.delivery {
            Delivery::Answered { reply, first_touch } => {
                reply.touch(first_touch + place.touch as usize)
            }
            Delivery::Failed(failure) => return Outcome::Failed(failure.clone()),
            Delivery::Unknown(failure) => return perhaps(failure.clone()),
        };
        let values = Values {
            as_of_ms: touched.as_of,
            read_your_write: receipt.read_your_write,
            key_ignored: self.has_key && changes && !receipt.honours_claims,
            feature,
            readings: touched.readings,
            wanted: self.selection.windows.as_deref(),
        };
        match (touched.status, touched.error, matched.intent) {
            (Status::Unknown(_), Some(error), _) => {
                perhaps(Failure::of_error(&feature.backend, error))
            }
            (_, Some(error), _) => Outcome::Failed(Failure::of_error(&feature.backend, error)),
            (Status::Conflict, ..) => Outcome::Failed(conflict(&feature.backend)),
            (_, _, Intent::Glance(skip)) => Outcome::Skipped(reason(skip), Some(values)),
            (_, _, Intent::Read) => Outcome::Read(values),
            (Status::Duplicate, ..) => Outcome::Duplicate(values),
            _ => Outcome::Applied(values),
        }
    }

    fn receipt(&self, matched: &Match) -> (Place, &Receipt) {
        let found = matched.place.and_then(|place| {
            let (_, receipt) = self.receipts.iter().find(|(parcel, _)| *parcel == place.parcel)?;
            Some((place, receipt))
        });
        found.expect("every match that names a cell was packed, and every parcel has a receipt")
    }
}

fn conflict(backend: &str) -> Failure {
    let predicate = "has this idempotency key for an event with other dimensions or another value";
    Failure::new(FailureCode::IdempotencyConflict, backend, predicate)
}

impl fmt::Debug for Answer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_list().entries(self.features()).finish()
    }
}
