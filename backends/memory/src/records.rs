// SPDX-License-Identifier: BSD-3-Clause
//! Records, in sorted maps.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;

use velocity_backend_sdk::records::{Action, Commit, Found, Item, Lookup, Page, Span, Verdict};
use velocity_backend_sdk::{Instant, Records, Result, local_clock};

use crate::Memory;

#[derive(Default)]
pub(crate) struct Shelves {
    partitions: BTreeMap<String, BTreeMap<String, Item>>,
    /// When, partition and key, for each item that expires.
    expiries: BTreeSet<(Instant, String, String)>,
}

impl Shelves {
    pub(crate) fn sweep(&mut self, now: Instant, room: &mut usize) {
        while *room > 0
            && let Some((_, partition, key)) =
                self.expiries.first().filter(|due| due.0 <= now).cloned()
        {
            self.remove(&partition, &key);
            *room -= 1;
        }
    }

    fn live(&self, partition: &str, key: &str, now: Instant) -> Option<&Item> {
        self.partitions.get(partition)?.get(key).filter(|item| item.is_live(now))
    }

    fn make(&mut self, commit: &Commit) {
        let partition = &commit.partition;
        for write in &commit.writes {
            self.remove(partition, write.key());
            if let Action::Put(item) = &write.action {
                self.expiries
                    .extend(item.expires_at.map(|at| (at, partition.clone(), item.key.clone())));
                self.partitions
                    .entry(partition.clone())
                    .or_default()
                    .insert(item.key.clone(), item.clone());
            }
        }
    }

    fn remove(&mut self, partition: &str, key: &str) {
        let Some(items) = self.partitions.get_mut(partition) else { return };
        if let Some(Item { key, expires_at: Some(at), .. }) = items.remove(key) {
            self.expiries.remove(&(at, partition.to_owned(), key));
        }
        if items.is_empty() {
            self.partitions.remove(partition);
        }
    }
}

impl Records for Memory {
    fn get(&mut self, lookups: &[Lookup], now: Option<Instant>) -> Result<Vec<Found>> {
        let now = now.unwrap_or_else(local_clock);
        let find = |lookup: &Lookup| {
            let items =
                lookup.keys.iter().filter_map(|key| self.shelves.live(&lookup.partition, key, now));
            Found { now, items: items.cloned().collect() }
        };
        Ok(lookups.iter().map(find).collect())
    }

    fn commit(&mut self, commits: &[Commit], now: Option<Instant>) -> Result<Vec<Verdict>> {
        let now = now.unwrap_or_else(local_clock);
        let decide = |commit: &Commit| {
            if commit.needs_room()
                && let Err(full) = self.budget.check()
            {
                return Verdict::Failed(full);
            }
            let revision_of =
                |key: &str| Some(self.shelves.live(&commit.partition, key, now)?.revision);
            let verdict = commit.judge(now, revision_of);
            if verdict == Verdict::Committed {
                self.shelves.make(commit);
            }
            verdict
        };
        Ok(commits.iter().map(decide).collect())
    }

    fn scan(&mut self, span: &Span, now: Option<Instant>) -> Result<Page> {
        let now = now.unwrap_or_else(local_clock);
        // A map refuses a range that ends before it starts.
        let is_empty = span.below.is_some() && span.above >= span.below;
        let items = self.shelves.partitions.get(&span.partition).filter(|_| !is_empty);
        let [above, below] = [&span.above, &span.below]
            .map(|edge| edge.as_ref().map_or(Bound::Unbounded, Bound::Excluded));
        let stored = items
            .into_iter()
            .flat_map(|items| items.range::<String, _>((above, below)))
            .map(|(_, item)| item.clone());
        Ok(if span.descending { span.page(stored.rev(), now) } else { span.page(stored, now) })
    }
}
