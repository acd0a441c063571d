// SPDX-License-Identifier: BSD-3-Clause
//! The reference model of `records`.

use std::collections::BTreeMap;

use velocity_sandbox::contract::Instant;
use velocity_sandbox::contract::records::{
    Action, Commit, Condition, Item, Lookup, Span, Verdict, Write,
};

/// The last item that was put under each partition and key, expired or not.
#[derive(Debug, Default)]
pub(crate) struct Shelves(BTreeMap<(String, String), Item>);

impl Shelves {
    pub(crate) fn live(&self, partition: &str, key: &str, now: Instant) -> Option<&Item> {
        let item = self.0.get(&(partition.to_owned(), key.to_owned()))?;
        item.expires_at.is_none_or(|expiry| expiry > now).then_some(item)
    }

    /// The lookup's items, in key order.
    pub(crate) fn get(&self, lookup: &Lookup, now: Instant) -> Vec<&Item> {
        let live = lookup.keys.iter().filter_map(|key| self.live(&lookup.partition, key, now));
        let mut items: Vec<_> = live.collect();
        items.sort_by_key(|item| &item.key);
        items
    }

    /// All of the span's items, in its order, whatever its limit.
    pub(crate) fn list(&self, span: &Span, now: Instant) -> Vec<&Item> {
        let mut items: Vec<_> = (self.0.keys())
            .filter(|(partition, _)| *partition == span.partition)
            .filter(|(_, key)| span.above.as_ref().is_none_or(|above| key > above))
            .filter(|(_, key)| span.below.as_ref().is_none_or(|below| key < below))
            .filter_map(|(partition, key)| self.live(partition, key, now))
            .collect();
        if span.descending {
            items.reverse();
        }
        items
    }

    /// Makes the commit if it may be made.
    pub(crate) fn decide(&mut self, commit: &Commit, now: Instant) -> Verdict {
        let is_broken =
            |write: &Write| match (write.expect, self.live(&commit.partition, write.key(), now)) {
                (Condition::Any, _) | (Condition::Absent, None) => false,
                (Condition::Revision(revision), Some(item)) => item.revision != revision,
                _ => true,
            };
        if commit.writes.iter().any(is_broken) {
            return Verdict::Conflict;
        }
        if commit.before.is_some_and(|before| before <= now) {
            return Verdict::Late;
        }
        for write in &commit.writes {
            let place = (commit.partition.clone(), write.key().to_owned());
            match &write.action {
                Action::Put(item) => self.0.insert(place, item.clone()),
                Action::Delete(_) => self.0.remove(&place),
            };
        }
        Verdict::Committed
    }
}
