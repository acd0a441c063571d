// SPDX-License-Identifier: BSD-3-Clause
//! An ordered map whose entries fall due.

use std::collections::{BTreeMap, BTreeSet};

use velocity_backend_sdk::cells::CellKey;
use velocity_backend_sdk::{Hash, Instant};

/// Subjects are uniform hashes, so their top bits stand in for the upper levels of a tree. Unlike
/// a hash table, this never stops to grow, and it gives memory back as it empties.
const SHARD_BITS: u32 = 12;

/// A key that sorts by its subject first.
pub(crate) trait Key: Ord + Copy {
    fn subject(&self) -> Hash;

    fn shard(&self) -> usize {
        (self.subject().high >> (u64::BITS - SHARD_BITS)) as usize
    }
}

impl Key for CellKey {
    fn subject(&self) -> Hash {
        self.subject
    }
}

/// A claim's owner and key.
impl Key for (Hash, Hash) {
    fn subject(&self) -> Hash {
        self.0
    }
}

/// Values by key, each with the time at which a sweep should next look at it.
pub(crate) struct Table<K, V> {
    shards: Box<[BTreeMap<K, (Instant, V)>]>,
    agenda: BTreeSet<(Instant, K)>,
}

impl<K: Key, V> Table<K, V> {
    pub(crate) fn new() -> Self {
        let shards = (0..1 << SHARD_BITS).map(|_| BTreeMap::new()).collect();
        Self { shards, agenda: BTreeSet::new() }
    }

    pub(crate) fn get(&self, key: &K) -> Option<&V> {
        self.shards[key.shard()].get(key).map(|(_, value)| value)
    }

    pub(crate) fn get_mut(&mut self, key: &K) -> Option<&mut V> {
        self.shards[key.shard()].get_mut(key).map(|(_, value)| value)
    }

    /// The value of `key`. If there is none, `new` gives it, and when it is due.
    pub(crate) fn get_or_insert(&mut self, key: K, new: impl FnOnce() -> (Instant, V)) -> &mut V {
        let (_, value) = self.shards[key.shard()].entry(key).or_insert_with(|| {
            let (due, value) = new();
            self.agenda.insert((due, key));
            (due, value)
        });
        value
    }

    pub(crate) fn remove(&mut self, key: &K) -> Option<V> {
        let shard = &mut self.shards[key.shard()];
        let (due, value) = shard.remove(key)?;
        if shard.is_empty() {
            // An emptied map keeps its root node.
            *shard = BTreeMap::new();
        }
        self.agenda.remove(&(due, *key));
        Some(value)
    }

    /// Takes out the entry that has been due the longest.
    pub(crate) fn take_due(&mut self, now: Instant) -> Option<(K, V)> {
        let (_, key) = *self.agenda.first().filter(|(due, _)| *due <= now)?;
        Some((key, self.remove(&key)?))
    }

    /// The entries from `first` on, in order.
    pub(crate) fn iter_from(&mut self, first: K) -> impl Iterator<Item = (K, &mut V)> {
        let shards = self.shards[first.shard()..].iter_mut();
        shards
            .flat_map(move |shard| shard.range_mut(first..))
            .map(|(key, (_, value))| (*key, value))
    }

    /// The keys of `first`'s subject, from `first` on.
    pub(crate) fn keys_of_subject(&self, first: K) -> impl Iterator<Item = K> {
        let keys = self.shards[first.shard()].range(first..).map(|(key, _)| *key);
        keys.take_while(move |key| key.subject() == first.subject())
    }
}
