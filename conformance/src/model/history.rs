// SPDX-License-Identifier: BSD-3-Clause
//! Everything that was ever written to one cell. Nothing is trimmed: values come from filtering.

use std::collections::{BTreeMap, BTreeSet};

use ethnum::I256;
use velocity_sandbox::contract::{Grid, Instant};

use super::windows::bucket;
use crate::events::Change;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Source {
    Recorded,
    /// Recorded only to make the subject busy.
    Background,
    Seeded,
}

/// Ordered by change first, so that the sightings of one member are neighbours.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Fact {
    pub(super) change: Change,
    pub(super) at: Instant,
    /// Tells which of two writes, or of a write and an activation, came first.
    pub(super) serial: u64,
    pub(super) source: Source,
}

#[derive(Debug, Default)]
pub(super) struct History {
    facts: BTreeSet<Fact>,
    last_recorded: Option<Fact>,
}

impl History {
    pub(super) fn add(&mut self, fact: Fact) {
        match (fact.source, fact.change) {
            (Source::Seeded, Change::Amount(_)) => {
                self.facts.retain(|old| (old.source, old.at) != (Source::Seeded, fact.at));
            }
            (Source::Seeded, _) => {}
            _ => self.last_recorded = Some(fact),
        }
        self.facts.insert(fact);
    }

    pub(super) fn last_recorded(&self) -> Option<&Fact> {
        self.last_recorded.as_ref()
    }

    /// The facts from `first` on, in their order.
    pub(super) fn since(&self, first: Instant) -> Vec<&Fact> {
        self.facts.iter().filter(|fact| fact.at >= first).collect()
    }
}

/// The count, the sum or the number of different members of facts that are in order.
pub(super) fn total<'a>(facts: impl IntoIterator<Item = &'a &'a Fact>) -> I256 {
    let (mut sum, mut count, mut last_member) = (I256::ZERO, 0u64, None);
    for fact in facts {
        match fact.change {
            Change::None => {}
            Change::Count => count += 1,
            Change::Amount(amount) => sum += amount,
            Change::Member(member) => {
                count += u64::from(last_member.replace(member) != Some(member))
            }
        }
    }
    sum + I256::from(count)
}

/// The total of the bucket that has the most.
pub(super) fn fullest_bucket<'a>(
    facts: impl IntoIterator<Item = &'a &'a Fact>,
    grid: &Grid,
) -> I256 {
    let mut buckets: BTreeMap<_, Vec<&Fact>> = BTreeMap::new();
    for fact in facts {
        buckets.entry(bucket(grid, fact.at)).or_default().push(fact);
    }
    buckets.values().map(total).max().unwrap_or_default()
}
