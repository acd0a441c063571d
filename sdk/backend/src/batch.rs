// SPDX-License-Identifier: BSD-3-Clause
//! A call's events, joined to the plans that they name.

use crate::{Change, Claim, Hash, Instant, Series, Touch};

/// All the series that one namespace keeps on this backend, under one set of definitions.
#[derive(Debug, Clone)]
pub struct Plan {
    /// No other plan of this instance ever has the same, so it can key a cache.
    pub serial: u64,
    /// 1 to 64 characters of `a-z`, `0-9`, `-` and `_`.
    pub namespace: String,
    /// Identifies the secret behind the hashes.
    pub fingerprint: Hash,
    /// What touches and entries refer to, by index.
    pub series: Vec<Series>,
}

/// The events of one call, perhaps of several namespaces.
#[derive(Debug, Clone)]
pub struct Batch<'a> {
    /// In the order in which they count.
    pub events: Vec<Event<'a>>,
    /// Stands in for the clock. Only the conformance kit sets it.
    pub now: Option<Instant>,
}

/// One event, with all that it does on this backend.
#[derive(Debug, Clone, Copy)]
pub struct Event<'a> {
    /// The definitions under which it counts.
    pub plan: &'a Plan,
    /// Its idempotency key. Always absent from an event that changes nothing.
    pub claim: Option<&'a Claim>,
    /// At most one for each series.
    pub touches: &'a [Touch],
}

impl<'a> Event<'a> {
    /// The series that one of this event's touches refers to.
    pub fn series(&self, touch: &Touch) -> &'a Series {
        &self.plan.series[touch.series as usize]
    }
}

impl Change {
    /// Whether the touch writes.
    pub fn is_some(&self) -> bool {
        !matches!(self, Change::None)
    }

    /// What the change adds to a count or a sum.
    pub fn amount(&self) -> Option<i128> {
        match *self {
            Change::Count => Some(1),
            Change::Amount(amount) => Some(amount.into()),
            Change::None | Change::Member(_) => None,
        }
    }
}
