// SPDX-License-Identifier: BSD-3-Clause
//! A Velocity backend that counts in its own memory.
//!
//! The SDK's `Rulebook` holds every rule of counting. This file answers the host's calls with it,
//! and `store` is where the data goes.

mod store;

use std::collections::HashMap;

use velocity_backend_sdk::cells::{self, Rulebook};
use velocity_backend_sdk::{
    Backend, Batch, Capabilities, Catalog, Counters, Instant, Plan, Purged, Reply, Result, Scope,
    Settings, local_clock,
};

use crate::store::Store;

velocity_backend_sdk::export!(Counting: Counters);

struct Counting {
    max_entries: usize,
    namespaces: HashMap<String, Namespace>,
}

struct Namespace {
    /// The secret's fingerprint, the windows to feed, and since when each is complete.
    rulebook: Rulebook,
    store: Store,
}

impl Backend for Counting {
    fn open(settings: &mut Settings) -> Result<Self> {
        let max_entries = settings.option("maxEntries")?.unwrap_or(500_000);
        Ok(Self { max_entries, namespaces: HashMap::new() })
    }

    fn capabilities(&self) -> Capabilities {
        // A second instance would have counts of its own. With a store that instances share,
        // declare `durability` in place of this limit.
        Capabilities { max_instances: Some(1), ..cells::capabilities() }
    }

    fn sweep(&mut self, now: Option<Instant>) -> Result<bool> {
        let now = now.unwrap_or_else(local_clock);
        let mut is_more_waiting = false;
        for Namespace { rulebook, store } in self.namespaces.values_mut() {
            is_more_waiting |= store.sweep(rulebook, now)?;
        }
        Ok(is_more_waiting)
    }
}

impl Counters for Counting {
    fn activate(&mut self, plan: &Plan, now: Option<Instant>) -> Result<()> {
        let now = now.unwrap_or_else(local_clock);
        self.namespace(plan, now)?.rulebook.edit(|catalog| catalog.activate(plan, now))?;
        Ok(())
    }

    fn apply(&mut self, batch: &Batch<'_>) -> Result<Reply> {
        let now = batch.now.unwrap_or_else(local_clock);
        let mut reply = Reply::for_batch(batch);
        for event in &batch.events {
            match self.namespace(event.plan, now) {
                Ok(Namespace { rulebook, store }) => rulebook.count(store, event, now, &mut reply),
                // Only this event fails: returning the error would say that none was counted.
                Err(error) => event.touches.iter().for_each(|_| reply.push_failed(&error)),
            }
        }
        Ok(reply)
    }

    /// A read is a batch whose touches change nothing.
    fn read(&mut self, batch: &Batch<'_>) -> Result<Reply> {
        self.apply(batch)
    }

    fn purge(&mut self, namespace: &str, scope: &Scope, _cursor: Option<&[u8]>) -> Result<Purged> {
        let erased = match scope {
            Scope::Namespace => self.namespaces.remove(namespace).map(|gone| gone.store.entries()),
            Scope::Subject(scope) => {
                self.namespaces.get_mut(namespace).map(|known| known.store.purge(scope))
            }
        };
        // A remote store would erase a slice, and return a cursor to go on from.
        Ok(Purged { erased: erased.unwrap_or(0) as u64, cursor: None })
    }
}

impl Counting {
    /// The plan's namespace, once it knows all of the plan's windows. It fails under another secret.
    fn namespace(&mut self, plan: &Plan, now: Instant) -> Result<&mut Namespace> {
        let namespace =
            self.namespaces.entry(plan.namespace.clone()).or_insert_with(|| Namespace {
                rulebook: Catalog::new(plan.fingerprint).into(),
                store: Store::new(self.max_entries),
            });
        namespace.rulebook.edit(|catalog| catalog.admit(plan, now))?;
        Ok(namespace)
    }
}
